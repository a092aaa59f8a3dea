"""Running one claimed job, with a heartbeat that also carries its progress and hears a cancel."""

import shutil
import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from time import monotonic, sleep
from typing import Any

from laff_core.errors import CancelledError, LaffError, UnavailableError
from laff_core.jobs import claims, folders
from laff_core.jobs.failures import known_cause
from laff_core.jobs.kinds import handler_of
from laff_core.progress import Listener, Progress, ignore
from laff_core.store import jobs, model_files
from laff_core.store.disk import DiskFullError
from laff_core.store.jobs import Job, State
from laff_core.store.leases import Lease
from laff_core.store.project_store import ClaimedStore, ProjectStore
from laff_core.store.workspace import Database

HEARTBEAT_SECONDS = 0.5
# How long an ending that cannot be written, say to a full disk, is tried again.
ENDING_SECONDS = 600

Ending = Callable[[Database], Job | None]
# An estimate needs this share of the work and this many seconds to go by.
_ENOUGH_WORK, _ENOUGH_SECONDS = 0.05, 2.0


class Tracker:
    """The progress of one attempt, with its curves joined to those of earlier attempts."""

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
        """The learning curves so far.

        Epochs that this attempt does again replace their earlier points.
        """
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


class Run:
    """One attempt at a job.

    Reports stay in memory until the next heartbeat, so the work never waits for the database.
    """

    def __init__(self, store: ProjectStore, job: Job, watcher: Listener = ignore) -> None:
        self.job = job
        self._store, self._watcher = store, watcher
        self._tracker = Tracker(job)
        self._cancelled = False

    def execute(self) -> Job:
        """Run the job and record how it ended. A failure is recorded, and then raised."""
        with Lease(self._store.write, self._renew).heartbeat(HEARTBEAT_SECONDS):
            return self._run_to_end()

    def _run_to_end(self) -> Job:
        try:
            result = self._work()
        except KeyboardInterrupt:
            self._end("cancelled")
            raise
        except Exception as error:
            return self._fail(error)
        else:
            return self._end("done", result=result) or replace(self.job, result=result)

    def _work(self) -> dict[str, Any]:
        store = ClaimedStore(self._store, self.job)
        folders.sweep(store)
        scratch = folders.take_over(store, self.job)
        context = replace(store.context, scratch=scratch, kills=self.job.kills)
        return handler_of(self.job.kind)(store.running_in(context), self.job.params, self._report)

    def _report(self, progress: Progress) -> None:
        if self._cancelled:
            raise CancelledError(f"Job {self.job.id} was cancelled.")
        self._tracker.note(progress)
        self._watcher(progress)

    def _renew(self, db: Database) -> None:
        signs = {"heartbeat_at": jobs.clock(db), **self._tracker.columns()}
        job = jobs.change(db, self.job, ["running"], **signs)
        self._cancelled = job is None or job.cancelling

    def _fail(self, error: Exception) -> Job:
        """Record a failure and raise it, unless the job's work was stored before it."""
        reason = known_cause(error) or self._explain(error)
        is_outage = isinstance(error, UnavailableError) and not isinstance(error, DiskFullError)
        if isinstance(error, CancelledError):
            ended = self._end("cancelled")
        elif is_outage and not self.job.foreground:
            cause = claims.DATABASE_AWAY._replace(remedy=reason)
            ended = self._record(lambda db: claims.release(db, self.job, cause))
        else:
            ended = self._end("failed", error=reason)
        if ended and ended.state == "done":
            return ended
        if isinstance(error, LaffError):
            raise error
        raise LaffError(reason) from error

    def _end(self, state: State, **values: Any) -> Job | None:
        # Files go first, which makes space for the ending if they have filled the disk.
        with suppress(LaffError):
            with self._store.read() as db:
                is_held = jobs.is_held(db, self.job)
            if is_held:
                shutil.rmtree(folders.folder_of(self._store, self.job), ignore_errors=True)
                model_files.remove_unrecorded(self._store)
        values["curves"] = self._tracker.curves
        return self._record(lambda db: claims.end(db, self.job, state, **values))

    def _record(self, ending: Ending) -> Job | None:
        with suppress(LaffError), self._store.write() as db:
            return ending(db)
        if not self.job.foreground:
            return self._retry(ending)
        # A person is waiting for the answer.
        threading.Thread(target=self._retry, args=[ending], name="ending", daemon=True).start()
        return None

    def _retry(self, ending: Ending) -> Job | None:
        deadline = monotonic() + ENDING_SECONDS
        while monotonic() < deadline:
            sleep(HEARTBEAT_SECONDS)
            with suppress(LaffError), self._store.write() as db:
                return ending(db)
        return None

    def _explain(self, error: Exception) -> str:
        reason = f"It failed unexpectedly ({type(error).__name__}: {error})."
        log = self._store.workspace.folder / "logs" / f"job-{self.job.id}.log"
        try:
            log.parent.mkdir(exist_ok=True)
            log.write_text("".join(traceback.format_exception(error)), encoding="utf-8")
        except OSError as trouble:
            return f"{reason} Its details could not be saved: {trouble.strerror}."
        return f"{reason} Details are in {log}."
