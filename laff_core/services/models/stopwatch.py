"""How long a job has run, over all of its attempts and without the waits between them."""

from contextlib import suppress
from pathlib import Path
from time import monotonic

from laff_core.progress import Listener, Progress

_NOTED_EVERY_SECONDS = 5.0


class Stopwatch:
    """A job's running time, kept in its `folder`, which passes from one attempt to the next."""

    def __init__(self, folder: Path) -> None:
        self._file, self._noted = folder / "seconds", 0.0
        with suppress(OSError, ValueError):
            self._noted = float(self._file.read_text())
        self._started = monotonic() - self._noted

    @property
    def seconds(self) -> float:
        return monotonic() - self._started

    def watching(self, listener: Listener) -> Listener:
        """The listener, whose reports now also leave the time so far for a later attempt."""

        def report(progress: Progress) -> None:
            if self.seconds - self._noted >= _NOTED_EVERY_SECONDS:
                self._noted = self.seconds
                with suppress(OSError):
                    self._file.write_text(f"{self._noted:.1f}")
            listener(progress)

        return report
