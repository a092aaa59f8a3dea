"""Fair locks, with which writers take turns and none starves."""

import os
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from weakref import WeakValueDictionary

POLL_SECONDS = 0.001
# Whoever holds the turnstile for longer may be frozen, and is ignored.
TURNSTILE_SECONDS = 1.0

_locks: "WeakValueDictionary[str, FairLock]" = WeakValueDictionary()
_making = threading.Lock()


class FairLock:
    """A lock for the threads of one process, which get it in the order in which they asked."""

    def __init__(self) -> None:
        self._waiting: deque[threading.Event] = deque()
        self._guard = threading.Lock()

    @staticmethod
    def of(database: str) -> "FairLock":
        with _making:
            return _locks.setdefault(database, FairLock())

    @contextmanager
    def hold(self, seconds: float) -> Iterator[bool]:
        """Hold the lock for the block, and give whether it came in time."""
        mine = threading.Event()
        try:
            with self._guard:
                self._waiting.append(mine)
                self._waiting[0].set()
            yield mine.wait(seconds)
        finally:
            with self._guard:
                self._waiting.remove(mine)
                if self._waiting:
                    self._waiting[0].set()


def take_in_turn(turnstile: Path, try_to_take: Callable[[], bool], deadline: float) -> bool:
    """Poll for a lock that processes share, and say whether it was had before the deadline.

    Only the process that holds the turnstile polls. So one that has just let go of the lock cannot
    take it straight back from one that waits.
    """
    impatient = time.monotonic() + TURNSTILE_SECONDS
    with _opened(turnstile) as try_to_enter:
        while True:
            now = time.monotonic()
            if (try_to_enter() or now > impatient) and try_to_take():
                return True
            if now > deadline:
                return False
            time.sleep(POLL_SECONDS * (10 if now > impatient else 1))


@contextmanager
def _opened(turnstile: Path) -> Iterator[Callable[[], bool]]:
    """A function that tries to enter. Where files cannot be locked, anyone may."""
    handle = None
    with suppress(OSError):
        handle = os.open(turnstile, os.O_RDONLY | os.O_CREAT, 0o666)
    try:
        yield lambda: handle is None or _lock(handle, True)
    finally:
        if handle is not None:
            # Closing is not enough if the process has forked meanwhile.
            _lock(handle, False)
            os.close(handle)


def _lock(handle: int, on: bool) -> bool:
    """Lock or unlock the file, and give False only if another has the lock."""
    if sys.platform != "win32":
        import fcntl

        try:
            fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB if on else fcntl.LOCK_UN)
        except OSError as error:
            return not isinstance(error, BlockingIOError)
    return True
