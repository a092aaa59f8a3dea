"""A supervisor, which keeps one child process running for as long as the server does."""

import sys
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

_LONGEST_PAUSE = 30.0


@contextmanager
def supervised(command: Sequence[str], pause: float = 1.0, grace: float = 5.0) -> Iterator[None]:
    """Run `command`, again whenever it dies or gets stuck, until the block ends.

    The child must stop when its standard input closes. That also happens when this process is
    killed outright, so no child is ever left behind. One that takes over `grace` seconds is killed.
    """
    stopping = threading.Event()

    def keep_running() -> None:
        wait = pause
        while not stopping.is_set():
            started = time.monotonic()
            status = _run(command, stopping, grace)
            if stopping.is_set():
                return
            # The log may be on a disk that is full.
            with suppress(OSError):
                print(
                    f"The worker stopped with status {status}. Starting another.", file=sys.stderr
                )
            # A child that cannot even start must not take a whole core by trying.
            if status < 0 or time.monotonic() - started > _LONGEST_PAUSE:
                wait = pause
            stopping.wait(wait)
            wait = min(2 * wait, _LONGEST_PAUSE)

    thread = threading.Thread(target=keep_running, name="supervisor", daemon=True)
    thread.start()
    try:
        yield
    finally:
        stopping.set()
        thread.join()


def _run(command: Sequence[str], stopping: threading.Event, grace: float) -> int:
    from laff_core.child_process import POLL_SECONDS, ChildProcess

    with ChildProcess(command) as child:
        while child.poll() is None and not stopping.wait(POLL_SECONDS):
            if child.has_hung():
                return child.stop()
        return child.stop(grace)
