"""Queries that tell an index or a queue what has changed since it was built."""

from collections.abc import Sequence

from sqlalchemy import func, select

from laff_core.store.tables import corrections, documents
from laff_core.store.workspace import Database

_document = documents.c


def newest_content(db: Database) -> int:
    """A number that rises whenever a document is added or its text is amended."""
    return db.scalar(select(func.max(_document.content_key))) or 0


def newer_than(db: Database, project: int, content: int, splits: Sequence[str] = ()) -> list[str]:
    """The documents added or amended since `newest_content` gave that number, oldest first."""
    # Adding 0 keeps SQLite on the index of content keys, so the cost is that of the answer.
    query = select(_document.id).where(
        _document.content_key > content,
        _document.project_id + 0 == project,
        _document.trashed_at.is_(None),
    )
    if splits:
        query = query.where(_document.split.in_(splits))
    return list(db.scalars(query.order_by(_document.content_key)))


def corrected_versions(
    db: Database, project: int, splits: Sequence[str]
) -> dict[int, tuple[int, int]]:
    """For the key of each corrected document, its last log entry and its content key."""
    last = (
        select(corrections.c.document_key, func.max(corrections.c.id).label("entry"))
        .group_by(corrections.c.document_key)
        .subquery()
    )
    query = (
        select(_document.key, last.c.entry, _document.content_key)
        .join_from(last, documents, last.c.document_key == _document.key)
        .where(_document.project_id + 0 == project, _document.trashed_at.is_(None))
        .where(_document.split.in_(splits))
    )
    return {key: (entry, content) for key, entry, content in db.execute(query).all()}


def trashed(db: Database, project: int) -> list[str]:
    query = select(_document.id).where(
        _document.project_id == project, _document.trashed_at.is_not(None)
    )
    return list(db.scalars(query))


def corrected_ids(db: Database, project: int) -> set[str]:
    """The documents that the log mentions, in any split."""
    mentioned = _document.key.in_(select(corrections.c.document_key))
    return set(
        db.scalars(select(_document.id).where(mentioned, _document.project_id + 0 == project))
    )
