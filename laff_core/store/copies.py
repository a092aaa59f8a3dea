"""Finding documents by their wording, for text that arrives without an id."""

from collections.abc import Iterable

from sqlalchemy import select

from laff_core.store.paging import batches
from laff_core.store.tables import documents, published
from laff_core.store.workspace import Database


def with_sketches(db: Database, project: int, near_duplicate_keys: Iterable[bytes]) -> list[int]:
    """The keys of the documents that have one of these sketches, trashed or not, oldest first."""
    table = documents.c
    query = select(table.key).where(table.project_id == project, published(project))
    return sorted(
        key
        for batch in batches(set(near_duplicate_keys))
        for key in db.scalars(query.where(table.near_duplicate_key.in_(batch)))
    )


def sketches(db: Database, project: int, split: str) -> list[bytes]:
    """The near-duplicate keys of one split."""
    table = documents.c
    query = select(table.near_duplicate_key).where(table.project_id == project, published(project))
    return list(db.scalars(query.where(table.trashed_at.is_(None), table.split == split)))
