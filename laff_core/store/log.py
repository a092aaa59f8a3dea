"""Queries on the correction log, which only ever grows."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

from sqlalchemy import (
    ColumnElement,
    Select,
    Text,
    bindparam,
    cast,
    exists,
    func,
    insert,
    or_,
    select,
)

from laff_core.corpus.records import Span
from laff_core.store import paging
from laff_core.store.column_types import Int64
from laff_core.store.log_entries import REVERSALS, Correction
from laff_core.store.paging import Page, batches
from laff_core.store.tables import corrections, documents, idle_deliveries
from laff_core.store.workspace import Database

_log = corrections.c


# Statements that run on every key press are built once: building takes longer than running.
_PROJECT = bindparam("project", type_=Int64)
_SINCE = bindparam("since", type_=Int64)


def _is_undone(entry: Any, by: ColumnElement[int] | None = None) -> ColumnElement[bool]:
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
_IN_PROJECT = _log.project_id == _PROJECT
_BY_KEYS = _ENTRIES.where(_IN_PROJECT, _log.key.in_(bindparam("keys", expanding=True)))
_IS_EDIT = _log.action.not_in(REVERSALS)


def _visible_to(reader: str) -> ColumnElement[bool]:
    """Until two people have finished a document, each sees only their own entries on it."""
    waiting = documents.alias().c
    is_open = exists().where(waiting.key == _log.document_key, waiting.double_indexing == "waiting")
    return or_(~_log.blind, _log.user == reader, ~is_open)


def _entry(row: Sequence[Any]) -> Correction:
    (id, _, _, key, group, action, field, start, end, at, labels, target) = row[:12]
    (user, model, revision, created_at, quote, suggested, seconds, blind) = row[12:20]
    document, undone = row[-2:]
    span = Span(field, start, end) if field else None
    return Correction(
        key, group, document, action, span, quote, tuple(labels), at, target, user, model,
        created_at, revision, id, bool(undone), suggested, seconds, blind,
    )  # fmt: skip


def append(
    db: Database, project: int, entries: Sequence[Correction], keys: Mapping[str, int]
) -> list[Correction]:
    """Store entries, and give them back with their ids. `keys` has their documents' keys."""
    plain = (
        "key", "group", "action", "quote", "labels", "at", "target", "user", "model",
        "suggested", "seconds", "blind",
    )  # fmt: skip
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


def group_size(db: Database, project: int, group: str) -> int:
    query = select(func.count()).where(_log.project_id == project, _log.group == group)
    return db.scalar(query) or 0


def by_key(db: Database, project: int, keys: Iterable[str]) -> dict[str, Correction]:
    found = {}
    for batch in batches(keys):
        rows = db.execute(_BY_KEYS, {"project": project, "keys": batch})
        found.update({row.key: _entry(row) for row in rows})
    return found


def everything(
    db: Database, project: int, reader: str, split: str | None = None
) -> Iterator[Correction]:
    """The log as `reader` may see it, oldest first, without the entries on trashed documents."""
    query = _ENTRIES.where(_log.project_id == project, documents.c.trashed_at.is_(None))
    query = query.where(_visible_to(reader))
    if split:
        query = query.where(documents.c.split == split)
    return map(_entry, db.execute(query.order_by(_log.id)))


def confirmations(db: Database, project: int) -> Iterator[tuple[Correction, bool]]:
    """Each confirmation of a whole document, oldest first, and whether it began from no list.

    It did not if the document came with one, or if two people had made theirs already.
    """
    row = documents.c
    afresh = ~row.imported_complete & (_log.blind | row.double_indexing.is_(None))
    query = select(afresh, *_ENTRIES.selected_columns).join_from(corrections, documents)
    query = query.where(_log.project_id == project, _log.field.is_(None))
    query = query.where(_log.action.in_(("confirm", "noise"))).order_by(_log.id)
    return ((_entry(found[1:]), bool(found[0])) for found in db.execute(query))


def group_to_step(
    db: Database, project: int, action: str, user: str, document_key: int | None
) -> str | None:
    """The group that this user's next undo or redo acts on, on one document or on any."""
    values = {"project": project, "user": user, "document": document_key}
    return db.scalar(_stepping(action, document_key is not None), values)


