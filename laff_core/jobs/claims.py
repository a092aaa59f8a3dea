"""Who runs which job: claiming one, ending it, and putting it back in the queue."""

from collections.abc import Collection, Hashable, Sequence
from typing import Any, NamedTuple

from laff_core.jobs import matching
from laff_core.jobs.kinds import KINDS, lane_of
from laff_core.jobs.matching import WorkerIdentity
from laff_core.store import jobs, workers
from laff_core.store.jobs import Job, State
from laff_core.store.workspace import Database, Workspace

# A job that crashes this often without getting any further may be the cause.
MOST_CRASHES = 3


class Interruption(NamedTuple):
    """Why a job stopped before its end."""

    reason: str
    # What to tell a person if it keeps happening. Without one, it is not held against the job.
    remedy: str | None = None


_MEMORY = "Close other programs, use fewer documents, or use a machine with more memory."
_OUTPUT = "The worker's output may say why."
STOPPED = Interruption("its worker was stopped")
WORKER_DIED = Interruption("its worker died", f"It may have run out of memory. {_MEMORY}")
WORKER_SILENT = Interruption("its worker stopped responding", _OUTPUT)
KILLED = Interruption("its process was killed, perhaps for lack of memory", _MEMORY)
CRASHED = Interruption("its process crashed", _OUTPUT)
STUCK = Interruption("its process stopped responding", _OUTPUT)
DATABASE_AWAY = Interruption("the database could not be used", "Check it, and try again.")


def claimed(db: Database, process: dict[str, Any], attempt: int) -> dict[str, Any]:
    """The columns of a job that this process is starting."""
    times = dict.fromkeys(("started_at", "heartbeat_at"), jobs.clock(db))
    return {"state": "running", "stage": "Starting", "attempt": attempt, "worker": process, **times}


def claim(
    workspace: Workspace, identity: WorkerIdentity, busy_lanes: Collection[str] = ()
) -> Job | None:
    """Take the oldest job that is ready and fits. Of several workers, only one ever gets it."""
    with workspace.read() as db:
        if _next_ready(db, identity, busy_lanes) is None:
            return None
    with workspace.write() as db:
        while ready := _next_ready(db, identity, busy_lanes):
            job, device = ready
            first = jobs.get(db, job.after) if job.after else None
            if first is None or first.state == "done":
                mine = claimed(db, identity.as_owner(), job.attempt + 1)
                needs = matching.needs_after(job, device)
                return jobs.change(db, job, ["queued"], device=device, needs=needs, **mine)
            reason = f"It did not start, because the {first.kind} job before it did not finish."
            end(db, job, "cancelled", error=reason)
    return None


def end(db: Database, job: Job, state: State, **values: Any) -> Job | None:
    """End a job. One whose work is stored is done, whatever has happened to it since."""
    current = jobs.get(db, job.id)
    if current and current.result is not None:
        state, values = "done", {**values, "error": None}
    if state == "done":
        values["fraction"] = 1.0
    last = {"stage": state.capitalize(), "finished_at": jobs.clock(db), "seconds_left": None}
    return jobs.change(db, job, [job.state], state=state, **last, **values)


def release(db: Database, job: Job, cause: Interruption) -> Job | None:
    """Put a running job back in the queue, unless there is a reason to end it."""
    current = jobs.get(db, job.id)
    if current is None or (current.state, current.attempt) != ("running", job.attempt):
        return None
    if current.result is not None:
        return end(db, current, "done")
    if current.cancelling:
        return end(db, current, "cancelled")
    if current.foreground:
        return end(
            db, current, "failed", error="The command that ran it was stopped. Run it again."
        )
    got_further = current.fraction > current.reached
    crashes = (0 if got_further else current.crashes) + bool(cause.remedy)
    if crashes >= MOST_CRASHES:
        error = (
            f"It was interrupted {crashes} times without getting further. "
            f"The last time, {cause.reason}. {cause.remedy}"
        )
        return end(db, current, "failed", error=error)
    history = {
        "crashes": crashes,
        "kills": current.kills + (cause is KILLED),
        "interruption": cause.reason,
        "reached": max(current.reached, current.fraction),
    }
    waiting = dict.fromkeys(("worker", "device", "started_at", "seconds_left"))
    return jobs.change(
        db, current, ["running"], state="queued", stage="Waiting", fraction=0, **history, **waiting
    )


def _next_ready(
    db: Database, identity: WorkerIdentity, busy_lanes: Collection[str]
) -> tuple[Job, str] | None:
    """A job, and the device that it would run on."""
    unfinished = jobs.unfinished(db)
    ready = [x for x in _unblocked(unfinished) if lane_of(x.kind, x.params) not in busy_lanes]
    others = workers.every(db) if ready else []
    for job in ready:
        if device := matching.device_for(job, identity, unfinished, others):
            return job, device
    return None


def _unblocked(unfinished: Sequence[Job]) -> list[Job]:
    open_ids = {job.id for job in unfinished}
    under_way = {_work_of(job) for job in unfinished if job.state == "running"}
    found, blocked = [], set()
    for job in unfinished:
        free = job.project_id not in blocked and job.after not in open_ids
        if job.state == "queued" and free and _work_of(job) not in under_way:
            found.append(job)
        if job.kind in KINDS and KINDS[job.kind].blocks:
            blocked.add(job.project_id)
    return found


def _work_of(job: Job) -> Hashable:
    """A key for jobs that do the same work. They take turns, so the later one wins."""
    return job.project_id, job.kind, job.params.get("update") or repr(job.params)
