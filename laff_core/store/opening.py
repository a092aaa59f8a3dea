"""Finding a folder's database, and giving a folder a new one."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path
from uuid import uuid4

from filelock import FileLock
from sqlalchemy import Connection, inspect

from laff_core.atomic_write import atomic_write, publish, sync_names
from laff_core.errors import InputError, LaffError, NotFoundError
from laff_core.store import schema
from laff_core.store.backends import pairing, urls
from laff_core.store.backends.base import Backend, DamagedError
from laff_core.store.backends.pairing import Link
from laff_core.store.backends.sqlite import COMPANIONS, Sqlite
from laff_core.store.location import DATABASE, LINK, URL_VARIABLE, is_workspace

SQLITE_FILES = (DATABASE, *(DATABASE + suffix for suffix in COMPANIONS))
UPKEEP_LOCK = ".upkeep.lock"
DRAFT_PREFIX = ".new-database-"


def url_from_environment() -> str | None:
    return os.environ.get(URL_VARIABLE, "").strip() or None


def upkeep_lock(folder: Path) -> FileLock:
    """Held while a workspace is created, upgraded, moved or restored."""
    return FileLock(folder / UPKEEP_LOCK)


def make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(
            f"{folder} cannot hold a workspace: {error.strerror}. "
            "Choose a folder that you can write to."
        ) from error


def find(folder: Path, url: str | None, read_only: bool = False) -> Backend:
    """The folder's database, not yet checked. A `url` is another way to reach its PostgreSQL."""
    if link := pairing.read_link(folder):
        return _postgres(url or link.url, folder, link.id)
    if not is_workspace(folder):
        raise NotFoundError(f"There is no workspace in {folder}. `laff import` creates one.")
    if url:
        raise InputError(
            f"{URL_VARIABLE} is set, but the workspace in {folder} is in SQLite. "
            "Unset it, or move the workspace there with `laff move-database`."
        )
    # The last connection to close folds the log into the file. One that is read-only does not,
    # but neither does it remove a log that it had to create.
    has_log = (folder / f"{DATABASE}-wal").exists()
    return Sqlite(folder / DATABASE, "ro" if read_only and has_log else "rw")


def check(database: Backend, folder: Path, anywhere: bool = False) -> str:
    """Refuse a database that is too new or not this folder's, and give its version."""
    with database.read() as db:
        version = schema.version(db)
        if version is not None:
            schema.refuse_newer(version, f"The workspace in {folder}")
        if link := pairing.read_link(folder):
            pairing.check_id(db, database.name, folder, link)
            if not anywhere:
                pairing.check_place(db, database.name, folder)
    if version is None:
        raise DamagedError(f"The database {database.name} holds no workspace.")
    return version


def checked(folder: Path, url: str | None, read_only: bool = False) -> tuple[Backend, str]:
    """The folder's database and its version. One that is refused is left untouched."""
    database = find(folder, url, read_only=True)
    try:
        version = check(database, folder)
    except BaseException:
        database.close()
        raise
    if read_only or not isinstance(database, Sqlite):
        return database, version
    database.close()
    return find(folder, url), version


def is_in_use(folder: Path) -> bool:
    """Whether anyone has the workspace open, as far as can be told if it is damaged."""
    link, url = None, url_from_environment()
    with suppress(LaffError):
        link = pairing.read_link(folder)
    # The environment may name the next database by now, and still hold the only password.
    ways = [None, url, urls.beside(url, link.url)] if link and url else [None]
    for way in ways:
        try:
            with closing(find(folder, way, read_only=True)) as database, suppress(DamagedError):
                check(database, folder)
            with closing(find(folder, way)) as database:
                return database.is_in_use()
        except schema.NewerVersionError:
            raise
        except LaffError:
            continue
    return False


def adopt(folder: Path) -> str:
    """Make this folder its database's own, and shut out every copy. Gives the database's name."""
    with closing(find(folder, url_from_environment(), read_only=True)) as database:
        check(database, folder, anywhere=True)
        if (link := pairing.read_link(folder)) is None:
            raise InputError(f"The workspace in {folder} is in SQLite, so it needs no adopting.")
        fresh = Link(link.url, uuid4().hex)
        with upkeep_lock(folder), atomic_write(folder / LINK, DRAFT_PREFIX) as draft:
            _write_link(draft, fresh)
            with database.write() as db:
                pairing.pair(db, fresh.id, [*pairing.places(db), pairing.place_of(draft, folder)])
        return database.name


class NewDatabase:
    """A database that becomes a folder's own only once it is whole: `filling`, then `install`."""

    def __init__(self, folder: Path, url: str | None) -> None:
        """No URL means SQLite. The password of one that is in the environment stays there."""
        self._folder, self._draft = folder, folder / f"{DRAFT_PREFIX}{uuid4().hex}"
        self._link: Link | None = None
        self.database: Backend
        if url is None:
            self.database = Sqlite(self._draft, "rwc")
            return
        kept = urls.without_password(url) if url == url_from_environment() else url
        self._link = Link(kept, uuid4().hex)
        self.database = _postgres(url, folder, self._link.id)
        with closing(self.database), self.database.read() as db:
            self._refuse_used(db)

    @property
    def name(self) -> str:
        """What messages call it once it is installed."""
        return self.database.name if self._link else str(self._folder / DATABASE)

    def __enter__(self) -> "NewDatabase":
        return self

    def __exit__(self, *_: object) -> None:
        self.database.close()
        for suffix in ("", *COMPANIONS):
            Path(f"{self._draft}{suffix}").unlink(missing_ok=True)

    @contextmanager
    def filling(self) -> Iterator[Connection]:
        """One transaction, in which the caller makes the schema and adds any rows."""
        with self.database.overhaul() as db:
            self._refuse_used(db)
            yield db
            if self._link:
                _write_link(self._draft, self._link)
                pairing.pair(db, self._link.id, [pairing.place_of(self._draft)])
        if isinstance(self.database, Sqlite):
            self.database.share()

    def install(self) -> None:
        """Switch the folder over in one step. For SQLite, it must have no file of that kind."""
        if self._link:
            publish(self._draft, self._folder / LINK)
        else:
            # SQLite would take another database's log for this one's.
            for name in SQLITE_FILES[1:]:
                (self._folder / name).unlink(missing_ok=True)
            publish(self._draft, self._folder / DATABASE)
            (self._folder / LINK).unlink(missing_ok=True)
            sync_names(self._folder)

    def _refuse_used(self, db: Connection) -> None:
        if inspect(db).get_table_names():
            raise InputError(
                f"The database {self.database.name} already has tables, and was left untouched. "
                "Name an empty database, or use the folder that this one belongs to."
            )


def _write_link(path: Path, link: Link) -> None:
    pairing.write_link(path, link, is_secret=urls.has_password(link.url))


def _postgres(url: str, folder: Path, pairing_id: str) -> Backend:
    urls.parse(url)
    if find_spec("psycopg") is None:
        raise InputError(
            "PostgreSQL needs a driver that is not installed. "
            "In LAFF's clone, run: pip install '.[postgres]'"
        )
    from laff_core.store.backends.postgres import Postgres

    return Postgres(url, folder, pairing_id)
