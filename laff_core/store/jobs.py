"""Queries on the job queue, which all projects of a workspace share."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from datetime import datetime
from typing import Any, Literal

from sqlalchemy import func, insert, select, update

from laff_core.store import paging
from laff_core.store.connection import Database
from laff_core.store.tables import jobs, now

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
    needs: str
    host: str | None
    state: State
    cancelling: bool
    foreground: bool
    attempt: int
    crashes: int
    kills: int
    interruption: str | None
    reached: float
    worker: dict[str, Any] | None
    device: str | None
    heartbeat_at: datetime | None
    stage: str
    fraction: float
    seconds_left: float | None
    curves: list[dict[str, float]]
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None
    error: str | None
    result: dict[str, Any] | None
    user: str | None = None

    @property
    def finished(self) -> bool:
        return self.state not in UNFINISHED


def files_in(params: Mapping[str, Any]) -> list[str]:
    """The files that a job reads. Those within the workspace are relative to it."""
    named = (*params.get("paths", ()), params.get("vocabulary"))
    return [name for name in named if name and isinstance(name, str)]


_JOBS = select(*(jobs.c[field.name] for field in fields(Job)))


def clock(db: Database) -> datetime:
    """The time where the database is. It is the one clock that all hosts share."""
    if db.dialect.name == "sqlite":
        return now()
    return db.execute(select(func.clock_timestamp())).scalar_one()


def get(db: Database, id: int) -> Job | None:
    row = db.execute(_JOBS.where(jobs.c.id == id)).first()
    return None if row is None else Job(*row)


def recent(db: Database, project: int, kind: str | None, limit: int) -> list[Job]:
    query = (
        _JOBS.where(jobs.c.project_id == project)
        .order_by(jobs.c.id.desc())
        .limit(paging.offset(limit))
    )
    return [Job(*row) for row in db.execute(query.where(jobs.c.kind == kind) if kind else query)]


def unfinished(db: Database) -> list[Job]:
    """The queued and running jobs of every project, oldest first."""
    query = _JOBS.where(jobs.c.state.in_(UNFINISHED)).order_by(jobs.c.id)
    return [Job(*row) for row in db.execute(query)]


def add(db: Database, project: int, **values: Any) -> Job:
    statement = insert(jobs).values(project_id=project, created_at=clock(db), **values)
    return Job(*db.execute(statement.returning(*_JOBS.selected_columns)).one())


def is_held(db: Database, job: Job) -> bool:
    """Whether this attempt at the job is still the one that runs it."""
    row = db.execute(select(jobs.c.state, jobs.c.attempt).where(jobs.c.id == job.id)).first()
    return row is not None and tuple(row) == ("running", job.attempt)


def change(db: Database, job: Job, states: Sequence[State], **values: Any) -> Job | None:
    """Change a job, provided that it is in one of `states` and nobody has claimed it since."""
    same = (jobs.c.id == job.id, jobs.c.attempt == job.attempt, jobs.c.state.in_(states))
    statement = update(jobs).where(*same).values(values).returning(*_JOBS.selected_columns)
    row = db.execute(statement).first()
    return None if row is None else Job(*row)
