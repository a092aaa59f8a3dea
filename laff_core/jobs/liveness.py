"""Noticing that a worker has died or fallen silent, and taking its jobs back.

No host's clock is compared with another's: heartbeats carry the database's time.
"""

from collections.abc import Hashable, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import Any

import psutil

from laff_core import watchdog
from laff_core.host import this_host
from laff_core.jobs import claims
from laff_core.store import jobs, workers
from laff_core.store.jobs import Job
from laff_core.store.leases import Expiry
from laff_core.store.workspace import Database, Workspace
from laff_core.watchdog import Watchdog

Process = Mapping[str, Any]

# A command's job cannot go to anyone else, so there is no hurry.
_PATIENCE_WITH_COMMANDS = 10


@cache
def machine() -> str:
    """A name for the space in which process ids mean the same, which a host name is not."""
    parts = [this_host()]
    with suppress(OSError):
        parts.append(Path("/proc/sys/kernel/random/boot_id").read_text().strip())
        parts.append(str(Path("/proc/self/ns/pid").readlink()))
    return " ".join(parts)


def this_process(workspace: Workspace) -> dict[str, Any]:
    process = psutil.Process()
    return {
        "host": this_host(),
        "machine": machine(),
        "pid": process.pid,
        "started": process.create_time(),
        "workspace": str(workspace.folder),
    }


def has_died(process: Process) -> bool:
    """Whether the process is known to be dead, which only one on this machine can be."""
    if process.get("machine") != machine():
        return False
    try:
        return psutil.Process(process["pid"]).status() == psutil.STATUS_ZOMBIE
    except psutil.Error as error:
        return isinstance(error, psutil.NoSuchProcess)


def nearby(workspace: Workspace, process: Process) -> psutil.Process | None:
    """The process itself, if it is on this machine and serves this copy of the workspace."""
    here = (machine(), str(workspace.folder))
    if (process.get("machine"), process.get("workspace")) == here:
        with suppress(psutil.Error):
            found = psutil.Process(process["pid"])
            return found if abs(found.create_time() - process["started"]) < 2 else None
    return None


def recover(workspace: Workspace, seen: Sequence[Job]) -> bool:
    """Release those of these jobs whose workers have died, and say whether there were any."""
    orphans = [job for job in seen if job.state == "running" and has_died(job.worker or {})]
    if orphans:
        with workspace.write() as db:
            for job in orphans:
                claims.release(db, job, claims.WORKER_DIED)
    return bool(orphans)


class LeaseMonitor:
    """A worker's watch over the leases of all workers and jobs.

    It looks from inside transactions, which show that a silent holder could have written too.
    """

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._watched: dict[Hashable, Watchdog] = {}

    def look(self, db: Database) -> bool:
        """Drop the silent, and say whether a job is overdue but has yet to be watched enough."""
        now, earlier, self._watched = jobs.clock(db), self._watched, {}

        def is_silent(key: Hashable, process: Process, heard: datetime, limit: float) -> bool:
            timer = self._watched[key] = earlier.get(key) or Watchdog()
            witnessed = timer.look((heard, self._cpu_seconds(process)))
            return Expiry(limit, limit / 4).has_expired(now - heard, witnessed)

        for worker in workers.every(db):
            signs = (worker.process, worker.heartbeat_at, watchdog.SILENT_SECONDS)
            if has_died(worker.process) or is_silent(worker.id, *signs):
                workers.remove(db, worker.id)
        undecided = False
        for job in jobs.unfinished(db):
            if job.worker is None or job.heartbeat_at is None or self._is_paused(job):
                continue
            patient = job.foreground and not job.cancelling
            limit = watchdog.SILENT_SECONDS * (_PATIENCE_WITH_COMMANDS if patient else 1)
            if is_silent((job.id, job.attempt), job.worker, job.heartbeat_at, limit):
                claims.release(db, job, claims.WORKER_SILENT)
            elif not job.foreground:
                undecided |= (now - job.heartbeat_at).total_seconds() > limit
        return undecided

    def _is_paused(self, job: Job) -> bool:
        """Whether it is a command on this machine, which a person may suspend and resume."""
        is_here = nearby(self._workspace, job.worker or {}) is not None
        return job.foreground and is_here and not job.cancelling

    def _cpu_seconds(self, process: Process) -> float | None:
        """A second sign of life, since a process can be too busy to send a heartbeat."""
        with suppress(psutil.Error):
            if found := nearby(self._workspace, process):
                return watchdog.cpu_seconds(found)
        return None
