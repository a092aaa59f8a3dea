"""Queries on the sketches of documents' wording, by which near-duplicates are known."""

from collections.abc import Iterable, Iterator

from sqlalchemy import select

from laff_core.store.paging import batches
from laff_core.store.tables import documents, published
from laff_core.store.workspace import Database

_SKETCHES = select(documents.c.key, documents.c.near_duplicate_key)


def with_sketches(db: Database, project: int, near_duplicate_keys: Iterable[bytes]) -> list[int]:
    """The keys of the documents that have one of these sketches, trashed or not, oldest first."""
    table = documents.c
    query = select(table.key).where(table.project_id == project, published(project))
    return sorted(
        key
        for batch in batches(set(near_duplicate_keys))
        for key in db.scalars(query.where(table.near_duplicate_key.in_(batch)))
    )


def digests(db: Database, project: int, trash: bool = True) -> Iterator[tuple[str, bytes]]:
    """Each document's id, with the digest of its title and text."""
    table = documents.c
    query = select(table.id, table.digest).where(table.project_id == project, published(project))
    query = query if trash else query.where(table.trashed_at.is_(None))
    return ((row[0], row[1]) for row in db.execute(query.execution_options(yield_per=2000)))


def of_split(db: Database, project: int, split: str) -> dict[int, bytes]:
    """The sketches of one split, by document key."""
    table = documents.c
    query = _SKETCHES.where(table.project_id == project, published(project))
    rows = db.execute(query.where(table.trashed_at.is_(None), table.split == split))
    return {row[0]: row[1] for row in rows}


def of_documents(db: Database, keys: Iterable[int]) -> dict[int, bytes]:
    found = (db.execute(_SKETCHES.where(documents.c.key.in_(batch))) for batch in batches(keys))
    return {row[0]: row[1] for rows in found for row in rows}
