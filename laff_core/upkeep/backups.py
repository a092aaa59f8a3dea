"""Backing up a workspace, and restoring one."""

import shutil
import tempfile
from contextlib import closing
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from laff_core.atomic_write import publish
from laff_core.errors import InputError
from laff_core.progress import Listener, ignore, portion
from laff_core.store import backup_file, copying, opening, schema
from laff_core.store.backends.base import DamagedError
from laff_core.store.backends.sqlite import Sqlite
from laff_core.store.backup_file import Manifest
from laff_core.store.location import LINK, workspace_folder
from laff_core.store.tables import now
from laff_core.store.workspace import Workspace
from laff_core.upkeep import replacing

DRAFT_PREFIX = ".restoring-"
_PROJECTS = "projects"
# The database goes first, so that a restore that is cut short leaves none with the wrong files.
_PARTS = (*opening.SQLITE_FILES, LINK, _PROJECTS, "logs")

Folder = str | PathLike[str] | None


@dataclass(frozen=True, slots=True)
class Restored:
    """The outcome of restoring a backup."""

    workspace: Path
    database: str
    manifest: Manifest
    # Where the workspace that was there has gone.
    previous: Path | None


def back_up(
    workspace: Folder, path: Path | None = None, listener: Listener = ignore
) -> tuple[Path, Manifest]:
    """Write a backup to a new file, over a backup, or in a folder: by default `backups/`."""
    with closing(Workspace(workspace, read_only=True)) as opened:
        if path is None or path.is_dir():
            parent = path or opened.folder / backup_file.FOLDER
            path = parent / f"laff-{now():%Y%m%d-%H%M%S}.zip"
        path = path.resolve()
        if path.exists():
            try:
                backup_file.describe(path)
            except InputError:
                raise InputError(
                    f"{path} exists, and is not a backup that this one may replace. "
                    "Choose another name."
                ) from None
        return path, backup_file.write(opened.database, opened.folder, path, listener)


def restore(
    path: Path,
    workspace: Folder,
    replace: bool = False,
    database: str | None = None,
    listener: Listener = ignore,
) -> Restored:
    """Restore a backup into `database`: a URL, "sqlite", or None for the environment's."""
    folder, url = workspace_folder(workspace), replacing.url_of(database)
    manifest = backup_file.describe(path)
    _refuse_occupied(folder, replace)
    if (folder / LINK).exists() and database is None and url is None:
        raise InputError(
            f"The workspace in {folder} is in PostgreSQL. "
            "Say where to restore it with --database: the URL of an empty database, or sqlite."
        )
    is_new = not folder.exists()
    opening.make_folder(folder)
    try:
        with (
            opening.upkeep_lock(folder),
            opening.NewDatabase(folder, url) as new,
            tempfile.TemporaryDirectory(prefix=DRAFT_PREFIX, dir=folder) as name,
        ):
            draft = Path(name)
            backup_file.unpack(path, draft, portion(listener, 0, 0.3))
            _fill(new, path, draft, portion(listener, 0.3, 1))
            _refuse_occupied(folder, replace)
            previous = replacing.set_aside(folder, _PARTS)
            if (draft / _PROJECTS).exists():
                publish(draft / _PROJECTS, folder / _PROJECTS)
            new.install()
    except BaseException:
        if is_new and [x.name for x in folder.iterdir()] == [opening.UPKEEP_LOCK]:
            shutil.rmtree(folder)
        raise
    return Restored(folder, new.name, manifest, previous)


def _refuse_occupied(folder: Path, replace: bool) -> None:
    if not any((folder / name).exists() for name in _PARTS):
        return
    if not replace:
        raise InputError(
            f"There is a workspace in {folder} already. Restore into another with --workspace, or "
            "add --replace, which sets this one aside."
        )
    if opening.is_in_use(folder):
        raise replacing.in_use(folder)


def _fill(new: opening.NewDatabase, path: Path, draft: Path, listener: Listener) -> None:
    manifest = backup_file.describe(path)
    try:
        with closing(Sqlite(draft / backup_file.ROWS, "ro")) as rows, rows.read() as db:
            if (schema.version(db), copying.counts(db)) != (manifest.schema, manifest.rows):
                raise backup_file.damaged(path)
            replacing.fill(new, (rows, db), listener, is_restore=True)
    except DamagedError as error:
        raise backup_file.damaged(path) from error
