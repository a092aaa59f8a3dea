"""Queries on the workers that serve a workspace."""

from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import delete, insert, select

from laff_core.store.tables import workers
from laff_core.store.workspace import Database


@dataclass(frozen=True, slots=True)
class WorkerRecord:
    """A row of the `workers` table."""

    id: str
    process: dict[str, Any]
    device: str
    hardware: str
    heartbeat_at: datetime


def every(db: Database) -> list[WorkerRecord]:
    return [WorkerRecord(**row) for row in db.execute(select(workers)).mappings()]


def save(db: Database, worker: WorkerRecord) -> None:
    remove(db, worker.id)
    db.execute(insert(workers).values(asdict(worker)))


def remove(db: Database, id: str) -> None:
    db.execute(delete(workers).where(workers.c.id == id))
