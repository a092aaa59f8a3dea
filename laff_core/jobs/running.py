"""Running one claimed job, with a heartbeat that also carries its progress and hears a cancel."""

import threading
import traceback
from contextlib import suppress
from typing import Any

from laff_core.errors import CancelledError, LaffError
from laff_core.jobs import claims
from laff_core.jobs.failures import known_cause
from laff_core.jobs.kinds import handler_of
from laff_core.progress import Listener, Progress, ignore
from laff_core.store import jobs
from laff_core.store.jobs import Job, State
from laff_core.store.project_store import ProjectStore
from laff_core.store.tables import now

HEARTBEAT_SECONDS = 0.5


class Run:
    """Reports stay in memory until the next heartbeat, so the work never waits for the database."""

    def __init__(self, store: ProjectStore, job: Job, watcher: Listener = ignore) -> None:
        self.job = job
        self._store, self._watcher = store, watcher
        self._latest = Progress(job.stage, 0)
        self._curves: list[dict[str, float]] = []
        self._cancelled = False
        self._over = threading.Event()

    def execute(self) -> Job:
        """Run the job and record how it ended. A failure is recorded, and then raised."""
        heart = threading.Thread(target=self._keep_beating, name="heartbeat", daemon=True)
        heart.start()
        try:
            result = handler_of(self.job.kind)(self._store, self.job.params, self._report)
            return self._end("done", result=result, fraction=1.0)
        except (CancelledError, KeyboardInterrupt):
            self._end("cancelled")
            raise
        except LaffError as error:
            self._end("failed", error=str(error))
            raise
        except Exception as error:
            reason = self._explain(error)
            self._end("failed", error=reason)
            raise LaffError(reason) from error
        finally:
            self._over.set()
            heart.join()

    def _report(self, progress: Progress) -> None:
        if self._cancelled:
            raise CancelledError(f"Job {self.job.id} was cancelled.")
        self._latest = progress
        if progress.curves:
            self._curves.append({name: float(value) for name, value in progress.curves.items()})
        self._watcher(progress)

    def _keep_beating(self) -> None:
        while not self._over.wait(HEARTBEAT_SECONDS):
            # One missed beat does no harm.
            with suppress(LaffError), self._store.write() as db:
                progress = {"stage": self._latest.stage, "fraction": float(self._latest.fraction)}
                job = jobs.change(
                    db, self.job, ["running"], heartbeat_at=now(), curves=self._curves, **progress
                )
                self._cancelled = job is None or job.cancelling

    def _end(self, state: State, **values: Any) -> Job:
        with self._store.write() as db:
            if jobs.change(db, self.job, ["running"], curves=self._curves) is None:
                return self.job
            return claims.end(db, self.job, state, **values) or self.job

    def _explain(self, error: Exception) -> str:
        if cause := known_cause(error):
            return cause
        log = self._store.workspace.folder / "logs" / f"job-{self.job.id}.log"
        with suppress(OSError):
            log.parent.mkdir(exist_ok=True)
            log.write_text("".join(traceback.format_exception(error)), encoding="utf-8")
        return f"It failed unexpectedly ({type(error).__name__}: {error}). Details are in {log}."
