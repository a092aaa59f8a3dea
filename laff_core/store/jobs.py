"""Queries on the job queue, which all projects of a workspace share."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from datetime import datetime
from typing import Any, Literal

from sqlalchemy import insert, select, update

from laff_core.store.tables import jobs, now
from laff_core.store.workspace import Database

State = Literal["queued", "running", "done", "failed", "cancelled"]
UNFINISHED: tuple[State, ...] = ("queued", "running")


@dataclass(frozen=True, slots=True)
class Job:
    """One queued run of work, as it stood when it was read."""

    id: int
    project_id: int
    kind: str
    params: dict[str, Any]
    after: int | None
    state: State
    cancelling: bool
    foreground: bool
    attempt: int
    crashes: int
    worker: dict[str, Any] | None
    heartbeat_at: datetime | None
    stage: str
    fraction: float
    curves: list[dict[str, float]]
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None
    error: str | None
    result: dict[str, Any] | None

    @property
    def finished(self) -> bool:
        return self.state not in UNFINISHED

    @property
    def seconds(self) -> float:
        """How long it has run."""
        if self.started_at is None:
            return 0.0
        return ((self.finished_at or now()) - self.started_at).total_seconds()

    @property
    def seconds_left(self) -> float | None:
        """An estimate from its pace so far, once there is enough to go by."""
        if self.state != "running" or self.fraction < 0.05 or self.seconds < 2:
            return None
        return self.seconds * (1 - self.fraction) / self.fraction


_JOBS = select(*(jobs.c[field.name] for field in fields(Job)))


def get(db: Database, id: int) -> Job | None:
    row = db.execute(_JOBS.where(jobs.c.id == id)).first()
    return None if row is None else Job(*row)


def recent(db: Database, project: int, kind: str | None, limit: int) -> list[Job]:
    query = _JOBS.where(jobs.c.project_id == project).order_by(jobs.c.id.desc()).limit(limit)
    return [Job(*row) for row in db.execute(query.where(jobs.c.kind == kind) if kind else query)]


def unfinished(db: Database) -> list[Job]:
    """Those of every project, oldest first."""
    query = _JOBS.where(jobs.c.state.in_(UNFINISHED)).order_by(jobs.c.id)
    return [Job(*row) for row in db.execute(query)]


def add(db: Database, project: int, **values: Any) -> Job:
    statement = insert(jobs).values(project_id=project, **values)
    return Job(*db.execute(statement.returning(*_JOBS.selected_columns)).one())


def change(db: Database, job: Job, states: Sequence[State], **values: Any) -> Job | None:
    """Change a job, provided that it is in one of `states` and nobody has claimed it since."""
    same = (jobs.c.id == job.id, jobs.c.attempt == job.attempt, jobs.c.state.in_(states))
    statement = update(jobs).where(*same).values(values).returning(*_JOBS.selected_columns)
    row = db.execute(statement).first()
    return None if row is None else Job(*row)
