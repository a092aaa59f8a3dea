"""A workspace's database on a PostgreSQL server."""

import re
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import psycopg
from psycopg.abc import Buffer
from psycopg.adapt import Dumper, Loader
from sqlalchemy import Connection, Table, event, text
from sqlalchemy.exc import OperationalError

from laff_core.errors import InputError, LaffError, UnavailableError
from laff_core.store.backends import base, pairing, urls
from laff_core.store.backends.base import Backend, DamagedError, driver
from laff_core.store.connection import Write

# How long a server that has answered before may take to come back.
RESTART_SECONDS = 15.0

# Advisory locks of the workspace's schema: one for the writer, and one that every session shares.
_SCHEMA = "(SELECT oid::int FROM pg_namespace WHERE nspname = current_schema())"
_WRITING, _PRESENT = (f"{0x4C414646 + n}, {_SCHEMA}" for n in range(2))
_SESSION = f"""
    SET jit = off;
    SET tcp_keepalives_idle = 30; SET tcp_keepalives_interval = 10; SET tcp_keepalives_count = 3;
    SELECT set_config('synchronous_commit', 'on', false)
        WHERE current_setting('synchronous_commit') = 'off';
    SELECT pg_advisory_lock_shared({_PRESENT})"""
_BEGIN_READ = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
# A writer that is frozen, or whose machine has gone, loses its lock in the end.
_BEGIN_WRITE = f"""
    BEGIN ISOLATION LEVEL READ COMMITTED;
    SET LOCAL lock_timeout = {{milliseconds}};
    SET LOCAL idle_in_transaction_session_timeout = '10min';
    SELECT pg_advisory_xact_lock({_WRITING})"""
_SEQUENCES = """
    SELECT owner.relname, link.objid::regclass::text FROM pg_depend link
    JOIN pg_sequence ON seqrelid = link.objid AND link.classid = 'pg_class'::regclass
    JOIN pg_class owner ON owner.oid = link.refobjid AND link.refclassid = 'pg_class'::regclass
    JOIN pg_namespace space ON space.oid = owner.relnamespace AND nspname = current_schema()"""
_DEFAULTS = {
    "application_name": "laff",
    "connect_timeout": 10,
    "keepalives_idle": 30,
    "keepalives_interval": 10,
    "keepalives_count": 3,
    "tcp_user_timeout": 60_000,
}
_WORTH_ANALYSING = 1000
_ESCAPE = re.compile("\x01([\x01\x02])")


