"""Queries on bulk changes that are under way, and on their backlog."""

from array import array
from collections.abc import Mapping, Sequence
from dataclasses import fields
from datetime import datetime, timedelta
from typing import Any, Literal, NamedTuple

from sqlalchemy import bindparam, delete, exists, func, insert, select, update

from laff_core.corpus.records import Span
from laff_core.store.jobs import clock
from laff_core.store.log_entries import Correction
from laff_core.store.tables import backlog, bulk_changes, contents
from laff_core.store.workspace import Database

Stage = Literal["reading", "staging", "committed", "over"]


class StoredChange(NamedTuple):
    """A row of the `bulk_changes` table."""

    id: int
    stage: Stage
    owner: str
    host: str
    seen_at: datetime
    moved_labels: list[str] | None


class Task(NamedTuple):
    """A row of the `backlog` table."""

    kind: Literal["document", "correction"]
    document: str
    data: Mapping[str, Any]

    @classmethod
    def appending(cls, entry: Correction) -> "Task":
        data = {field.name: getattr(entry, field.name) for field in fields(entry)}
        span, time = entry.span and list(entry.span), entry.created_at.isoformat()
        return cls("correction", entry.document, {**data, "span": span, "created_at": time})

    def entry(self) -> Correction:
        data = dict(self.data)
        data["span"], data["labels"] = data["span"] and Span(*data["span"]), tuple(data["labels"])
        data["created_at"] = datetime.fromisoformat(data["created_at"])
        return Correction(**data)


_row = bulk_changes.c
_OF_PROJECT = (
    select(*(_row[name] for name in StoredChange._fields))
    .where(_row.project_id == bindparam("project"))
    .order_by(_row.id)
)
_TASKS = select(*(backlog.c[name] for name in Task._fields)).order_by(backlog.c.id)
_DUE = (
    backlog.c.project_id == bindparam("project"),
    backlog.c.document == bindparam("id"),
    backlog.c.kind == "correction",
    exists().where(_row.project_id == bindparam("project"), _row.stage == "committed"),
)
_DUE_ENTRIES = _TASKS.where(*_DUE)


def add(db: Database, project: int, owner: str, host: str) -> int:
    floor = db.scalar(select(func.max(contents.c.key))) or 0
    row = {"project_id": project, "stage": "reading", "owner": owner, "host": host}
    statement = insert(bulk_changes).values(**row, seen_at=clock(db), text_floor=floor)
    return db.execute(statement.returning(_row.id)).scalar_one()


def of_project(db: Database, project: int) -> list[StoredChange]:
    return [StoredChange(*row) for row in db.execute(_OF_PROJECT, {"project": project})]


def heartbeat_age(db: Database, stored: StoredChange) -> timedelta:
    return clock(db) - stored.seen_at


def renew(db: Database, id: int, token: str, **values: Any) -> bool:
    """Note a heartbeat and set these columns, if the fencing token is still the change's."""
    statement = update(bulk_changes).where(_row.id == id, _row.owner == token)
    return db.execute(statement.values(seen_at=clock(db), **values)).rowcount == 1


def take_over(db: Database, stored: StoredChange, owner: str, host: str) -> bool:
    """Become a change's owner, unless it has shown a sign of life since it was read."""
    seen_at = db.scalar(select(_row.seen_at).where(_row.id == stored.id))
    return seen_at == stored.seen_at and renew(db, stored.id, stored.owner, owner=owner, host=host)


def remove(db: Database, id: int) -> None:
    db.execute(delete(bulk_changes).where(_row.id == id))


def add_tasks(db: Database, project: int, tasks: Sequence[Task]) -> None:
    if tasks:
        db.execute(insert(backlog), [{"project_id": project, **x._asdict()} for x in tasks])


def task_ids(db: Database, project: int) -> Sequence[int]:
    query = select(backlog.c.id).where(backlog.c.project_id == project).order_by(backlog.c.id)
    return array("q", db.scalars(query))


def take_tasks(db: Database, project: int, ids: Sequence[int]) -> list[Task]:
    """Delete a run of `task_ids` from the backlog, and give those tasks in order."""
    if not ids:
        return []
    # Adding 0 keeps SQLite on the ids.
    run = (backlog.c.project_id + 0 == project, backlog.c.id.between(ids[0], ids[-1]))
    query = _TASKS.where(*run)
    tasks = [Task(*row) for row in db.execute(query)]
    db.execute(delete(backlog).where(*run))
    return tasks


def take_entries(db: Database, project: int, document: str) -> list[Correction]:
    """The same for the log entries that a committed change has yet to give one document."""
    values = {"project": project, "id": document}
    entries = [Task(*row).entry() for row in db.execute(_DUE_ENTRIES, values)]
    if entries:
        db.execute(delete(backlog).where(*_DUE), values)
    return entries
