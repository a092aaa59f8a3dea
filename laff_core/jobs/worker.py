"""The worker, which takes the jobs of every project in a workspace."""

import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from laff_core.child_process import POLL_SECONDS
from laff_core.errors import LaffError, NotFoundError
from laff_core.jobs import claims, devices, folders, liveness
from laff_core.jobs.child import run_in_child
from laff_core.jobs.claims import Interruption
from laff_core.jobs.devices import Device
from laff_core.jobs.failures import known_cause
from laff_core.jobs.kinds import CPU, QUICK, lane_of
from laff_core.jobs.matching import WorkerIdentity
from laff_core.jobs.queue import Jobs
from laff_core.jobs.running import Run
from laff_core.services.models.predictions import Predictions
from laff_core.services.writing import bulk_change
from laff_core.store import deleting, jobs, workers
from laff_core.store.jobs import Job
from laff_core.store.project_store import ProjectStore, all_projects
from laff_core.store.workers import WorkerRecord
from laff_core.store.workspace import Workspace

HEARTBEAT_SECONDS = 3.0
INBOX_POLL_SECONDS = 1.0
TIDY_SECONDS = 3.0
_REPEAT_WARNING_SECONDS = 600


class _Lane(threading.Thread):
    """The thread that runs one lane's current job."""

    def __init__(self, job: Job, work: Callable[[Job], Interruption]) -> None:
        super().__init__(name=f"job {job.id}", daemon=True)
        self.job, self._work = job, work
        # Why it is over, in case its job is not.
        self.cause = claims.CRASHED

    def run(self) -> None:
        self.cause = self._work(self.job)


