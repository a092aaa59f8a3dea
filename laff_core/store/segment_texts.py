"""Queries on a project's text for the segmenter that learns from it, staged text included."""

from collections.abc import Iterable

from sqlalchemy import func, select

from laff_core.store.tables import contents, documents
from laff_core.store.workspace import Database


def count(db: Database, project: int) -> int:
    return db.scalar(select(func.count()).where(contents.c.project_id == project)) or 0


def keys(db: Database, project: int) -> list[int]:
    """The keys of all texts outside the trash, oldest first."""
    query = select(contents.c.key).outerjoin(documents, documents.c.content_key == contents.c.key)
    query = query.where(contents.c.project_id == project, documents.c.trashed_at.is_(None))
    return sorted(db.scalars(query))


def load(db: Database, batch: Iterable[int]) -> list[tuple[int, str, str, bytes]]:
    """Each key with its title, text and packed spans, oldest first."""
    query = select(contents.c.key, contents.c.title, contents.c.text, contents.c.spans)
    rows = db.execute(query.where(contents.c.key.in_(batch)).order_by(contents.c.key))
    return [(key, title, text, spans) for key, title, text, spans in rows]
