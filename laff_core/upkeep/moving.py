"""Moving a workspace's rows to another database."""

from contextlib import closing
from dataclasses import dataclass
from os import PathLike

from laff_core.errors import InputError
from laff_core.progress import Listener, ignore
from laff_core.store import opening
from laff_core.store.backends import pairing
from laff_core.store.location import LINK, URL_VARIABLE, workspace_folder
from laff_core.upkeep import replacing


@dataclass(frozen=True, slots=True)
class Moved:
    """The outcome of moving a database."""

    database: str
    rows: dict[str, int]
    # The folder that the SQLite file went to, or the PostgreSQL database, which keeps its rows.
    previous: str


def move(
    workspace: str | PathLike[str] | None, target: str | None, listener: Listener = ignore
) -> Moved:
    """Move the rows to `target`: a PostgreSQL URL, "sqlite", or None for the environment's."""
    folder, url = workspace_folder(workspace), replacing.url_of(target)
    if target is None and url is None:
        raise InputError(f"Give a PostgreSQL URL or the word sqlite, or set {URL_VARIABLE}.")
    is_linked = (folder / LINK).exists()
    source, _ = opening.checked(folder, opening.url_from_environment() if is_linked else None)
    if url is None and not is_linked:
        source.close()
        raise InputError(f"The workspace in {folder} is in SQLite already.")
    with closing(source), opening.upkeep_lock(folder), opening.NewDatabase(folder, url) as new:
        if source.is_in_use():
            raise replacing.in_use(folder)
        # Whoever opens the workspace meanwhile waits for this lock, and then finds it replaced.
        with source.overhaul() as old:
            opening.check(source, folder)
            rows = replacing.fill(new, (source, old), listener)
            if url is None:
                # A move that was cut short may have left these.
                replacing.set_aside(folder, opening.SQLITE_FILES)
            new.install()
            if is_linked:
                pairing.unpair(old)
        source.close()
        aside = None if is_linked else replacing.set_aside(folder, opening.SQLITE_FILES)
    return Moved(new.name, rows, str(aside or source.name))


def adopt(workspace: str | PathLike[str] | None) -> str:
    """Make this folder its database's own, and shut out every copy. Gives the database's name."""
    return opening.adopt(workspace_folder(workspace))
