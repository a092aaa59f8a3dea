"""Noticing that a worker has died or fallen silent, and taking its jobs back.

No host's clock is compared with another's: heartbeats carry the database's time.
"""

import socket
from collections.abc import Hashable, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from typing import Any

import psutil

from laff_core.jobs import claims, processes
from laff_core.jobs.processes import Stillness
from laff_core.store import jobs, workers
from laff_core.store.jobs import Job
from laff_core.store.workspace import Database, Workspace

Process = Mapping[str, Any]

# A command's job cannot go to anyone else, so there is no hurry.
_PATIENCE_WITH_COMMANDS = 10


def this_process(workspace: Workspace) -> dict[str, Any]:
    process = psutil.Process()
    return {
        "host": socket.gethostname(),
        "machine": processes.machine(),
        "pid": process.pid,
        "started": process.create_time(),
        "workspace": str(workspace.folder),
    }


def has_died(process: Process) -> bool:
    """Known at once for a process on this machine, and never for any other."""
    if process.get("machine") != processes.machine():
        return False
    try:
        return psutil.Process(process["pid"]).status() == psutil.STATUS_ZOMBIE
    except psutil.Error as error:
        return isinstance(error, psutil.NoSuchProcess)


def nearby(workspace: Workspace, process: Process) -> psutil.Process | None:
    """The process itself, if it is on this machine and serves this copy of the workspace."""
    here = (processes.machine(), str(workspace.folder))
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


class Watch:
    """A worker's watch over all the others.

    An old heartbeat proves nothing after a sleep or an outage, so silence must also be witnessed,
    from inside transactions that show that the silent one could have written too.
    """

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._watched: dict[Hashable, Stillness] = {}

    def look(self, db: Database) -> bool:
        """Drop the silent, and say whether a job is overdue but has yet to be watched enough."""
        now, earlier, self._watched = jobs.clock(db), self._watched, {}

        def is_silent(key: Hashable, process: Process, heard: datetime, limit: float) -> bool:
            stillness = self._watched[key] = earlier.get(key) or Stillness()
            witnessed = stillness.look((heard, self._work_done(process)))
            return witnessed > (limit / 4 if (now - heard).total_seconds() > limit else limit)

        for worker in workers.every(db):
            signs = (worker.process, worker.heartbeat_at, processes.SILENT_SECONDS)
            if has_died(worker.process) or is_silent(worker.id, *signs):
                workers.remove(db, worker.id)
        undecided = False
        for job in jobs.unfinished(db):
            if job.worker is None or job.heartbeat_at is None or self._is_paused(job):
                continue
            patient = job.foreground and not job.cancelling
            limit = processes.SILENT_SECONDS * (_PATIENCE_WITH_COMMANDS if patient else 1)
            if is_silent((job.id, job.attempt), job.worker, job.heartbeat_at, limit):
                claims.release(db, job, claims.WORKER_SILENT)
            elif not job.foreground:
                undecided |= (now - job.heartbeat_at).total_seconds() > limit
        return undecided

    def _is_paused(self, job: Job) -> bool:
        """A person who suspends their own command may come back to it at any time."""
        is_here = nearby(self._workspace, job.worker or {}) is not None
        return job.foreground and is_here and not job.cancelling

    def _work_done(self, process: Process) -> float | None:
        """A process can be too busy to send a heartbeat."""
        with suppress(psutil.Error):
            if found := nearby(self._workspace, process):
                return processes.work_done(found)
        return None
