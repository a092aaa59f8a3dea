"""A watchdog timer, which tells that a process has hung or that a lease's holder is silent."""

from time import monotonic

import psutil

# How long a worker or a job may give no sign of life.
SILENT_SECONDS = 60.0
_LONGEST_STEP = 5.0


class Watchdog:
    """A timer that starts again whenever the sign of life that it is shown has changed.

    A long gap between two looks counts as a short one: the machine may have slept, or the
    database been away, and then whatever is watched had no chance to change.
    """

    def __init__(self) -> None:
        self._sign: object = None
        self._looked = monotonic()
        self._seconds = 0.0

    def look(self, sign: object) -> float:
        """For how many seconds the sign has been seen to stay the same."""
        now = monotonic()
        step = min(now - self._looked, _LONGEST_STEP)
        self._seconds = self._seconds + step if sign == self._sign else 0.0
        self._sign, self._looked = sign, now
        return self._seconds


def cpu_seconds(process: psutil.Process) -> float:
    """A sign of life that rises for as long as the process does anything."""
    return sum(process.cpu_times()[:2])
