"""Child processes: starting, watching and stopping one, and talking to it in lines of JSON."""

import json
import os
import subprocess
import sys
import threading
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import IO, Any

import psutil

from laff_core import watchdog

POLL_SECONDS = 0.25
# A process that nobody suspended may only be waiting, such as for the database.
_PATIENCE_WITH_WAITING = 5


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
        super().__init__(command, **options)
        self._watchdog = watchdog.Watchdog()

    def __exit__(self, *_: object) -> None:
        self.stop()

    def send(self, message: object, payload: Iterable[bytes] = ()) -> None:
        """Write a line of JSON, and any bytes that follow it. `receive` tells if it has died."""
        with suppress(BrokenPipeError):
            self.stdin.write(json.dumps(message).encode() + b"\n")
            self.stdin.writelines(payload)
            self.stdin.flush()

    def receive(self) -> Any:
        """The next line of JSON, or None if the process has ended."""
        line = self.stdout.readline()
        return json.loads(line) if line.endswith(b"\n") else None

    def has_hung(self) -> bool:
        """Whether it has used no processor time for too long. Ask often."""
        try:
            process = psutil.Process(self.pid)
            idle = self._watchdog.look(watchdog.cpu_seconds(process))
            is_suspended = process.status() == psutil.STATUS_STOPPED
        except psutil.Error:
            return False
        return idle > watchdog.SILENT_SECONDS * (1 if is_suspended else _PATIENCE_WITH_WAITING)

    def stop(self, grace: float = 0) -> int:
        """End it and give its exit status. It is killed `grace` seconds after its input closes."""
        if grace:
            with suppress(subprocess.TimeoutExpired):
                self.communicate(timeout=grace)
        self.kill()
        for pipe in filter(None, (self.stdin, self.stdout)):
            with suppress(OSError):
                pipe.close()
        return self.wait()


def when_stdin_closes(act: Callable[[], object]) -> None:
    """The child's side: call `act`, in a thread, once the parent has gone or asks it to stop."""

    def wait() -> None:
        while os.read(sys.stdin.fileno(), 1024):
            pass
        act()

    threading.Thread(target=wait, name="parent", daemon=True).start()