@cache
def _stepping(action: str, on_document: bool) -> Select[str]:
    """Undo takes the last edit that stands. Redo takes the last undone, unless an edit followed."""
    theirs = [_log.user == bindparam("user")]
    theirs += [_log.document_key == bindparam("document") if on_document else _IN_PROJECT]
    if action == "undo":
        query = select(_log.group).where(*theirs, _IS_EDIT, ~_is_undone(_log))
    else:
        edits = select(_log.id).where(*theirs, _IS_EDIT).correlate(None)
        last_edit = func.coalesce(edits.order_by(_log.id.desc()).limit(1).scalar_subquery(), 0)
        target = corrections.alias()
        link = (target.c.project_id == _log.project_id) & (target.c.key == _log.target)
        query = select(target.c.group).join_from(corrections, target, link)
        query = query.where(*theirs, _log.action == "undo", _log.id > last_edit)
        query = query.where(_is_undone(target.c))
    return query.order_by(_log.id.desc()).limit(1)


def last_id(db: Database, project: int) -> int:
    return db.scalar(select(func.max(_log.id)).where(_log.project_id == project)) or 0


def count_since(db: Database, project: int, since: int) -> int:
    """How many edits that may train have been made, or unmade, after entry `since`."""
    return db.scalar(_counting(), {"project": project, "since": since}) or 0


@cache
def _counting() -> Select[int]:
    """Each `+ 0` keeps SQLite off an index, so that it reads only the entries after `since`."""
    counted = (
        select(func.count())
        .join_from(corrections, documents)
        .where(documents.c.split.in_(("train", "inbox")), documents.c.trashed_at.is_(None))
        .where(_IS_EDIT, ~_log.blind | (documents.c.split == "train"))
    )
    made = counted.where(_log.id > _SINCE, _log.project_id + 0 == _PROJECT)
    # Few edits are ever undone, so only those are asked whether they are.
    newer = corrections.alias().c
    reversals = (newer.project_id == _PROJECT, newer.target.is_not(None), newer.id + 0 > _SINCE)
    reversed_ = counted.where(_IN_PROJECT, _log.key.in_(select(newer.target).where(*reversals)))
    taken_back = reversed_.where(_log.id + 0 > _SINCE, _is_undone(_log))
    unmade = reversed_.where(_log.id + 0 <= _SINCE, _is_undone(_log) != _is_undone(_log, by=_SINCE))
    return select(made.scalar_subquery() - taken_back.scalar_subquery() + unmade.scalar_subquery())


def documents_edited_since(db: Database, project: int, since: int) -> list[int]:
    """The keys of the documents edited since an entry, most recently edited first."""
    query = select(_log.document_key).where(_log.project_id == project, _log.id > since)
    return list(db.scalars(query.group_by(_log.document_key).order_by(func.max(_log.id).desc())))


def users(db: Database, project: int) -> list[str]:
    query = select(_log.user).where(_log.project_id == project).distinct().order_by(_log.user)
    return list(db.scalars(query))


def newest_ids(
    db: Database,
    project: int,
    reader: str,
    document: str | None,
    user: str | None,
    action: str | None,
    labels: Sequence[str],
    limit: int,
    offset: int = 0,
) -> Page[int]:
    """The ids of the entries that match and that `reader` may see, newest first.

    Of the `labels`, any one will do.
    """
    query = select(_log.id).where(_log.project_id == project, _visible_to(reader))
    if document is not None:
        query = query.join(documents).where(documents.c.project_id == project)
    for column, value in ((documents.c.id, document), (_log.user, user), (_log.action, action)):
        if value is not None:
            query = query.where(column == value)
    if labels:
        query = query.where(lists_any(_log.labels, labels))
    total = db.scalar(select(func.count()).select_from(query.subquery()))
    query = query.order_by(_log.id.desc()).offset(paging.offset(offset))
    return Page(list(db.scalars(query.limit(paging.offset(limit)))), total or 0)


def by_id(db: Database, ids: Iterable[int]) -> dict[int, Correction]:
    queries = (_ENTRIES.where(_log.id.in_(batch)) for batch in batches(ids))
    return {row.id: _entry(row) for query in queries for row in db.execute(query)}


def lists_any(column: ColumnElement[Any], ids: Iterable[str]) -> ColumnElement[bool]:
    """Whether a JSON list of strings has any of these."""
    listed = cast(column, Text)
    quoted = (json.dumps(id, ensure_ascii=False) for id in ids)
    # Unlike LIKE, this minds letter case on every database.
    return or_(*(func.replace(listed, id, "") != listed for id in quoted))
