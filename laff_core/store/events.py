"""The audit log: who changed what in a project, and when. Corrections have a log of their own.

A service records an event in the transaction that makes the change, so both are stored or neither:

    with store.write() as db:
        ...
        store.record_event(db, "trash", "Moved 2 documents to the trash.", documents=["a", "b"])

- The store supplies the name and the time. In a job, the name is that of whoever submitted it.
- The message is one plain sentence in the past tense, without its subject. It is kept for good, so
  it never quotes a document's text or title, which a purge must be able to remove.
- `documents` and `labels` are the ids that History's filters find the event by, and `model` is a
  model's number. Leave out the documents of a whole corpus.
- What changes nothing is no event.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from datetime import datetime
from typing import Literal, get_args

from sqlalchemy import func, insert, select

from laff_core.store import log, paging
from laff_core.store.paging import Page, batches
from laff_core.store.tables import corrections, events, now
from laff_core.store.workspace import Database

# These are stored, so none may be renamed.
Kind = Literal[
    "project",  # It was created.
    "settings",  # Its language, segmenter, strategy, dial or URI prefix changed.
    "import",  # Documents, a vocabulary or corrections came in.
    "export",  # A batch of finished documents went out.
    "vocabulary",  # A label was added, edited, retired, restored or merged.
    "documents",  # Documents changed in some other way, such as being segmented again.
    "assign",  # Documents were shared out among people.
    "release",  # Documents were released without review, or taken back.
    "note",  # A document was flagged or a term proposed, or that was dealt with.
    "trash",
    "restore",
    "purge",
    "model",  # A model was trained, imported, made active, pinned or removed.
]
KINDS: tuple[Kind, ...] = get_args(Kind)


@dataclass(frozen=True, slots=True)
class Event:
    """One change to a project, other than a correction."""

    id: int
    kind: Kind
    message: str
    user: str
    created_at: datetime
    documents: list[str]
    labels: list[str]
    model: int | None


_EVENTS = select(*(events.c[field.name] for field in fields(Event)))


def append(
    db: Database,
    project: int,
    user: str,
    kind: Kind,
    message: str,
    documents: Iterable[str],
    labels: Iterable[str],
    model: int | None,
) -> None:
    # A purge may have taken the newest corrections, and events must keep their order.
    newest = select(events.c.last_correction).order_by(events.c.id.desc()).limit(1)
    last = max(db.scalar(select(func.max(corrections.c.id))) or 0, db.scalar(newest) or 0)
    ids = {"documents": list(dict.fromkeys(documents)), "labels": list(dict.fromkeys(labels))}
    what = {"kind": kind, "message": message, "model": model, **ids}
    when = {"created_at": now(), "last_correction": last}
    db.execute(insert(events).values(project_id=project, user=user, **what, **when))


def everything(db: Database, project: int) -> list[Event]:
    """A project's events, oldest first."""
    query = _EVENTS.where(events.c.project_id == project).order_by(events.c.id)
    return [Event(*row) for row in db.execute(query)]


def newest_places(
    db: Database,
    project: int,
    document: str | None,
    user: str | None,
    kind: str | None,
    labels: Sequence[str],
    limit: int,
) -> Page[tuple[int, int]]:
    """For each event that matches, newest first: the last correction before it, and its own id."""
    query = select(events.c.last_correction, events.c.id).where(events.c.project_id == project)
    for column, value in ((events.c.user, user), (events.c.kind, kind)):
        if value is not None:
            query = query.where(column == value)
    if document is not None:
        query = query.where(log.lists_any(events.c.documents, [document]))
    if labels:
        query = query.where(log.lists_any(events.c.labels, labels))
    total = db.scalar(select(func.count()).select_from(query.subquery()))
    rows = db.execute(query.order_by(events.c.id.desc()).limit(paging.offset(limit)))
    return Page([(last, id) for last, id in rows], total or 0)


def by_id(db: Database, ids: Iterable[int]) -> dict[int, Event]:
    queries = (_EVENTS.where(events.c.id.in_(batch)) for batch in batches(ids))
    return {row.id: Event(*row) for query in queries for row in db.execute(query)}


def users(db: Database, project: int) -> list[str]:
    return list(db.scalars(select(events.c.user).where(events.c.project_id == project).distinct()))
