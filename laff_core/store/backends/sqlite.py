"""A workspace's database as one SQLite file."""

import os
import shutil
import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path, PurePath
from typing import Any, Literal
from urllib.parse import quote

from sqlalchemy import URL, Connection, Table, event, insert

from laff_core.errors import LaffError
from laff_core.store.backends import base
from laff_core.store.backends.base import Backend, DamagedError, driver
from laff_core.store.backends.fair_lock import take_in_turn
from laff_core.store.connection import Write
from laff_core.store.location import LINK
from laff_core.store.pacing import in_steps
from laff_core.store.paging import batches

TURNSTILE = ".turnstile"
# What SQLite adds to a database's name for the files beside it.
COMPANIONS = ("-wal", "-shm", "-journal")
_OLDEST_LIBRARY = (3, 35)
_NEARLY_FULL_BYTES = 2**20
_SMALLEST_STEP_BYTES, _LARGEST_STEP_BYTES = 2**21, 2**26
_MERGE = "INSERT INTO content_search (content_search, rank) VALUES ('merge', ?)"


class Sqlite(Backend):
    """The SQLite back end."""

    kind = "SQLite"
    driver_error = sqlite3.Error

    def __init__(self, path: Path, mode: Literal["ro", "rw", "rwc"] = "rw") -> None:
        """Only the mode "rwc" creates the file."""
        self.path = path
        self._inode = _inode(path)
        self._uri = f"{uri_of(path.absolute())}?mode={mode}"
        self._minds_references = True
        super().__init__(str(path), URL.create("sqlite", database=str(path)))
        event.listen(self._engine, "do_connect", self._connect)

    @contextmanager
    def overhaul(self) -> Iterator[Connection]:
        # Altering a table means replacing it, which would delete the rows that refer to it.
        self.close()
        self._minds_references = False
        try:
            with self.write() as db:
                yield db
        finally:
            self._minds_references = True
            self.close()

    def share(self) -> None:
        """Let readers and a writer work at once from now on."""
        with self.explaining(), self._engine.connect() as db:
            db.exec_driver_sql("PRAGMA journal_mode = WAL")
        self.close()

    def is_in_use(self) -> bool:
        # In WAL mode, even an idle connection keeps a shared lock on the file.
        self.close()
        wait = base.LEAVING_SECONDS
        try:
            with closing(sqlite3.connect(self._uri, timeout=wait, uri=True)) as connection:
                connection.execute("PRAGMA locking_mode = EXCLUSIVE")
                connection.execute("BEGIN EXCLUSIVE")
        except sqlite3.Error as error:
            return _code(error).startswith("SQLITE_BUSY")
        return False

    def is_replaced(self, db: Connection) -> bool:
        return _inode(self.path) != self._inode or self.path.with_name(LINK).exists()

    def load(self, db: Connection, table: Table, rows: Iterable[Sequence[Any]]) -> None:
        names = table.columns.keys()
        for batch in batches(rows, 100):
            db.execute(insert(table), [dict(zip(names, row, strict=True)) for row in batch])

    def last_keys(self, db: Connection) -> dict[str, int]:
        rows = db.exec_driver_sql("SELECT name, seq FROM sqlite_sequence")
        return {row.name: row.seq for row in rows}

    def skip_keys(self, db: Connection, last: Mapping[str, int]) -> None:
        for name, key in last.items():
            db.exec_driver_sql("DELETE FROM sqlite_sequence WHERE name = ?", (name,))
            db.exec_driver_sql("INSERT INTO sqlite_sequence VALUES (?, ?)", (name, key))

    def rollback_bytes(self) -> int:
        # The file must first grow by all that is in the log, and by a step twice the last one.
        log = 0
        with suppress(FileNotFoundError):
            log = Path(f"{self.path}-wal").stat().st_size
        growth = log + min(max(2 * log, _SMALLEST_STEP_BYTES), _LARGEST_STEP_BYTES)
        with self.read() as db:
            return max(growth - self.reusable_bytes(db), 0)

    def checkpoint(self) -> None:
        # With no timeout it waits for no reader, and so holds up no writer.
        with suppress(sqlite3.Error), closing(sqlite3.connect(self._uri, 0, uri=True)) as db:
            _make_durable(db)
            db.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def compact(self, write: Write) -> None:
        _merge_search_index(write)
        with self.read() as db:
            # A file that was made without this setting cannot shrink, and reuses its pages.
            pages = _pragma(db, "freelist_count") if _pragma(db, "auto_vacuum") else 0
        in_steps(write, range(pages), _drop_free_pages)
        self.checkpoint()

    def reusable_bytes(self, db: Connection) -> int:
        return _pragma(db, "freelist_count") * _pragma(db, "page_size")

    def _connect(self, *_: object) -> sqlite3.Connection:
        is_new = not self.path.exists()
        # The driver's own transactions cannot take the write lock as they begin.
        connection = sqlite3.connect(
            self._uri,
            timeout=base.PATIENCE_SECONDS,
            isolation_level=None,
            check_same_thread=False,
            uri=True,
        )
        try:
            if is_new:
                connection.execute("PRAGMA auto_vacuum = INCREMENTAL")
            connection.execute(f"PRAGMA foreign_keys = {self._minds_references}")
            _make_durable(connection)
            connection.execute("PRAGMA cache_size = -32000")
            connection.execute("PRAGMA journal_size_limit = 33554432")
        except BaseException:
            connection.close()
            raise
        return connection

    def _begin(self, deadline: float | None) -> Connection:
        db = self._engine.connect()
        try:
            connection, turnstile = driver(db), self.path.with_name(TURNSTILE)
            if deadline is None:
                connection.execute("BEGIN")
            elif not take_in_turn(turnstile, lambda: _try_to_write(connection), deadline):
                raise self._busy()
        except BaseException:
            db.close()
            raise
        return db

    def _explain(self, error: Exception) -> LaffError:
        code = _code(error)
        if code.startswith("SQLITE_BUSY"):
            return self._busy()
        # A quota, and a full disk under the shared memory file, look like any failed write.
        if code in ("SQLITE_FULL", "SQLITE_IOERR_WRITE", "SQLITE_IOERR_SHMSIZE"):
            return self._full()
        failure = f"The database {self.name} could not be used: {error}."
        if code.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
            return DamagedError(failure)
        if not self.path.exists():
            return LaffError(f"{failure} If the workspace was moved, start LAFF again.")
        if code.startswith(("SQLITE_CANTOPEN", "SQLITE_IOERR", "SQLITE_READONLY")):
            if shutil.disk_usage(self.path.parent).free < _NEARLY_FULL_BYTES:
                return self._full()
            return LaffError(f"{failure} Check the disk, and that you may write to the folder.")
        return LaffError(failure)