class Worker:
    """A worker. `warn` hears of trouble that it waits out, such as a full disk."""

    def __init__(
        self,
        workspace: str | os.PathLike[str] | None = None,
        device: Device | None = None,
        warn: Callable[[str], object] = lambda text: None,
    ) -> None:
        self._workspace = Workspace(workspace, create=True)
        self._identity = WorkerIdentity(
            liveness.this_process(self._workspace), device or devices.cpu()
        )
        self._monitor = liveness.LeaseMonitor(self._workspace)
        self._warn = warn
        self._warned: dict[str, float] = {}
        self._stores: dict[int, ProjectStore] = {}
        self._inbox_seen: dict[int, object] = {}
        self._lanes: dict[str, _Lane] = {}
        self._tidying = threading.Thread()
        self._stopping = threading.Event()

    def drain(self) -> list[Job]:
        """Run jobs one after another, until none is ready. Gives them as they ended."""
        ended: list[Job] = []
        while True:
            self._recover()
            self._tidy()
            self._tag_inboxes()
            with self._workspace.write() as db:
                undecided = self._monitor.look(db)
            if job := claims.claim(self._workspace, self._identity):
                cause = self._run_here(job) if job.device == CPU else self._run_in_child(job)
                with self._workspace.write() as db:
                    claims.release(db, job, cause)
                    ended.append(jobs.get(db, job.id) or job)
            elif undecided:
                time.sleep(HEARTBEAT_SECONDS)
            else:
                return ended

    def serve(self) -> None:
        """Run jobs until `stop` is called. Those still running then go back in the queue."""
        chores: dict[Callable[[], None], float] = {
            self._beat: HEARTBEAT_SECONDS,
            self._recover: 0,
            self._tag_inboxes: INBOX_POLL_SECONDS,
            self._fill_lanes: 0,
            self._start_tidying: TIDY_SECONDS,
        }
        due = dict.fromkeys(chores, 0.0)
        try:
            while not self._stopping.is_set():
                for chore, interval in chores.items():
                    if time.monotonic() >= due[chore]:
                        with self._surviving():
                            chore()
                        due[chore] = time.monotonic() + interval
                self._stopping.wait(POLL_SECONDS)
        finally:
            self._leave()

    def stop(self) -> None:
        self._stopping.set()

    def _leave(self) -> None:
        self._stopping.set()
        for name, lane in self._lanes.items():
            lane.join(0 if name == QUICK else None)
        with self._surviving(), self._workspace.write() as db:
            for lane in self._lanes.values():
                claims.release(db, lane.job, claims.STOPPED)
            workers.remove(db, self._identity.id)

    @contextmanager
    def _surviving(self) -> Iterator[None]:
        try:
            yield
        except (LaffError, OSError) as error:
            cause, now = known_cause(error) or str(error), time.monotonic()
            if now >= self._warned.get(cause, 0):
                self._warned[cause] = now + _REPEAT_WARNING_SECONDS
                # Warnings may go to a file on the very disk that is full.
                with suppress(OSError):
                    self._warn(f"{cause} The worker keeps trying.")

    def _beat(self) -> None:
        identity, device = self._identity, self._identity.device
        with self._workspace.write() as db:
            now = jobs.clock(db)
            workers.save(
                db, WorkerRecord(identity.id, identity.process, device.name, device.hardware, now)
            )
            # A job's process can be too busy to speak for itself, and is watched from here.
            for lane in self._lanes.values():
                jobs.change(db, lane.job, ["running"], heartbeat_at=now)
            self._monitor.look(db)

    def _fill_lanes(self) -> None:
        for name, lane in list(self._lanes.items()):
            if not lane.is_alive():
                with self._workspace.write() as db:
                    claims.release(db, lane.job, lane.cause)
                del self._lanes[name]
        while not self._stopping.is_set() and (
            job := claims.claim(self._workspace, self._identity, self._lanes)
        ):
            name = lane_of(job.kind, job.params)
            self._lanes[name] = _Lane(job, self._run_here if name == QUICK else self._run_in_child)
            self._lanes[name].start()

    def _run_here(self, job: Job) -> Interruption:
        # The failure is in the job's record, unless that could not be written.
        with suppress(LaffError):
            if store := self._projects().get(job.project_id):
                Run(store, job).execute()
        return claims.DATABASE_AWAY

    def _run_in_child(self, job: Job) -> Interruption:
        return run_in_child(self._workspace, job, self._stopping)

    def _recover(self) -> None:
        with self._workspace.read() as db:
            unfinished = jobs.unfinished(db)
        liveness.recover(self._workspace, unfinished)
        held = {lane.job.id for lane in self._lanes.values()}
        for job in unfinished:
            # A claim can be committed even though the connection broke before it said so.
            if job.worker and job.worker.get("id") == self._identity.id and job.id not in held:
                with self._workspace.write() as db:
                    claims.release(db, job, claims.DATABASE_AWAY)

    def _projects(self) -> dict[int, ProjectStore]:
        """Every project by its id, as the same handles each time, since they hold caches."""
        found = all_projects(self._workspace)
        stores = self._stores = {x.id: self._stores.get(x.id, x) for x in found}
        return stores

    def _start_tidying(self) -> None:
        if not self._tidying.is_alive():
            self._tidying = threading.Thread(target=self._tidy, name="tidying", daemon=True)
            self._tidying.start()

    def _tidy(self) -> None:
        """Finish or remove what killed processes have left, which may take minutes."""
        with self._surviving():
            for store in self._projects().values():
                # The project may be deleted at any moment.
                with self._surviving(), suppress(NotFoundError):
                    folders.sweep(store)
                    bulk_change.tidy(store)
            deleting.finish(self._workspace)

    def _tag_inboxes(self) -> None:
        """Queue tagging wherever documents or the active model have changed since the last look."""
        for store in self._projects().values():
            with suppress(LaffError):
                settings, queue = store.settings(), Jobs(store)
                if settings == self._inbox_seen.get(store.id) or not settings.active_model:
                    continue
                if not any(lane_of(x.kind, x.params) == QUICK for x in queue.unfinished("tag")):
                    if Predictions(store).missing(["inbox"]):
                        queue.tag()
                    self._inbox_seen[store.id] = settings
