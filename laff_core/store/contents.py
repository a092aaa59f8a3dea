"""Queries on documents' text, which is written ahead of the documents themselves."""

from collections.abc import Iterable, Sequence
from datetime import timedelta

from sqlalchemy import delete, exists, insert, literal, select

from laff_core.store.paging import batches
from laff_core.store.tables import contents, documents, now
from laff_core.store.workspace import Database

# No import runs for this long, so unowned text that is older was left by a killed one.
ABANDONED_AFTER = timedelta(days=1)

_UNOWNED = ~exists().where(documents.c.content_key == contents.c.key)


def add(db: Database, project: int, rows: Sequence[tuple[str, str, bytes]]) -> list[int]:
    """Store each title, text and packed spans, and give their keys in order."""
    values = [
        {"project_id": project, "title": title, "text": text, "spans": spans}
        for title, text, spans in rows
    ]
    # Keys rise in the order of insertion, whatever order they are returned in.
    return sorted(db.scalars(insert(contents).returning(contents.c.key), values)) if rows else []


def copy(db: Database, key: int, spans: bytes) -> int:
    """The same text with other spans. It keeps its age, so it does not count as amended."""
    kept = ("project_id", "created_at", "title", "text")
    source = select(*(contents.c[name] for name in kept), literal(spans))
    statement = insert(contents).from_select([*kept, "spans"], source.where(contents.c.key == key))
    return db.execute(statement.returning(contents.c.key)).scalar_one()


def discard(db: Database, keys: Iterable[int]) -> None:
    """Delete those of these rows that no document owns."""
    for batch in batches(keys):
        db.execute(delete(contents).where(contents.c.key.in_(batch), _UNOWNED))


def discard_abandoned(db: Database, project: int) -> None:
    old = contents.c.created_at < now() - ABANDONED_AFTER
    db.execute(delete(contents).where(contents.c.project_id == project, old, _UNOWNED))
