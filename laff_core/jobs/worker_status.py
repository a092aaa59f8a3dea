"""The workers as people see them, and why a job finds none."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

import psutil

from laff_core import watchdog
from laff_core.jobs import liveness, matching
from laff_core.jobs.kinds import CPU
from laff_core.store import disk, jobs, workers
from laff_core.store.jobs import Job
from laff_core.store.project_store import all_projects
from laff_core.store.workers import WorkerRecord
from laff_core.store.workspace import Workspace


@dataclass(frozen=True, slots=True)
class WorkerStatus:
    """A worker's device, health and running jobs."""

    host: str
    pid: int
    device: str
    hardware: str
    responding: bool
    # What it is running, each with the name of its project.
    jobs: Sequence[tuple[str, Job]]

    @property
    def offers_gpu(self) -> bool:
        return self.responding and self.device != CPU

    @property
    def state(self) -> str:
        return "not responding" if not self.responding else "busy" if self.jobs else "idle"


def statuses(workspace: Workspace) -> list[WorkerStatus]:
    with workspace.read() as db:
        now, records, unfinished = jobs.clock(db), workers.every(db), jobs.unfinished(db)
    names = {store.id: store.name for store in all_projects(workspace)} if unfinished else {}
    found = []
    for record in records:
        if not liveness.has_died(record.process):
            own = [job for job in unfinished if job.worker and job.worker.get("id") == record.id]
            running = [(names.get(job.project_id, ""), job) for job in own]
            host, pid = record.process["host"], record.process["pid"]
            responding = _responds(workspace, record, now)
            found.append(
                WorkerStatus(host, pid, record.device, record.hardware, responding, running)
            )
    return sorted(found, key=lambda worker: (worker.host, worker.device, worker.pid))


def holdup(workspace: Workspace, job: Job) -> str | None:
    if job.finished:
        return None
    if disk.is_full(workspace.folder):
        return "The workspace's disk is full. Free some space."
    if job.state != "queued":
        return None
    present = [worker for worker in statuses(workspace) if worker.responding]
    if any(matching.can_take(job, worker.host, worker.device) for worker in present):
        return None
    if job.host and present:
        return f"Its files are on {job.host}, which has no worker. Run `laff worker` there."
    if matching.can_take(job, job.host or "", CPU):
        return "No worker is running. Start one with `laff worker`."
    return (
        f"It needs the device {job.needs}, which no worker has. "
        f"Start one with `laff worker --device {job.needs}`, or cancel it."
    )


def _responds(workspace: Workspace, record: WorkerRecord, now: datetime) -> bool:
    with suppress(psutil.Error):
        if process := liveness.nearby(workspace, record.process):
            return process.status() != psutil.STATUS_STOPPED
    return (now - record.heartbeat_at).total_seconds() < watchdog.SILENT_SECONDS / 2
