"""Queries that stream all of a project's documents, holding only a few at a time."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from typing import Any, NamedTuple

from sqlalchemy import select

from laff_core.store.documents import Header
from laff_core.store.tables import documents, published
from laff_core.store.workspace import Database


class SplitRow(NamedTuple):
    """The columns that decide which part of a training a document goes to."""

    key: int
    family: int
    imported_complete: bool
    corrected: bool


def headers(
    db: Database, project: int, splits: Sequence[str] = ()
) -> Generator[Header, None, None]:
    """The documents outside the trash, or those of some splits, oldest first."""
    with closing(_live(db, project, Header._fields, splits)) as rows:
        yield from map(Header._make, rows)


def split_rows(db: Database, project: int, split: str) -> Iterator[SplitRow]:
    """The documents of one split, with no list of labels to decode."""
    return map(SplitRow._make, _live(db, project, SplitRow._fields, [split]))


def _live(
    db: Database, project: int, names: Sequence[str], splits: Sequence[str]
) -> Generator[Any, None, None]:
    table = documents.c
    query = select(*(table[name] for name in names)).order_by(table.key)
    query = query.where(table.project_id == project, published(project), table.trashed_at.is_(None))
    if splits:
        query = query.where(table.split.in_(splits))
    with db.execute(query, execution_options={"yield_per": 2_000}) as rows:
        yield from rows
