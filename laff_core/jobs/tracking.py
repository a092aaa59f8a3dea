"""What is stored of a running job's progress."""

from time import monotonic
from typing import Any

from laff_core.progress import Progress
from laff_core.store.jobs import Job

# An estimate needs this share of the work and this many seconds to go by.
_ENOUGH_WORK, _ENOUGH_SECONDS = 0.05, 2.0


class Tracker:
    """Follows one attempt, and joins its curves to those of the attempts before."""

    def __init__(self, job: Job) -> None:
        self._latest = Progress(job.stage, 0)
        self._inherited, self._reached = job.curves, job.reached
        self._points: list[dict[str, float]] = []
        # The time and the fraction from which pace is measured.
        self._start = None if job.reached else (monotonic(), 0.0)

    def note(self, progress: Progress) -> None:
        self._latest = progress
        # Catching up from a checkpoint says nothing of the pace.
        if self._start is None and progress.fraction >= self._reached:
            self._start = (monotonic(), progress.fraction)
        if progress.curves:
            self._points.append({name: float(value) for name, value in progress.curves.items()})

    @property
    def curves(self) -> list[dict[str, float]]:
        """Epochs that this attempt does again replace their earlier points."""
        if not self._points:
            return self._inherited
        first = self._points[0].get("epoch", 0)
        return [x for x in self._inherited if x.get("epoch", 0) < first] + self._points

    def columns(self) -> dict[str, Any]:
        stage, fraction = self._latest.stage, float(self._latest.fraction)
        left = self._seconds_left(fraction)
        return {"stage": stage, "fraction": fraction, "curves": self.curves, "seconds_left": left}

    def _seconds_left(self, fraction: float) -> float | None:
        if self._start is None:
            return None
        seconds, done = monotonic() - self._start[0], fraction - self._start[1]
        if seconds < _ENOUGH_SECONDS or done <= _ENOUGH_WORK * (1 - self._start[1]):
            return None
        return float(seconds * (1 - fraction) / done)
