"""Who runs which job: claiming one, letting it go, and taking it back from the dead."""

import socket
from collections.abc import Collection, Sequence
from datetime import timedelta
from typing import Any

import psutil

from laff_core.jobs.kinds import KINDS, lane_of
from laff_core.store import jobs
from laff_core.store.jobs import Job, State
from laff_core.store.tables import now
from laff_core.store.workspace import Database, Workspace

SILENT_TOO_LONG = timedelta(seconds=60)
# A job that has outlived this many workers may be what killed them.
MOST_CRASHES = 2


def claimed(workspace: Workspace, attempt: int) -> dict[str, Any]:
    """The columns of a job that this process is starting."""
    process = psutil.Process()
    worker = {
        "host": socket.gethostname(),
        "pid": process.pid,
        "started": process.create_time(),
        "workspace": str(workspace.folder),
    }
    times = {"started_at": now(), "heartbeat_at": now()}
    return {"state": "running", "stage": "Starting", "attempt": attempt, "worker": worker, **times}


def claim(workspace: Workspace, busy_lanes: Collection[str] = ()) -> Job | None:
    """Take the oldest job that is ready. Of several workers, only one ever gets it."""
    with workspace.read() as db:
        if _next_ready(jobs.unfinished(db), busy_lanes) is None:
            return None
    with workspace.write() as db:
        while job := _next_ready(jobs.unfinished(db), busy_lanes):
            first = jobs.get(db, job.after) if job.after else None
            if first is None or first.state == "done":
                return jobs.change(db, job, ["queued"], **claimed(workspace, job.attempt + 1))
            reason = f"It did not start, because the {first.kind} job before it did not finish."
            end(db, job, "cancelled", error=reason)
    return None


def end(db: Database, job: Job, state: State, **values: Any) -> Job | None:
    return jobs.change(
        db, job, jobs.UNFINISHED, state=state, stage=state.capitalize(), finished_at=now(), **values
    )


def release(db: Database, job: Job, crashed: bool = False) -> None:
    """Put a running job back in the queue, unless there is a reason to end it."""
    current = jobs.get(db, job.id)
    if current is None or current.state != "running":
        return
    if current.cancelling:
        end(db, job, "cancelled")
    elif job.foreground:
        end(db, job, "failed", error="The command that ran it was stopped. Run it again.")
    elif crashed and job.crashes + 1 >= MOST_CRASHES:
        reason = "Its worker died twice while running it, perhaps for lack of memory."
        end(db, job, "failed", error=reason)
    else:
        fresh: dict[str, Any] = {
            "stage": "Waiting",
            "fraction": 0,
            "curves": [],
            "started_at": None,
        }
        crashes = job.crashes + crashed
        jobs.change(db, job, ["running"], state="queued", worker=None, crashes=crashes, **fresh)


def recover(workspace: Workspace, seen: Sequence[Job]) -> bool:
    """Release those of these jobs whose workers have died, and say whether there were any."""
    orphans = [job for job in seen if job.state == "running" and not _lives(workspace, job)]
    if orphans:
        with workspace.write() as db:
            for job in orphans:
                release(db, job, crashed=True)
    return bool(orphans)


def _lives(workspace: Workspace, job: Job) -> bool:
    """A worker on this machine is looked at, since a busy or sleeping one sends no heartbeat."""
    worker = job.worker or {}
    heard = job.heartbeat_at is not None and now() - job.heartbeat_at < SILENT_TOO_LONG
    here = (socket.gethostname(), str(workspace.folder))
    if (worker.get("host"), worker.get("workspace")) != here:
        return heard
    try:
        process = psutil.Process(worker["pid"])
        is_same = abs(process.create_time() - worker["started"]) < 2
        return process.status() != psutil.STATUS_ZOMBIE and (heard or is_same)
    except psutil.NoSuchProcess:
        return False
    except psutil.AccessDenied:
        return heard


def _next_ready(unfinished: Sequence[Job], busy_lanes: Collection[str]) -> Job | None:
    open_ids = {job.id for job in unfinished}
    blocked = set()
    for job in unfinished:
        free = job.project_id not in blocked and job.after not in open_ids
        if job.state == "queued" and free and lane_of(job.kind, job.params) not in busy_lanes:
            return job
        if job.kind in KINDS and KINDS[job.kind].blocks:
            blocked.add(job.project_id)
    return None
