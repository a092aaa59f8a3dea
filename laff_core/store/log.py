"""Queries on the correction log, which only ever grows."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from sqlalchemy import ColumnElement, Text, bindparam, cast, func, insert, or_, select

from laff_core.corpus.records import Span
from laff_core.store.log_entries import REVERSALS, Correction
from laff_core.store.paging import Page, batches
from laff_core.store.tables import corrections, documents, idle_deliveries
from laff_core.store.workspace import Database

_log = corrections.c


def _is_undone(entry: Any, by: int | None = None) -> ColumnElement[bool]:
    """Whether the last word on an entry is an undo, now or when the log ended at `by`."""
    later = corrections.alias()
    last = select(later.c.action).where(
        later.c.project_id == entry.project_id, later.c.target == entry.key
    )
    if by is not None:
        last = last.where(later.c.id <= by)
    return func.coalesce(last.order_by(later.c.id.desc()).limit(1).scalar_subquery(), "") == "undo"


_ENTRIES = select(
    corrections, documents.c.id.label("document"), _is_undone(_log).label("undone")
).join_from(corrections, documents)
_OF_DOCUMENTS = _ENTRIES.where(_log.document_key.in_(bindparam("keys", expanding=True))).order_by(
    _log.id
)
_DELIVERED = (
    select(_log.key)
    .where(_log.project_id == bindparam("project"), _log.key == bindparam("key"))
    .union_all(
        select(idle_deliveries.c.key).where(
            idle_deliveries.c.project_id == bindparam("project"),
            idle_deliveries.c.key == bindparam("key"),
        )
    )
)
_APPEND = insert(corrections).returning(_log.id)
_IS_EDIT = _log.action.not_in(REVERSALS)


def _entry(row: Sequence[Any]) -> Correction:
    (id, _, _, key, group, action, field, start, end, at, labels, target) = row[:12]
    (user, model, revision, created_at, quote, document, undone) = row[12:]
    span = Span(field, start, end) if field else None
    return Correction(
        key, group, document, action, span, quote, tuple(labels), at, target, user, model,
        created_at, revision, id, bool(undone),
    )  # fmt: skip


def append(
    db: Database, project: int, entries: Sequence[Correction], keys: Mapping[str, int]
) -> list[Correction]:
    """Store entries, and give them back with their ids. `keys` has their documents' keys."""
    plain = ("key", "group", "action", "quote", "labels", "at", "target", "user", "model")
    values = [
        {
            "project_id": project,
            "document_key": keys[entry.document],
            "created_at": entry.created_at,
            "vocabulary_revision": entry.vocabulary_revision,
            **dict(zip(Span._fields, entry.span or (None, None, None), strict=True)),
            **{name: getattr(entry, name) for name in plain},
        }
        for entry in entries
    ]
    ids = sorted(db.scalars(_APPEND, values)) if values else []
    return [replace(entry, id=id) for entry, id in zip(entries, ids, strict=True)]


def was_delivered(db: Database, project: int, key: str) -> bool:
    return db.execute(_DELIVERED, {"project": project, "key": key}).first() is not None


def note_idle_delivery(db: Database, project: int, key: str) -> None:
    db.execute(insert(idle_deliveries).values(project_id=project, key=key))


def of_documents(db: Database, keys: Iterable[int]) -> dict[int, list[Correction]]:
    """Each document's entries, oldest first."""
    found = defaultdict(list)
    for batch in batches(keys):
        for row in db.execute(_OF_DOCUMENTS, {"keys": batch}).all():
            found[row[2]].append(_entry(row))
    return found


def of_group(db: Database, project: int, group: str) -> list[Correction]:
    query = _ENTRIES.where(_log.project_id == project, _log.group == group).order_by(_log.id)
    return [_entry(row) for row in db.execute(query)]


def by_key(db: Database, project: int, keys: Iterable[str]) -> dict[str, Correction]:
    found = {}
    for batch in batches(keys):
        query = _ENTRIES.where(_log.project_id == project, _log.key.in_(batch))
        found.update({row.key: _entry(row) for row in db.execute(query)})
    return found


