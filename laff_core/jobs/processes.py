"""Telling whether a process on this machine has died or got stuck."""

import socket
from contextlib import suppress
from functools import cache
from pathlib import Path
from time import monotonic

import psutil

# How long a worker or a job may give no sign of life.
SILENT_SECONDS = 60.0
# A process that nobody stopped may only be waiting, such as for the database.
_PATIENCE_WITH_WAITING = 5
_LONGEST_STEP = 5.0


@cache
def machine() -> str:
    """The same only where process ids mean the same, which a host name does not promise."""
    parts = [socket.gethostname()]
    with suppress(OSError):
        parts.append(Path("/proc/sys/kernel/random/boot_id").read_text().strip())
        parts.append(str(Path("/proc/self/ns/pid").readlink()))
    return " ".join(parts)


def work_done(process: psutil.Process) -> float:
    """A figure that rises for as long as the process does anything."""
    return sum(process.cpu_times()[:2])


class Stillness:
    """For how long something has been seen not to change.

    A long gap between two looks counts as a short one: the machine may have slept, or the
    database been away, and then whatever is watched had no chance to change.
    """

    def __init__(self) -> None:
        self._sign: object = None
        self._looked = monotonic()
        self._seconds = 0.0

    def look(self, sign: object) -> float:
        now = monotonic()
        step = min(now - self._looked, _LONGEST_STEP)
        self._seconds = self._seconds + step if sign == self._sign else 0.0
        self._sign, self._looked = sign, now
        return self._seconds


class Vigil:
    """A parent's watch over its child. Ask it often."""

    def __init__(self, pid: int) -> None:
        self._process, self._stillness = psutil.Process(pid), Stillness()

    def is_stuck(self) -> bool:
        try:
            still = self._stillness.look(work_done(self._process))
            is_stopped = self._process.status() == psutil.STATUS_STOPPED
        except psutil.Error:
            return False
        return still > SILENT_SECONDS * (1 if is_stopped else _PATIENCE_WITH_WAITING)
