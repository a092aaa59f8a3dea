"""Where a workspace is, which can be asked without loading the database's libraries."""

import errno
import os
from contextlib import suppress
from pathlib import Path

from platformdirs import user_data_path

DATABASE = "laff.db"
# In its place, this names a PostgreSQL database.
LINK = "database.json"
URL_VARIABLE = "LAFF_DATABASE_URL"


def default_workspace() -> Path:
    return Path(os.environ.get("LAFF_WORKSPACE") or user_data_path("laff", appauthor=False))


def workspace_folder(folder: str | os.PathLike[str] | None) -> Path:
    return Path(default_workspace() if folder is None else folder).expanduser().resolve()


def is_workspace(folder: Path) -> bool:
    return (folder / LINK).exists() or (folder / DATABASE).exists()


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
