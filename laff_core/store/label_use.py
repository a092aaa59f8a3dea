"""Queries on how documents use a label."""

from sqlalchemy import func, select

from laff_core.store import paging
from laff_core.store.tables import document_labels, documents, published
from laff_core.store.workspace import Database

_use = document_labels.c


def companions(db: Database, project: int, label: str, limit: int) -> list[tuple[str, int]]:
    """The labels that share most training documents with this one, and how many they share."""
    other = document_labels.alias()
    query = (
        select(other.c.label, func.count())
        .join_from(document_labels, other, other.c.document_key == _use.document_key)
        .where(_use.project_id == project, _use.label == label, _use.split == "train")
        .where(other.c.label != label, published(project, _use.document_key))
        .group_by(other.c.label)
        .order_by(func.count().desc(), other.c.label)
    )
    return [(id, count) for id, count in db.execute(query.limit(paging.offset(limit)))]


def sample(db: Database, project: int, label: str, limit: int) -> list[str]:
    """Some documents that have the label: always the same ones, and no two near-duplicates."""
    query = (
        select(func.min(documents.c.id))
        .join_from(document_labels, documents)
        .where(_use.project_id == project, _use.label == label, _use.split != "trash")
        .where(published(project, _use.document_key))
        .group_by(documents.c.family)
        .order_by(documents.c.family)
    )
    return list(db.scalars(query.limit(paging.offset(limit))))
