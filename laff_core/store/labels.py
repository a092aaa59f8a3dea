"""Queries on a project's vocabulary."""

from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import delete, func, insert, select

from laff_core.store.paging import batches
from laff_core.store.tables import document_labels, labels
from laff_core.store.workspace import Database


class StoredLabel(NamedTuple):
    """A row of the `labels` table."""

    id: str
    position: int
    name: str
    parents: list[str]
    synonyms: list[str]
    origin: str
    since: int
    renamed: bool = False
    withdrawn: int = 0
    successor: str | None = None
    notation: str = ""
    deprecated: bool = False


def load(db: Database, project: int) -> dict[str, StoredLabel]:
    query = select(*(labels.c[name] for name in StoredLabel._fields))
    query = query.where(labels.c.project_id == project).order_by(labels.c.position)
    return {row[0]: StoredLabel(*row) for row in db.execute(query).all()}


def save(db: Database, project: int, rows: Sequence[StoredLabel]) -> None:
    """Add labels, or replace those with the same ids."""
    for batch in batches(rows):
        ids = [row.id for row in batch]
        db.execute(delete(labels).where(labels.c.project_id == project, labels.c.id.in_(ids)))
        db.execute(insert(labels), [{"project_id": project, **row._asdict()} for row in batch])


def counts(db: Database, project: int, split: str | None) -> dict[str, int]:
    """How many documents now have each label, in one split or in all."""
    table = document_labels.c
    wanted = table.split == split if split else table.split != "trash"
    query = select(table.label, func.count()).where(table.project_id == project, wanted)
    return {row[0]: row[1] for row in db.execute(query.group_by(table.label)).all()}
