"""Child processes: starting, watching and stopping one, and talking to it in lines of JSON."""

import errno
import json
import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

import psutil

from laff_core import watchdog

POLL_SECONDS = 0.25
# A process that nobody suspended may only be waiting, such as for the database.
_PATIENCE_WITH_WAITING = 5
# Listing a process's descendants means reading the whole process table.
_LISTING_SECONDS = 5.0


def python_module(module: str, *arguments: str) -> list[str]:
    """The command that runs a module in this Python, which -P keeps from the current folder."""
    return [sys.executable, "-P", "-m", module, *arguments]


class ChildProcess(subprocess.Popen[bytes]):
    """A process that is stopped at the end of its `with` block. The options are those of Popen.

    It should end when its standard input closes, as that does however this process dies. Being in
    a session of its own, it gets no Ctrl+C from the terminal.
    """

    stdin: IO[bytes]
    stdout: IO[bytes]

    def __init__(self, command: Sequence[str | os.PathLike[str]], **options: Any) -> None:
        options = {"stdin": subprocess.PIPE, "start_new_session": True, **options}
        if sys.platform == "win32" and options["start_new_session"]:
            options["creationflags"] = subprocess.CREATE_NEW_PROCESS_GROUP
        super().__init__(command, **options)
        self._watchdog = watchdog.Watchdog()
        self._descendants: list[psutil.Process] = []
        self._listed = time.monotonic()

    def __exit__(self, *_: object) -> None:
        self.stop()

    def send(self, message: object, payload: Iterable[bytes] = ()) -> None:
        """Write a line of JSON, and any bytes that follow it. `receive` tells if it has died."""
        try:
            self.stdin.write(json.dumps(message).encode() + b"\n")
            self.stdin.writelines(payload)
            self.stdin.flush()
        except OSError as error:
            # The second is how Windows says it.
            if error.errno not in (errno.EPIPE, errno.EINVAL):
                raise

    def receive(self) -> Any:
        """The next line of JSON, or None if the process has ended."""
        line = self.stdout.readline()
        return json.loads(line) if line.endswith(b"\n") else None

    def has_hung(self) -> bool:
        """Whether it and its descendants have used no processor time for too long. Ask often.

        They count because it may be waiting for one. In a virtual environment on Windows it
        always is, since `python` there only launches the real interpreter.
        """
        if time.monotonic() - self._listed > _LISTING_SECONDS:
            self._descendants, self._listed = self._list_descendants(), time.monotonic()
        try:
            process = psutil.Process(self.pid)
            used = watchdog.cpu_seconds(process)
            is_suspended = process.status() == psutil.STATUS_STOPPED
        except psutil.Error:
            return False
        for descendant in () if is_suspended else self._descendants:
            with suppress(psutil.Error):
                used += watchdog.cpu_seconds(descendant)
        idle = self._watchdog.look(used)
        return idle > watchdog.SILENT_SECONDS * (1 if is_suspended else _PATIENCE_WITH_WAITING)

    def stop(self, grace: float = 0) -> int:
        """Kill it and its descendants `grace` seconds after its input closes. Gives its status."""
        if grace:
            with suppress(subprocess.TimeoutExpired):
                self.communicate(timeout=grace)
        descendants = self._list_descendants()
        self.kill()
        for process in descendants:
            with suppress(psutil.Error):
                process.kill()
        for pipe in filter(None, (self.stdin, self.stdout)):
            with suppress(OSError):
                pipe.close()
        return self.wait()

    def _list_descendants(self) -> list[psutil.Process]:
        with suppress(psutil.Error):
            if self.poll() is None:
                return psutil.Process(self.pid).children(recursive=True)
        return []


def private_stdin() -> IO[bytes]:
    """The child's side: standard input under another descriptor, with nothing left in its place.

    On Windows, the libraries of NumPy and SciPy look at standard input as they load, and would
    wait for ever behind a thread that is reading it.
    """
    pipe = os.fdopen(os.dup(0), "rb")
    with Path(os.devnull).open("rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    return pipe


def when_stdin_closes(act: Callable[[], object]) -> None:
    """The child's side: call `act`, in a thread, once the parent has gone or asks it to stop."""
    pipe = private_stdin()

    def wait() -> None:
        while os.read(pipe.fileno(), 1024):
            pass
        act()

    threading.Thread(target=wait, name="parent", daemon=True).start()
