"""Leases: how a job, or a bulk change, belongs to one process at a time.

The row holds a fencing token (a job's `attempt`, a change's `owner`) and the time of the last
heartbeat. Every transaction of the holder checks the token. Another process may take the lease
over, by changing the token, once the holder has died or the lease has expired. A holder that was
only slow can then write nothing more, so a wrong guess is safe.
"""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from pathlib import Path
from typing import NamedTuple
from uuid import uuid4

from filelock import FileLock, Timeout

from laff_core.errors import LaffError
from laff_core.store.connection import Database, Write
from laff_core.store.disk import unwritable

LOCKS = "locks"


class Lease(NamedTuple):
    """A lease, as its holder has it."""

    begin: Write
    # Checks the fencing token and notes a heartbeat. It raises to refuse the transaction.
    renew: Callable[[Database], object]

    @contextmanager
    def write(self) -> Iterator[Database]:
        """A fenced transaction."""
        with self.begin() as db:
            self.renew(db)
            yield db

    @contextmanager
    def heartbeat(self, seconds: float) -> Iterator[None]:
        """Renew the lease at this interval, in a thread, until the block ends."""
        over = threading.Event()

        def beat() -> None:
            while not over.wait(seconds):
                # One missed beat does no harm.
                with suppress(LaffError), self.write():
                    pass

        thread = threading.Thread(target=beat, name="heartbeat", daemon=True)
        thread.start()
        try:
            yield
        finally:
            over.set()
            thread.join()


class Expiry(NamedTuple):
    """How long a lease lasts without a heartbeat.

    An old heartbeat proves nothing after a sleep or an outage, so whoever takes the lease over must
    itself have witnessed part of the silence, with a `Watchdog`.
    """

    seconds: float
    witness_seconds: float

    def is_overdue(self, age: timedelta) -> bool:
        return age.total_seconds() > self.seconds

    def has_expired(self, age: timedelta, witnessed: float) -> bool:
        return witnessed > (self.witness_seconds if self.is_overdue(age) else self.seconds)


@contextmanager
def locked_token(workspace: Path) -> Iterator[str]:
    """A new fencing token, with a file lock that shows others at once when its holder has gone."""
    token = uuid4().hex
    path = _path(workspace, token)
    lock = FileLock(path, thread_local=False)
    try:
        lock.acquire()
    except OSError as error:
        raise unwritable(path.parent, error) from error
    try:
        yield token
    finally:
        lock.release()
        with suppress(OSError):
            path.unlink()


def is_locked(workspace: Path, token: str) -> bool:
    path = _path(workspace, token)
    if not path.exists():
        return False
    try:
        with FileLock(path, timeout=0):
            pass
    except (Timeout, OSError):
        return True
    with suppress(OSError):
        path.unlink()
    return False


def _path(workspace: Path, token: str) -> Path:
    return workspace / LOCKS / f"{token}.lock"
