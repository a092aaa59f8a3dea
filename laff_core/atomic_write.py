"""Atomic writes: a file or a folder is made under a temporary name, synced, and then renamed."""

import errno
import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from uuid import uuid4

PREFIX = ".laff-draft-"


@contextmanager
def atomic_write(target: Path, prefix: str = PREFIX, private: bool = False) -> Iterator[Path]:
    """A free path for a file or a folder, which becomes `target` if the block ends normally.

    The path lies in a temporary folder beside `target`, whose own folder must exist. Anything else
    that is put there is deleted, and with `private` no other user can read it meanwhile.
    """
    work = target.parent / f"{prefix}{uuid4().hex}"
    work.mkdir(0o700 if private else 0o777)
    try:
        draft = work / target.name
        yield draft
        sync(draft)
        publish(draft, target)
    finally:
        shutil.rmtree(work, ignore_errors=True)


def remove_drafts(folder: Path, prefix: str = PREFIX) -> None:
    """Delete what killed writers left in a folder to which nobody is writing now."""
    for work in folder.glob(f"{prefix}*"):
        shutil.rmtree(work, ignore_errors=True)


def publish(draft: Path, target: Path) -> None:
    """Rename a synced file or folder for good, in place of whatever has that name.

    No system swaps two folders in one step, so one that is replaced is missing for a moment.
    """
    replaced = draft.with_name(uuid4().hex) if draft.is_dir() and target.is_dir() else None
    if replaced:
        target.rename(replaced)
    try:
        draft.replace(target)
    except OSError:
        if replaced:
            replaced.rename(target)
        raise
    sync_names(target.parent)
    if replaced:
        shutil.rmtree(replaced, ignore_errors=True)


def sync(path: Path) -> int:
    """Force a file, or a folder with all that is in it, to disk. Gives its size in bytes."""
    if not path.is_dir():
        # Windows syncs only what is open for writing, and a copied file may be read-only.
        with path.open("rb+" if os.name == "nt" else "rb") as file:
            _force(file.fileno())
        return path.stat().st_size
    size = sum(map(sync, path.iterdir()))
    sync_names(path)
    return size


def sync_names(folder: Path) -> None:
    """Force a folder's list of names to disk, without which a power cut loses a synced file."""
    # Windows and some network file systems cannot do this, and have no need to.
    with suppress(PermissionError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            _force(descriptor)
        except OSError as error:
            if error.errno not in (errno.EINVAL, errno.ENOTSUP):
                raise
        finally:
            os.close(descriptor)


def _force(descriptor: int) -> None:
    if sys.platform == "darwin":
        import fcntl

        # There, fsync leaves the data in the drive's cache. Not every file system can do better.
        with suppress(OSError):
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
            return
    os.fsync(descriptor)
