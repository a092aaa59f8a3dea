"""What restoring and moving share: both give a workspace a new database."""

from itertools import count
from pathlib import Path

from laff_core.errors import InputError
from laff_core.host import this_host
from laff_core.jobs import claims
from laff_core.progress import Listener, portion
from laff_core.store import copying, jobs, schema, search_index, workers
from laff_core.store.opening import NewDatabase, url_from_environment
from laff_core.store.tables import now

# What people write in place of a URL.
SQLITE = "sqlite"
ASIDE_PREFIX = "replaced-"


def url_of(choice: str | None) -> str | None:
    """The chosen URL, or None for SQLite. With no choice, the environment decides."""
    if choice is None:
        return url_from_environment()
    return None if choice.strip().lower() == SQLITE else choice


def fill(
    new: NewDatabase, source: copying.Open, listener: Listener, is_restore: bool = False
) -> dict[str, int]:
    """Copy every row, bring the schema up to date, and put running jobs back in the queue."""
    with new.filling() as db:
        counts = copying.copy(source, (new.database, db), portion(listener, 0, 0.6))
        schema.upgrade(db)
        search_index.fill(db, portion(listener, 0.6, 1))
        for job in jobs.unfinished(db):
            # Its host may be gone, and the project's other jobs would wait for it for ever.
            if is_restore and job.host not in (None, this_host()):
                error = (
                    f"Its files were on {job.host} when the backup was taken. Import them again."
                )
                claims.end(db, job, "failed", error=error)
            else:
                claims.release(db, job, claims.STOPPED)
        for worker in workers.every(db):
            workers.remove(db, worker.id)
    return counts


def in_use(folder: Path) -> InputError:
    return InputError(
        f"The workspace in {folder} is in use, and was left untouched. "
        "Stop its app, workers and commands, and try again."
    )


def set_aside(folder: Path, names: tuple[str, ...]) -> Path | None:
    """Move those of these that exist to a new folder within, and give it if there were any."""
    present = [name for name in names if (folder / name).exists() or (folder / name).is_symlink()]
    if not present:
        return None
    stem = f"{ASIDE_PREFIX}{now():%Y%m%d-%H%M%S}"
    choices = (folder / (stem if n == 1 else f"{stem}-{n}") for n in count(1))
    aside = next(path for path in choices if not path.exists())
    aside.mkdir()
    for name in present:
        (folder / name).rename(aside / name)
    return aside
