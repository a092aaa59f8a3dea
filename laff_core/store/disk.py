"""The free space on a disk, and the errors for a write that finds none."""

import errno
import shutil
from pathlib import Path

from laff_core.atomic_write import sync, sync_names
from laff_core.errors import UnavailableError

NO_SPACE = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
# With less than this free, the database cannot count on a transaction.
_FULL_BYTES = 64 * 1024
# With less than this, an import or a training may well fill the disk.
_LOW_BYTES = 10**9


class DiskFullError(UnavailableError):
    """The disk has no space. Unlike an outage, this does not pass by itself."""


def full(what: object = "this change") -> DiskFullError:
    return DiskFullError(
        f"The disk is full, so {what} could not be saved. Earlier changes are safe. "
        "Free some space, and try again."
    )


def unwritable(what: object, error: OSError) -> UnavailableError:
    if error.errno in NO_SPACE:
        return full(what)
    return UnavailableError(f"{what} could not be written: {error.strerror}.")


def is_full(folder: Path) -> bool:
    return _has_less_than(_FULL_BYTES, folder)


def is_low(folder: Path) -> bool:
    return _has_less_than(_LOW_BYTES, folder)


def _has_less_than(free: int, folder: Path) -> bool:
    try:
        usage = shutil.disk_usage(folder)
    except OSError:
        return False
    # Some network file systems give no figures.
    return usage.total > 0 and usage.free < free


def flush(folder: Path) -> int:
    """Force a new folder to disk, with its name and all that is in it, and give its size."""
    size = sync(folder)
    sync_names(folder.parent)
    return size
