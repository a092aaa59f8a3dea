"""Blind documents: those that are shown without the model's suggestions.

They await their audit, or the second of two people who index them.
"""

from collections.abc import Iterable

from sqlalchemy import select

from laff_core.store.paging import batches
from laff_core.store.releases import AWAITS_AUDIT
from laff_core.store.tables import documents
from laff_core.store.workspace import Database

# The condition on `documents`. It is never null, so it can be negated.
BLIND = AWAITS_AUDIT | documents.c.double_indexing.is_not_distinct_from("waiting")


def ids(db: Database, project: int) -> set[str]:
    """Those of a project's blind documents."""
    return set(db.scalars(select(documents.c.id).where(documents.c.project_id == project, BLIND)))


def among(db: Database, keys: Iterable[int]) -> set[int]:
    """Those of these documents that are blind."""
    query = select(documents.c.key).where(BLIND)
    return {
        x for batch in batches(keys) for x in db.scalars(query.where(documents.c.key.in_(batch)))
    }
