"""Where a workspace is, which can be asked without loading the database's libraries."""

import os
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
