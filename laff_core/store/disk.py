"""Getting files onto the disk for good, and what is said when it has no room for them."""

import errno
import os
import shutil
from contextlib import suppress
from pathlib import Path

from laff_core.errors import UnavailableError

NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
# With less than this free, the database cannot count on a transaction.
_FULL_BYTES = 64 * 1024


class DiskFullError(UnavailableError):
    """Unlike an outage, this does not pass by itself."""


def full(what: object = "this change") -> DiskFullError:
    return DiskFullError(
        f"The disk is full, so {what} could not be saved. Earlier changes are safe. "
        "Free some space, and try again."
    )


def unwritable(what: object, error: OSError) -> UnavailableError:
    if error.errno in NO_ROOM:
        return full(what)
    return UnavailableError(f"{what} could not be written: {error.strerror}.")


def is_full(folder: Path) -> bool:
    try:
        usage = shutil.disk_usage(folder)
    except OSError:
        return False
    # Some network file systems give no figures.
    return usage.total > 0 and usage.free < _FULL_BYTES


def flush(folder: Path) -> int:
    """Force a folder to disk, with all that is in it, and give its size."""
    size = 0
    for path in folder.rglob("*"):
        if path.is_file():
            with path.open("rb+") as file:
                os.fsync(file.fileno())
            size += path.stat().st_size
        else:
            flush_names(path)
    flush_names(folder)
    flush_names(folder.parent)
    return size


def flush_names(folder: Path) -> None:
    """After a power cut, a file that was on disk is still lost unless its name was too."""
    # Windows and some network file systems cannot do this, and have no need to.
    with suppress(PermissionError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        except OSError as error:
            if error.errno not in (errno.EINVAL, errno.ENOTSUP):
                raise
        finally:
            os.close(descriptor)