def require_recent_library() -> None:
    """Python may come with any SQLite, and imports and backups use it beside PostgreSQL too."""
    if sqlite3.sqlite_version_info < _OLDEST_LIBRARY:
        raise LaffError(
            f"LAFF needs SQLite {'.'.join(map(str, _OLDEST_LIBRARY))} or newer, and this Python "
            f"has {sqlite3.sqlite_version}. Use a Python that brings its own, such as conda's."
        )


def uri_of(path: PurePath) -> str:
    """SQLite's URI for an absolute path. It refuses the `file://server/` of a Windows share."""
    text = path.as_posix()
    return "file://" + quote(os.fsencode(text if text.startswith("/") else f"/{text}"), "/:")


def _make_durable(connection: sqlite3.Connection) -> None:
    """An acknowledged correction must survive a power cut."""
    connection.execute("PRAGMA synchronous = FULL")
    # On macOS a plain sync leaves the data in the drive's cache.
    connection.execute("PRAGMA fullfsync = ON")


def _merge_search_index(write: Write) -> None:
    """FTS5 deletes by adding entries, and drops both kinds only when it merges them."""
    # A negative number of pages begins a merge of the whole index, and a positive one goes on.
    pages = -200
    while True:
        with write() as db:
            before = driver(db).total_changes
            db.exec_driver_sql(_MERGE, (pages,))
            if driver(db).total_changes - before < 2:
                return
        pages = abs(pages)


def _drop_free_pages(db: Connection, pages: list[int]) -> None:
    # The driver would stop after one page, whatever the number.
    for _ in pages:
        driver(db).execute("PRAGMA incremental_vacuum(1)").close()


def _pragma(db: Connection, name: str) -> int:
    return driver(db).execute(f"PRAGMA {name}").fetchone()[0]


def _try_to_write(connection: sqlite3.Connection) -> bool:
    """SQLite's own waiting sleeps for ever longer, so those who come later get in first."""
    connection.execute("PRAGMA busy_timeout = 0")
    try:
        connection.execute("BEGIN IMMEDIATE")
    except sqlite3.OperationalError as error:
        if not _code(error).startswith("SQLITE_BUSY"):
            raise
        return False
    finally:
        connection.execute(f"PRAGMA busy_timeout = {base.PATIENCE_SECONDS * 1000:.0f}")
    return True


def _code(error: Exception) -> str:
    return getattr(error, "sqlite_errorname", "")


def _inode(path: Path) -> int | None:
    try:
        return path.stat().st_ino
    except FileNotFoundError:
        return None
