"""What LAFF asks of a database."""

import time
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any, ClassVar

import orjson
from sqlalchemy import URL, Connection, Table, create_engine
from sqlalchemy.exc import DBAPIError, IntegrityError

from laff_core.errors import LaffError, UnavailableError
from laff_core.store import disk
from laff_core.store.backends.fair_lock import FairLock
from laff_core.store.connection import Write

# How long a writer waits for its turn.
PATIENCE_SECONDS = 120.0
# How long those who have just closed a database may take to let go of it.
LEAVING_SECONDS = 1.0


class DamagedError(LaffError):
    """A database does not hold what LAFF put there."""

    def __init__(self, detail: str) -> None:
        super().__init__(f"{detail} `laff doctor` checks the workspace, and says what to do.")
        self.detail = detail


class Backend(ABC):
    """One database. Its `name` is fit for messages, and holds no password."""

    kind: ClassVar[str]
    driver_error: ClassVar[type[Exception]]

    def __init__(self, name: str, url: URL, **connect_args: Any) -> None:
        self.name = name
        self._lock = FairLock.of(name)
        self._engine = create_engine(
            url,
            connect_args=connect_args,
            max_overflow=-1,
            hide_parameters=True,
            json_serializer=_to_json,
            json_deserializer=orjson.loads,
        )

    def read(self) -> AbstractContextManager[Connection]:
        """One consistent view, which neither waits for writers nor holds them up."""
        return self._transaction(None)

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """An exclusive transaction. Its changes are on disk when the block ends."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        with self._lock.hold(PATIENCE_SECONDS) as came:
            if not came:
                raise self._busy()
            with self._transaction(deadline) as db:
                yield db

    @contextmanager
    def explaining(self) -> Iterator[None]:
        """Put the database's failures into words. A broken constraint is a bug, and stays one."""
        try:
            yield
        except IntegrityError:
            raise
        except (DBAPIError, self.driver_error) as error:
            cause = error.orig if isinstance(error, DBAPIError) else error
            if not isinstance(cause, self.driver_error):
                raise
            raise self._explain(cause) from error

    def close(self) -> None:
        """Let go of idle connections. Using the database opens new ones."""
        self._engine.dispose()

    @abstractmethod
    def overhaul(self) -> AbstractContextManager[Connection]:
        """Like `write`, for work that takes long and may replace whole tables."""

    @abstractmethod
    def is_in_use(self) -> bool:
        """Whether anyone else has the database open."""

    @abstractmethod
    def is_replaced(self, db: Connection) -> bool:
        """Whether the workspace has taken to another database since this one was opened."""

    @abstractmethod
    def load(self, db: Connection, table: Table, rows: Iterable[Sequence[Any]]) -> None:
        """Add rows by the quickest way."""

    @abstractmethod
    def last_keys(self, db: Connection) -> dict[str, int]:
        """The highest key that each table has ever given out."""

    @abstractmethod
    def skip_keys(self, db: Connection, last: Mapping[str, int]) -> None:
        """Have tables give out only keys above these."""

    @abstractmethod
    def rollback_bytes(self) -> int:
        """The space on the workspace's disk that it may take to delete what was just written."""

    @abstractmethod
    def checkpoint(self) -> None:
        """Empty the write-ahead log into the database, as far as that can be done at once."""

    @abstractmethod
    def compact(self, write: Write) -> None:
        """Free the space of deleted rows, in short transactions."""

    @abstractmethod
    def reusable_bytes(self, db: Connection) -> int:
        """The space that the database holds, and will fill before it grows."""

    @abstractmethod
    def _begin(self, deadline: float | None) -> Connection:
        """A connection in a transaction: one that writes if there is a deadline for its turn."""

    @abstractmethod
    def _explain(self, error: Exception) -> LaffError: ...

    @contextmanager
    def _transaction(self, deadline: float | None) -> Iterator[Connection]:
        with self.explaining(), self._begin(deadline) as db:
            db.begin()
            yield db
            self._commit(db)

    def _commit(self, db: Connection) -> None:
        db.commit()

    def _busy(self) -> LaffError:
        return UnavailableError(
            f"The database {self.name} has been busy for {PATIENCE_SECONDS:.0f} seconds, so this "
            "change was not saved. Try again, and if it lasts, look for a program that is stuck."
        )

    def _full(self) -> LaffError:
        return disk.full(f"this change to the database {self.name}")


def driver(db: Connection) -> Any:
    """The driver's own connection, whose statements cost far less than SQLAlchemy's."""
    return db.connection.driver_connection


def _to_json(value: Any) -> str:
    return orjson.dumps(value, option=orjson.OPT_SERIALIZE_NUMPY).decode()
