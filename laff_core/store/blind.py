"""Blind documents: those that a person is shown without the model's suggestions.

A service switches this on for a document and a person with `add`, and off with `remove`, in its
own transaction. A document that awaits its audit is blind for everyone, and needs no row.
"""

from collections.abc import Iterable

from sqlalchemy import ColumnElement, delete, exists, insert, select

from laff_core.store.paging import batches
from laff_core.store.releases import AWAITS_AUDIT
from laff_core.store.tables import blind_documents, documents
from laff_core.store.workspace import Database

_row = blind_documents.c


def add(db: Database, keys: Iterable[int], user: str) -> None:
    for batch in batches(dict.fromkeys(keys)):
        remove(db, batch, user)
        db.execute(insert(blind_documents).values(user=user), [{"document_key": x} for x in batch])


def remove(db: Database, keys: Iterable[int], user: str | None = None) -> None:
    """Show these documents' suggestions again, to one person or to everyone."""
    whose = [] if user is None else [_row.user == user]
    for batch in batches(keys):
        db.execute(delete(blind_documents).where(_row.document_key.in_(batch), *whose))


def is_blind(user: str | None) -> ColumnElement[bool]:
    """The condition on `documents` of being blind for this person or, with None, for anyone."""
    whose = [] if user is None else [_row.user == user]
    return AWAITS_AUDIT | exists().where(_row.document_key == documents.c.key, *whose)


def among(db: Database, keys: Iterable[int], user: str | None) -> set[int]:
    """Those of these documents that are blind for this person or, with None, for anyone."""
    query = select(documents.c.key).where(is_blind(user))
    return {
        x for batch in batches(keys) for x in db.scalars(query.where(documents.c.key.in_(batch)))
    }
