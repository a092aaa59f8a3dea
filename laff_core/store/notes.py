"""Queries on notes: flags on documents, and proposed terms."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import insert, select, update

from laff_core.store.tables import documents, notes, now
from laff_core.store.workspace import Database

_note = notes.c


@dataclass(frozen=True, slots=True)
class Note:
    """A flag on a document or, with a `term`, a proposal. No `recipient` means anyone."""

    id: int
    document: str | None
    term: str | None
    text: str
    user: str
    recipient: str | None
    created_at: datetime


def add(
    db: Database,
    project: int,
    document_key: int | None,
    term: str | None,
    text: str,
    user: str,
    recipient: str | None,
) -> None:
    said = {"term": term, "text": text, "user": user, "recipient": recipient}
    db.execute(insert(notes).values(project_id=project, document_key=document_key, **said))


def open_ones(db: Database, project: int, reader: str, document: str | None = None) -> list[Note]:
    """The open notes outside the trash, oldest first.

    Others' notes on a document are kept from a `reader` who has yet to index it blind.
    """
    row = documents.c
    query = select(
        _note.id, row.id, _note.term, _note.text, _note.user, _note.recipient, _note.created_at,
        row.double_indexing, row.assignee, row.second_assignee, row.finished_by,
    )  # fmt: skip
    query = query.select_from(notes.outerjoin(documents)).order_by(_note.id)
    query = query.where(_note.project_id == project, _note.closed_at.is_(None))
    query = query.where(row.trashed_at.is_(None), *([row.id == document] if document else []))
    found = []
    for *columns, stage, first, second, finished in db.execute(query):
        note = Note(*columns)
        is_blind = stage == "waiting" and reader in (first, second) and reader != finished
        if note.user == reader or not is_blind:
            found.append(note)
    return found


def close(db: Database, ids: Sequence[int]) -> None:
    db.execute(update(notes).where(_note.id.in_(ids)).values(closed_at=now()))
