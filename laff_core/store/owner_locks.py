"""File locks that say whether a process is still at work, since they go when it does."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from laff_core.store.disk import unwritable

FOLDER = "locks"


@contextmanager
def holding(workspace: Path, owner: str) -> Iterator[None]:
    """`owner` is a name that is used only once."""
    path = _path(workspace, owner)
    lock = FileLock(path, thread_local=False)
    try:
        lock.acquire()
    except OSError as error:
        raise unwritable(path.parent, error) from error
    try:
        yield
    finally:
        lock.release()
        with suppress(OSError):
            path.unlink()


def is_held(workspace: Path, owner: str) -> bool:
    path = _path(workspace, owner)
    if not path.exists():
        return False
    try:
        with FileLock(path, timeout=0):
            pass
    except (Timeout, OSError):
        return True
    with suppress(OSError):
        path.unlink()
    return False


def _path(workspace: Path, owner: str) -> Path:
    return workspace / FOLDER / f"{owner}.lock"
