"""Queries that tell an index or a queue what has changed since it was built."""

from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import func, select

from laff_core.store.tables import bulk_changes, corrections, documents, published
from laff_core.store.workspace import Database

_document = documents.c


def newest_content(db: Database, project: int) -> int:
    """A high-water mark of content keys: whatever is added or amended from now on lies above."""
    newest = db.scalar(select(func.max(_document.content_key))) or 0
    # An import that is under way has stored its text already, perhaps before others' text.
    change = bulk_changes.c
    under_way = (change.project_id == project, change.stage != "over")
    floor = db.scalar(select(func.min(change.text_floor)).where(*under_way))
    return newest if floor is None else min(newest, floor)


def newer_than(db: Database, project: int, content: int, splits: Sequence[str] = ()) -> list[str]:
    """The documents added or amended since `newest_content` gave that number, oldest first."""
    # Adding 0 keeps SQLite on the index of content keys, so the cost is that of the answer.
    query = select(_document.id).where(
        _document.content_key > content,
        _document.project_id + 0 == project,
        published(project, _document.key + 0),
        _document.trashed_at.is_(None),
    )
    if splits:
        query = query.where(_document.split.in_(splits))
    return list(db.scalars(query.order_by(_document.content_key)))


def sample(db: Database, project: int, splits: Sequence[str], count: int) -> list[tuple[str, int]]:
    """The id and content key of some documents. They go by a hash, so the choice seldom changes."""
    query = select(_document.id, _document.content_key).where(
        _document.project_id == project,
        _document.split.in_(splits),
        _document.trashed_at.is_(None),
        published(project),
    )
    query = query.order_by(_document.digest, _document.key).limit(count)
    return [(id, content) for id, content in db.execute(query)]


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


class SentenceCorrections(NamedTuple):
    """A document with corrected segments: its last log entry, and how many are on segments."""

    key: int
    id: str
    split: str
    trashed: bool
    content_key: int
    entry: int
    entries: int


def sentence_corrections(db: Database, project: int) -> list[SentenceCorrections]:
    """Of every split, the most recently edited first."""
    log = corrections.c
    entry, entries = func.max(log.id).label("entry"), func.count(log.field).label("entries")
    last = select(log.document_key, entry, entries).group_by(log.document_key).subquery()
    trashed = _document.trashed_at.is_not(None)
    query = (
        select(_document.key, _document.id, _document.split, trashed, _document.content_key)
        .add_columns(last.c.entry, last.c.entries)
        .join_from(last, documents, last.c.document_key == _document.key)
        .where(_document.project_id + 0 == project, last.c.entries > 0)
    )
    return [SentenceCorrections(*row) for row in db.execute(query.order_by(last.c.entry.desc()))]


def trashed(db: Database, project: int) -> list[str]:
    query = select(_document.id).where(
        _document.project_id == project, _document.trashed_at.is_not(None), published(project)
    )
    return list(db.scalars(query))


def corrected_ids(db: Database, project: int) -> set[str]:
    """The documents that the log mentions, in any split."""
    mentioned = _document.key.in_(select(corrections.c.document_key))
    return set(
        db.scalars(select(_document.id).where(mentioned, _document.project_id + 0 == project))
    )
