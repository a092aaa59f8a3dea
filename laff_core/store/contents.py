"""Queries on documents' text, which is written ahead of the documents themselves."""

from array import array
from collections.abc import Iterable, Sequence

from sqlalchemy import delete, exists, func, insert, literal, select, update

from laff_core.store import search_index
from laff_core.store.paging import batches
from laff_core.store.tables import contents, documents, now
from laff_core.store.workspace import Database

_UNOWNED = ~exists().where(documents.c.content_key == contents.c.key)


def add(
    db: Database, project: int, bulk_change: int, rows: Sequence[tuple[str, str, bytes]]
) -> list[int]:
    """Store each title, text and packed spans, and give their keys in order."""
    shared = {"project_id": project, "bulk_change": bulk_change}
    values = [
        {**shared, "title": title, "text": text, "spans": spans} for title, text, spans in rows
    ]
    # Keys rise in the order of insertion, whatever order they are returned in.
    keys = sorted(db.scalars(insert(contents).returning(contents.c.key), values)) if rows else []
    search_index.add(db, [(key, row[0], row[1]) for key, row in zip(keys, rows, strict=True)])
    return keys


def copy(db: Database, key: int, spans: bytes) -> int:
    """The same text with other spans. It keeps its age, so it does not count as amended."""
    kept = ("project_id", "created_at", "title", "text")
    source = select(*(contents.c[name] for name in kept), literal(spans))
    statement = insert(contents).from_select([*kept, "spans"], source.where(contents.c.key == key))
    new_key = db.execute(statement.returning(contents.c.key)).scalar_one()
    search_index.copy(db, key, new_key)
    return new_key


def date_now(db: Database, keys: Iterable[int]) -> None:
    """Stamp amended texts with the present time, since people saw the old ones until now."""
    for batch in batches(keys):
        db.execute(update(contents).where(contents.c.key.in_(batch)).values(created_at=now()))


def unowned(db: Database, project: int, bulk_change: int) -> Sequence[int]:
    """The keys of the text that a bulk change stored, and that no document owns."""
    stored = (contents.c.project_id == project, contents.c.bulk_change == bulk_change)
    return array("q", db.scalars(select(contents.c.key).where(*stored, _UNOWNED)))


def discard(db: Database, keys: Iterable[int]) -> None:
    """Delete those of these rows that no document owns."""
    for batch in batches(keys):
        db.execute(delete(contents).where(contents.c.key.in_(batch), _UNOWNED))


def count(db: Database, project: int) -> int:
    return db.scalar(select(func.count()).where(contents.c.project_id == project)) or 0


def untrashed(db: Database, project: int) -> list[int]:
    """The keys of all texts outside the trash, staged ones included, oldest first."""
    query = select(contents.c.key).outerjoin(documents, documents.c.content_key == contents.c.key)
    query = query.where(contents.c.project_id == project, documents.c.trashed_at.is_(None))
    return sorted(db.scalars(query))


def load(db: Database, keys: Iterable[int]) -> list[tuple[str, str]]:
    """The titles and texts, oldest first."""
    query = select(contents.c.title, contents.c.text).where(contents.c.key.in_(keys))
    return [(title, text) for title, text in db.execute(query.order_by(contents.c.key))]