def everything(db: Database, project: int, split: str | None = None) -> Iterator[Correction]:
    """The log, oldest first, without the entries on trashed documents."""
    query = _ENTRIES.where(_log.project_id == project, documents.c.trashed_at.is_(None))
    if split:
        query = query.where(documents.c.split == split)
    return map(_entry, db.execute(query.order_by(_log.id)))


def group_to_undo(db: Database, project: int, user: str, document_key: int | None) -> str | None:
    """The group of this user's last edit that still stands."""
    query = select(_log.group).where(*_by(project, user, document_key), _IS_EDIT, ~_is_undone(_log))
    return db.scalar(query.order_by(_log.id.desc()).limit(1))


def group_to_redo(db: Database, project: int, user: str, document_key: int | None) -> str | None:
    """The group that this user undid last, unless they have made an edit since."""
    theirs = _by(project, user, document_key)
    last_edit = db.scalar(select(func.max(_log.id)).where(*theirs, _IS_EDIT)) or 0
    target = corrections.alias()
    link = (target.c.project_id == _log.project_id) & (target.c.key == _log.target)
    query = select(target.c.group).join_from(corrections, target, link)
    query = query.where(*theirs, _log.action == "undo", _log.id > last_edit, _is_undone(target.c))
    return db.scalar(query.order_by(_log.id.desc()).limit(1))


def _by(project: int, user: str, document_key: int | None) -> list[ColumnElement[bool]]:
    on_document = [] if document_key is None else [_log.document_key == document_key]
    return [_log.project_id == project, _log.user == user, *on_document]


def last_id(db: Database, project: int) -> int:
    return db.scalar(select(func.max(_log.id)).where(_log.project_id == project)) or 0


def count_since(db: Database, project: int, since: int) -> int:
    """How many edits that may train have been made, or unmade, after entry `since`."""
    counted = (
        select(func.count())
        .join_from(corrections, documents)
        .where(documents.c.split.in_(("train", "inbox")), documents.c.trashed_at.is_(None))
        .where(_IS_EDIT)
    )
    # The test of the project is on `documents`, so that SQLite walks only the log's newer ids.
    made = counted.where(_log.id > since, documents.c.project_id + 0 == project, ~_is_undone(_log))
    newer = corrections.alias()
    reversed_since = select(newer.c.target).where(newer.c.id > since, newer.c.target.is_not(None))
    unmade = counted.where(
        _log.project_id == project,
        _log.key.in_(reversed_since),
        _log.id + 0 <= since,
        _is_undone(_log) != _is_undone(_log, by=since),
    )
    return (db.scalar(made) or 0) + (db.scalar(unmade) or 0)


def documents_edited_since(db: Database, project: int, since: int) -> list[int]:
    """Their keys, most recently edited first."""
    query = select(_log.document_key).where(_log.project_id == project, _log.id > since)
    return list(db.scalars(query.group_by(_log.document_key).order_by(func.max(_log.id).desc())))


def users(db: Database, project: int) -> list[str]:
    query = select(_log.user).where(_log.project_id == project).distinct().order_by(_log.user)
    return list(db.scalars(query))


def page(
    db: Database,
    project: int,
    document: str | None,
    user: str | None,
    action: str | None,
    quoted_labels: Sequence[str],
    offset: int,
    limit: int,
) -> Page[Correction]:
    """Entries, newest first. `quoted_labels` are ids as JSON strings, any of which must occur."""
    conditions = [_log.project_id == project]
    for column, value in ((documents.c.id, document), (_log.user, user), (_log.action, action)):
        if value is not None:
            conditions.append(column == value)
    if quoted_labels:
        listed = cast(_log.labels, Text)
        # Unlike LIKE, this minds letter case on every database.
        conditions.append(or_(*(func.replace(listed, id, "") != listed for id in quoted_labels)))
    total = db.scalar(select(func.count()).join_from(corrections, documents).where(*conditions))
    query = _ENTRIES.where(*conditions).order_by(_log.id.desc()).offset(max(offset, 0)).limit(limit)
    return Page([_entry(row) for row in db.execute(query)], total or 0)