class Postgres(Backend):
    """The PostgreSQL back end."""

    kind = "PostgreSQL"
    driver_error = psycopg.Error

    def __init__(self, url: str, folder: Path, pairing_id: str) -> None:
        self._folder, self._pairing_id = folder, pairing_id
        self._has_answered = False
        parsed = urls.parse(url)
        super().__init__(
            urls.without_password(url),
            parsed,
            autocommit=True,
            client_encoding="utf8",
            # A plan that was made for an empty table would be kept while an import fills it.
            prepare_threshold=None,
            **{name: value for name, value in _DEFAULTS.items() if name not in parsed.query},
        )
        event.listen(self._engine, "connect", _configure, insert=True)

    @contextmanager
    def overhaul(self) -> Iterator[Connection]:
        with self.write() as db:
            db.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = 0")
            db.exec_driver_sql("SET LOCAL statement_timeout = 0")
            yield db

    def is_in_use(self) -> bool:
        self.close()
        with self.read() as db:
            for _ in range(10):
                if db.exec_driver_sql(f"SELECT pg_try_advisory_xact_lock({_PRESENT})").scalar():
                    return False
                time.sleep(base.LEAVING_SECONDS / 10)
        return True

    def is_replaced(self, db: Connection) -> bool:
        link = pairing.read_link(self._folder)
        return not (link and link.id == self._pairing_id == pairing.id_of(db))

    def load(self, db: Connection, table: Table, rows: Iterable[Sequence[Any]]) -> None:
        quote = db.dialect.identifier_preparer.quote
        columns = ", ".join(map(quote, table.columns.keys()))
        statement = f"COPY {quote(table.name)} ({columns}) FROM STDIN"
        with driver(db).cursor() as cursor:
            with cursor.copy(statement) as copy:
                for row in rows:
                    copy.write_row(row)
            # A table that is known to be small is scanned whole, even as an import fills it.
            if cursor.rowcount >= _WORTH_ANALYSING:
                cursor.execute(f"ANALYZE {quote(table.name)}")

    def last_keys(self, db: Connection) -> dict[str, int]:
        return {
            name: db.scalar(text(f"SELECT last_value - (NOT is_called)::int FROM {sequence}"))
            for name, sequence in db.exec_driver_sql(_SEQUENCES).all()
        }

    def skip_keys(self, db: Connection, last: Mapping[str, int]) -> None:
        for name, sequence in db.exec_driver_sql(_SEQUENCES).all():
            if last.get(name):
                db.exec_driver_sql("SELECT setval(%s::regclass, %s)", (sequence, last[name]))

    def rollback_bytes(self) -> int:
        return 0

    def checkpoint(self) -> None:
        """Do nothing, since the server checkpoints by itself."""

    def compact(self, write: Write) -> None:
        """Do nothing, since the server's autovacuum frees space."""

    def reusable_bytes(self, db: Connection) -> int:
        return 0

    def _begin(self, deadline: float | None) -> Connection:
        """Nothing has been done yet, so a connection that has died can be replaced."""
        give_up = time.monotonic() + RESTART_SECONDS * self._has_answered
        while True:
            try:
                if db := self._try_to_begin(deadline):
                    self._has_answered = True
                    return db
            except OperationalError:
                if time.monotonic() >= give_up:
                    raise
                time.sleep(0.25)
            if time.monotonic() > max(give_up, deadline or 0) + RESTART_SECONDS:
                raise self._away("its connections keep breaking")

    def _try_to_begin(self, deadline: float | None) -> Connection | None:
        statement = _BEGIN_READ
        if deadline is not None:
            left = max(deadline - time.monotonic(), 0.001)
            statement = _BEGIN_WRITE.format(milliseconds=round(left * 1000))
        db = self._engine.connect()
        try:
            driver(db).execute(statement)
        except BaseException as error:
            is_lost = isinstance(error, psycopg.Error) and driver(db).broken
            db.invalidate()
            db.close()
            if is_lost:
                return None
            raise
        return db

    def _commit(self, db: Connection) -> None:
        # The server would answer by rolling back, with no error.
        if driver(db).info.transaction_status == psycopg.pq.TransactionStatus.INERROR:
            raise LaffError(f"The database {self.name} refused part of a change, and saved none.")
        db.commit()

    def _explain(self, error: Exception) -> LaffError:
        state = getattr(error, "sqlstate", None) or ""
        cause = str(error).partition("\n")[0].removeprefix("connection failed: ")
        cause = " ".join(cause.split()).rstrip(".")
        if state == "53100":
            return self._full()
        if state == "55P03":
            return self._busy()
        if state == "54000" and "index row" in cause:
            return InputError(
                "An id or a name is too long for PostgreSQL to index, so this was not saved. "
                "Keep each under 2,000 bytes."
            )
        is_lost = not state and isinstance(error, psycopg.OperationalError)
        if is_lost or state.startswith(("08", "57P", "25P03")):
            return self._away(cause)
        failure = f"The database {self.name} could not be used: {cause}."
        return DamagedError(failure) if state in ("XX001", "XX002") else LaffError(failure)

    def _away(self, cause: str) -> LaffError:
        return UnavailableError(
            f"The database {self.name} cannot be reached: {cause}. "
            "Check that its server runs and that the URL and password are right, then try again."
        )


class _TextDumper(Dumper):
    """An adapter that escapes NUL in text.

    PostgreSQL cannot store NUL. This escape can be reversed, and keeps texts in order.
    """

    def dump(self, obj: str) -> bytes:
        return obj.replace("\x01", "\x01\x02").replace("\0", "\x01\x01").encode()


class _TextLoader(Loader):
    """An adapter that reverses the escape of `_TextDumper`."""

    def load(self, data: Buffer) -> str:
        stored = str(data, "utf-8")
        if "\x01" not in stored:
            return stored
        return _ESCAPE.sub(lambda escape: chr(ord(escape[1]) - 1), stored)


def _configure(connection: "psycopg.Connection[Any]", _: object) -> None:
    encoding = connection.info.parameter_status("server_encoding")
    if encoding != "UTF8":
        name = connection.info.dbname
        connection.close()
        raise InputError(
            f"The database {name} is encoded as {encoding}, which cannot hold every text. "
            "Use one made by `createdb --encoding UTF8 --template template0`."
        )
    connection.adapters.register_dumper(str, _TextDumper)
    for kind in ("text", "varchar"):
        connection.adapters.register_loader(kind, _TextLoader)
    connection.execute(_SESSION)
