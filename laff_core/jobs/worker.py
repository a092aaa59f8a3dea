"""The worker, which takes the jobs of every project in a workspace."""

import os
import subprocess
import sys
import threading
import time
from contextlib import suppress

from laff_core.curation.predictions import Predictions
from laff_core.errors import LaffError
from laff_core.jobs import claims
from laff_core.jobs.kinds import QUICK, lane_of
from laff_core.jobs.queue import Jobs
from laff_core.jobs.running import Run
from laff_core.store import jobs
from laff_core.store.jobs import Job
from laff_core.store.project_store import ProjectStore, all_projects
from laff_core.store.workspace import Workspace

POLL_SECONDS = 0.25
INBOX_POLL_SECONDS = 1.0
# How long a cancelled job has to stop by itself.
GRACE_SECONDS = 2.0


class Worker:
    def __init__(self, workspace: str | os.PathLike[str] | None = None) -> None:
        self._workspace = Workspace(workspace, create=True)
        self._stores: dict[int, ProjectStore] = {}
        self._inbox_seen: dict[int, object] = {}
        self._lanes: dict[str, tuple[Job, threading.Thread]] = {}
        self._stopping = threading.Event()

    def drain(self) -> list[Job]:
        """Run jobs here, one after another, until none is ready. Gives them as they ended."""
        ended: list[Job] = []
        while True:
            self._recover()
            self._tag_inboxes()
            if (job := claims.claim(self._workspace)) is None:
                return ended
            self._run_here(job)
            with self._workspace.read() as db:
                ended.append(jobs.get(db, job.id) or job)

    def serve(self) -> None:
        """Run jobs until `stop` is called. Those still running then go back in the queue."""
        inboxes_due = 0.0
        try:
            while not self._stopping.is_set():
                self._recover()
                if time.monotonic() >= inboxes_due:
                    self._tag_inboxes()
                    inboxes_due = time.monotonic() + INBOX_POLL_SECONDS
                self._fill_lanes()
                self._stopping.wait(POLL_SECONDS)
        finally:
            self._stopping.set()
            for lane, (job, thread) in self._lanes.items():
                thread.join(0 if lane == QUICK else None)
                with self._workspace.write() as db:
                    claims.release(db, job)

    def stop(self) -> None:
        self._stopping.set()

    def _fill_lanes(self) -> None:
        for lane, (job, thread) in list(self._lanes.items()):
            if not thread.is_alive():
                # Its job is still running only if the ending could not be written.
                with self._workspace.write() as db:
                    claims.release(db, job, crashed=not self._stopping.is_set())
                del self._lanes[lane]
        while not self._stopping.is_set() and (
            claimed := claims.claim(self._workspace, self._lanes)
        ):
            lane = lane_of(claimed.kind, claimed.params)
            run = self._run_here if lane == QUICK else self._run_apart
            thread = threading.Thread(target=run, args=[claimed], name=lane, daemon=True)
            self._lanes[lane] = (claimed, thread)
            thread.start()

    def _run_here(self, job: Job) -> None:
        if store := self._projects().get(job.project_id):
            # The failure is in the job's record.
            with suppress(LaffError):
                Run(store, job).execute()

    def _run_apart(self, job: Job) -> None:
        arguments = [str(self._workspace.folder), str(job.id), str(job.attempt)]
        command = [sys.executable, "-P", "-m", "laff_core.jobs.child", *arguments]
        with subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True) as child:
            deadline = float("inf")
            while child.poll() is None:
                if self._stopping.wait(POLL_SECONDS) or time.monotonic() > deadline:
                    child.kill()
                    child.wait()
                elif not self._is_wanted(job):
                    deadline = min(deadline, time.monotonic() + GRACE_SECONDS)
        if self._is_wanted(job) and not self._stopping.is_set():
            killed = child.returncode == -9
            how = "killed, perhaps for lack of memory" if killed else "ended by a crash"
            with self._workspace.write() as db:
                claims.end(db, job, "failed", error=f"Its process was {how}. Nothing was changed.")

    def _is_wanted(self, job: Job) -> bool:
        with self._workspace.read() as db:
            current = jobs.get(db, job.id)
        if current is None or current.cancelling:
            return False
        return (current.state, current.attempt) == ("running", job.attempt)

    def _recover(self) -> None:
        with self._workspace.read() as db:
            unfinished = jobs.unfinished(db)
        claims.recover(self._workspace, unfinished)

    def _projects(self) -> dict[int, ProjectStore]:
        """The same handles each time, since they hold caches."""
        found = all_projects(self._workspace)
        stores = self._stores = {x.id: self._stores.get(x.id, x) for x in found}
        return stores

    def _tag_inboxes(self) -> None:
        """Queue tagging wherever documents or the active model have changed since the last look."""
        for store in self._projects().values():
            # The project may be deleted at any moment.
            with suppress(LaffError):
                settings, queue = store.settings(), Jobs(store)
                if settings == self._inbox_seen.get(store.id) or not settings.active_model:
                    continue
                if not any(job.params["splits"] == ["inbox"] for job in queue.unfinished("tag")):
                    self._inbox_seen[store.id] = settings
                    if Predictions(store).missing(["inbox"]):
                        queue.tag()
