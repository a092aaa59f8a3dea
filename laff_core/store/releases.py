"""Queries on releases, and on the documents that went out in them without review.

A released document stays in the split `inbox`, so nothing trains on it or is scored against it.
"""

from dataclasses import dataclass, fields
from datetime import datetime

from sqlalchemy import select

from laff_core.store.tables import documents, releases
from laff_core.store.workspace import Database

_document = documents.c
_IN_INBOX = _document.split == "inbox"
# Conditions on `documents`. One that is drawn for the audit is both released and waiting.
RELEASED = _IN_INBOX & _document.machine_labels.is_not(None)
AWAITS_AUDIT = RELEASED & _document.audited_labels.is_not(None)
WAITING = _IN_INBOX & (_document.machine_labels.is_(None) | _document.audited_labels.is_not(None))


@dataclass(frozen=True, slots=True)
class StoredRelease:
    """A row of the `releases` table: who promised what, and by which rule."""

    number: int
    user: str
    created_at: datetime
    model: int
    precision: float
    recall: float | None
    least_quality: float
    least_score: float
    calibration_size: int
    documents: int


def by_number(db: Database, project: int) -> dict[int, StoredRelease]:
    """A project's releases, newest first."""
    query = select(*(releases.c[x.name] for x in fields(StoredRelease)))
    query = query.where(releases.c.project_id == project).order_by(releases.c.number.desc())
    return {row.number: StoredRelease(*row) for row in db.execute(query)}
