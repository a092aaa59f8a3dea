"""Which finished documents have been exported as they now are, and in which batch."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import ColumnElement, delete, exists, func, insert, select

from laff_core.store.paging import batches
from laff_core.store.releases import AWAITS_AUDIT, RELEASED
from laff_core.store.tables import documents, exported_documents
from laff_core.store.workspace import Database

_row, _document = exported_documents.c, documents.c
# A condition on `documents`. One that is being audited waits for its outcome.
UNEXPORTED = (_document.confirmed_at.is_not(None) | (RELEASED & ~AWAITS_AUDIT)) & ~exists().where(
    _row.document_key == _document.key,
    _row.confirmed_at.is_not_distinct_from(_document.confirmed_at),
    _row.release.is_not_distinct_from(_document.release),
)


class Version(NamedTuple):
    """A document, and the confirmation or release that gave it its labels."""

    document_key: int
    confirmed_at: datetime | None
    release: int | None


def in_last(project: int) -> ColumnElement[bool]:
    """The condition on `documents` of having been in the last batch."""
    earlier = exported_documents.alias().c
    last = select(func.max(earlier.batch)).where(earlier.project_id == project).scalar_subquery()
    keys = select(_row.document_key).where(_row.project_id == project, _row.batch == last)
    return _document.key.in_(keys)


def versions(db: Database, keys: Iterable[int]) -> list[Version]:
    query = select(_document.key, _document.confirmed_at, _document.release)
    found = (db.execute(query.where(_document.key.in_(batch))) for batch in batches(keys))
    return [Version(*row) for rows in found for row in rows]


def add(db: Database, project: int, exported: Sequence[Version]) -> None:
    """Record a batch. A document that has been purged since is left out."""
    last = db.scalar(select(func.max(_row.batch)).where(_row.project_id == project)) or 0
    for some in batches(exported):
        keys = {x.document_key for x in versions(db, (x.document_key for x in some))}
        db.execute(delete(exported_documents).where(_row.document_key.in_(keys)))
        if rows := [x._asdict() for x in some if x.document_key in keys]:
            db.execute(insert(exported_documents).values(project_id=project, batch=last + 1), rows)
