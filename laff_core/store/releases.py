"""Queries on releases, and on the documents that went out in them without review.

A released document stays in the split `inbox`, so nothing trains on it or is scored against it.
"""

from dataclasses import asdict, dataclass, fields
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import ColumnElement, case, func, insert, select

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


def add(db: Database, project: int, release: StoredRelease) -> None:
    db.execute(insert(releases).values(project_id=project, **asdict(release)))


class Standing(NamedTuple):
    """How many of a release's documents are still out, and how many of those await their audit."""

    out: int = 0
    to_audit: int = 0


def standing(db: Database, project: int) -> dict[int, Standing]:
    query = select(_document.release, func.count(), func.count(case((AWAITS_AUDIT, 1))))
    query = query.where(*_released_in(project), RELEASED, _document.trashed_at.is_(None))
    rows = db.execute(query.group_by(_document.release))
    return {number: Standing(*counts) for number, *counts in rows}


def keys_in(db: Database, project: int, number: int) -> list[int]:
    """The documents that were last released in this one, and have not been taken back."""
    own = (_document.release == number, _document.machine_labels.is_not(None))
    return list(db.scalars(select(_document.key).where(*_released_in(project), *own)))


def count_unaudited(db: Database, project: int, numbers: list[int]) -> int:
    """How many documents of these releases were neither drawn for the audit nor taken back."""
    own = _document.release.in_(numbers), _document.machine_labels.is_not(None)
    query = select(func.count()).where(*_released_in(project), *own)
    return db.scalar(query.where(_document.audited_labels.is_(None))) or 0


class Audited(NamedTuple):
    """A document of the audit that a person has confirmed."""

    release: int
    released: list[str]
    confirmed: list[str]


def audited(db: Database, project: int) -> list[Audited]:
    """Those of the newest release first."""
    query = select(_document.release, _document.audited_labels, _document.labels).where(
        *_released_in(project),
        _document.audited_labels.is_not(None),
        _document.confirmed_at.is_not(None),
    )
    return [Audited(*row) for row in db.execute(query.order_by(_document.release.desc()))]


def _released_in(project: int) -> tuple[ColumnElement[bool], ...]:
    return _document.project_id == project, _document.release > 0
