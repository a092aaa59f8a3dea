"""Queries that load and change documents. Finding them is in `search`."""

from array import array
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from datetime import datetime
from typing import Any, NamedTuple, get_args

from sqlalchemy import ColumnElement, bindparam, case, delete, func, insert, select, update

from laff_core.corpus.records import Fields, Split
from laff_core.errors import NotFoundError
from laff_core.store import contents as content_queries
from laff_core.store import document_fields, source_records
from laff_core.store.column_types import Int64
from laff_core.store.paging import batches
from laff_core.store.releases import RELEASED, WAITING
from laff_core.store.tables import contents, document_labels, documents, notes, published
from laff_core.store.workspace import Database


class Header(NamedTuple):
    """A row of the `documents` table: all about a document but its text."""

    key: int
    id: str
    content_key: int
    digest: bytes
    family: int
    imported_labels: list[str]
    imported_complete: bool
    imported_split: Split
    vocabulary_revision: int
    split: Split
    labels: list[str]
    corrected: bool
    assignee: str | None
    trashed_at: datetime | None
    date: str | None
    language: str | None
    fields: Fields | None
    release: int | None
    machine_labels: dict[str, float] | None
    audited_labels: list[str] | None
    second_assignee: str | None
    double_indexing: str | None
    finished_by: str | None

    @property
    def waiting(self) -> bool:
        """Whether it is in the inbox and needs a person, being unreleased or to be audited."""
        unreleased = self.machine_labels is None or self.audited_labels is not None
        return self.split == "inbox" and unreleased and not self.trashed_at

    @property
    def blind(self) -> bool:
        """Whether it is to be shown without suggestions. `blind.BLIND` says the same in SQL."""
        drawn = self.machine_labels is not None and self.audited_labels is not None
        return (self.split == "inbox" and drawn) or self.double_indexing == "waiting"


class StoredDocument(NamedTuple):
    """A document's header, text and packed spans."""

    header: Header
    title: str
    text: str
    spans: bytes
    # None while it has the text that it came with.
    amended_at: datetime | None


_HEADERS = select(*(documents.c[name] for name in Header._fields))
# A first text is stored before its document, so one that was stored later is an amendment.
_AMENDED_AT = case((contents.c.created_at > documents.c.created_at, contents.c.created_at))
_WHOLE = _HEADERS.add_columns(
    contents.c.title, contents.c.text, contents.c.spans, _AMENDED_AT
).join_from(documents, contents)
_PROJECT = bindparam("project", type_=Int64)
_IN_PROJECT = (documents.c.project_id == _PROJECT) & published(_PROJECT)
_ONE = _WHOLE.where(_IN_PROJECT, documents.c.id == bindparam("id"))
_BY_KEYS = _WHOLE.where(documents.c.key.in_(bindparam("keys", expanding=True)))
_BY_IDS = _HEADERS.where(_IN_PROJECT, documents.c.id.in_(bindparam("ids", expanding=True)))
_UPDATE = update(documents).where(documents.c.key == bindparam("document"))
_UNLABEL = delete(document_labels).where(document_labels.c.document_key == bindparam("document"))
# Counting five ranges of an index is several times quicker than grouping.
_COUNT = select(func.count()).where(_IN_PROJECT)
_LIVE = _COUNT.where(documents.c.trashed_at.is_(None))
_COUNTS = select(
    *(_LIVE.where(documents.c.split == split).label(split) for split in get_args(Split)),
    _COUNT.where(documents.c.trashed_at.is_not(None)).label("trash"),
)


def _whole(row: Sequence[Any]) -> StoredDocument:
    return StoredDocument(Header(*row[:-4]), *row[-4:])


def missing(id: str) -> NotFoundError:
    return NotFoundError(f"There is no document {id!r} in this project.")


def get(db: Database, project: int, id: str) -> StoredDocument:
    row = db.execute(_ONE, {"project": project, "id": id}).first()
    if row is None:
        raise missing(id)
    return _whole(row)


def load(db: Database, keys: Iterable[int]) -> Iterator[StoredDocument]:
    """Documents with their text, in the order given."""
    for batch in batches(keys):
        found = {row[0]: _whole(row) for row in db.execute(_BY_KEYS, {"keys": batch}).all()}
        yield from (found[key] for key in batch if key in found)


def headers(db: Database, project: int) -> list[Header]:
    """Every document, trashed or not, oldest first."""
    query = _HEADERS.where(_IN_PROJECT).order_by(documents.c.key)
    return [Header(*row) for row in db.execute(query, {"project": project}).all()]


def keys(db: Database, project: int) -> Sequence[int]:
    """The keys of every document, trashed or not, oldest first."""
    query = select(documents.c.key).where(_IN_PROJECT).order_by(documents.c.key)
    return array("q", db.scalars(query, {"project": project}))


def corrected_or_imported_with(db: Database, project: int, labels: Set[str]) -> Sequence[int]:
    """The keys of all documents that may have one of these labels, or may have had it."""
    table = documents.c
    query = select(table.key, table.corrected, table.imported_labels).where(_IN_PROJECT)
    rows = db.execute(query.execution_options(yield_per=2000), {"project": project})
    return array("q", (key for key, edited, ids in rows if edited or not labels.isdisjoint(ids)))


def unpublished(db: Database, project: int) -> Sequence[int]:
    """The keys of the documents that an import has written, and has not committed."""
    # Adding 0 keeps SQLite on the keys, so the cost is that of the answer.
    query = select(documents.c.key).where(documents.c.project_id + 0 == project)
    return array("q", db.scalars(query.where(~published(project))))


def by_id(db: Database, project: int, ids: Iterable[str]) -> dict[str, Header]:
    """Those of these documents that exist."""
    found = {}
    for batch in batches(ids):
        rows = db.execute(_BY_IDS, {"project": project, "ids": batch})
        found.update({row.id: Header(*row) for row in rows})
    return found


def require(db: Database, project: int, ids: Iterable[str]) -> list[Header]:
    """These documents, in order and once each."""
    wanted = dict.fromkeys([ids] if isinstance(ids, str) else ids)
    found = by_id(db, project, wanted)
    for id in wanted:
        if id not in found:
            raise missing(id)
    return [found[id] for id in wanted]


def by_key(db: Database, keys: Iterable[int]) -> list[Header]:
    """Those of these documents that still exist."""
    rows = (db.execute(_HEADERS.where(documents.c.key.in_(batch))) for batch in batches(keys))
    return [Header(*row) for found in rows for row in found]


def titles(db: Database, project: int, ids: Iterable[str]) -> dict[str, str]:
    query = select(documents.c.id, contents.c.title, documents.c.trashed_at)
    query = query.join_from(documents, contents).where(_IN_PROJECT).params(project=project)
    return {
        id: title
        for batch in batches(ids)
        for id, title, trashed_at in db.execute(query.where(documents.c.id.in_(batch)))
        if trashed_at is None
    }


def families(db: Database, project: int) -> Iterator[tuple[bytes, int, Split]]:
    """The near-duplicate key, family and split of each document outside the inbox."""
    table = documents.c
    query = select(table.near_duplicate_key, table.family, table.split)
    query = query.where(_IN_PROJECT, table.split != "inbox").order_by(table.key)
    rows = db.execute(query.execution_options(yield_per=2000), {"project": project})
    return ((key, family, split) for key, family, split in rows)


def add(db: Database, project: int, rows: Sequence[Mapping[str, Any]]) -> list[int]:
    """Insert documents and give their keys.

    They show once the project's `last_document` has reached these. A row may have a
    `source_record` beside its columns.
    """
    if not rows:
        return []
    values = [{"project_id": project, **row} for row in rows]
    sources = [row.pop("source_record", None) for row in values]
    added = sorted(db.scalars(insert(documents).returning(documents.c.key), values))
    indexed = [
        (key, "trash" if row["trashed_at"] else row["split"], row["labels"])
        for key, row in zip(added, rows, strict=True)
    ]
    _label(db, project, indexed)
    fields = {key: row["fields"] for key, row in zip(added, rows, strict=True)}
    document_fields.add(db, project, fields)
    kept = {key: x for key, x in zip(added, sources, strict=True) if x}
    source_records.put(db, project, kept, new=True)
    return added


def change(db: Database, changes: Mapping[int, Mapping[str, Any]]) -> None:
    """Set columns, the same ones for every document. Keys are document keys."""
    if changes:
        db.execute(_UPDATE, [{"document": key, **values} for key, values in changes.items()])


def relabel(db: Database, project: int, rows: Sequence[tuple[int, str, Sequence[str]]]) -> None:
    """Bring the label index in line with each document's key, split and labels."""
    if rows:
        db.execute(_UNLABEL, [{"document": key} for key, _, _ in rows])
        _label(db, project, rows)


def _label(db: Database, project: int, rows: Sequence[tuple[int, str, Sequence[str]]]) -> None:
    values = [(key, label, project, split) for key, split, labels in rows for label in labels]
    if values:
        # Straight to the driver, which is several times quicker. An import has millions of these.
        marks = ", ".join(["?" if db.dialect.paramstyle == "qmark" else "%s"] * 4)
        columns = "document_key, label, project_id, split"
        db.exec_driver_sql(f"INSERT INTO document_labels ({columns}) VALUES ({marks})", values)


def purge(db: Database, headers: Sequence[Header]) -> None:
    """Delete documents with their text, corrections and predictions."""
    remove(db, (header.key for header in headers))
    content_queries.discard(db, (header.content_key for header in headers))


def remove(db: Database, keys: Iterable[int]) -> None:
    """Delete documents with their corrections and predictions, but leave their text."""
    for batch in batches(keys):
        db.execute(delete(documents).where(documents.c.key.in_(batch)))


def counts(db: Database, project: int) -> dict[str, int]:
    return dict(db.execute(_COUNTS, {"project": project}).mappings().one())


def workloads(db: Database, project: int) -> dict[str, int]:
    """How many waiting documents each assignee has yet to do."""
    table, loads = documents.c, Counter[str]()
    for name in (table.assignee, table.second_assignee):
        query = select(name, func.count()).where(_IN_PROJECT, table.trashed_at.is_(None))
        query = query.where(WAITING, name.is_not(None), is_due_from(name))
        for person, count in db.execute(query.group_by(name), {"project": project}):
            loads[person] += count
    return dict(sorted(loads.items()))


def is_due_from(assignee: ColumnElement[str] | str) -> ColumnElement[bool]:
    """False for an inbox document that two people index, once this one's part in it is over."""
    row = documents.c
    unfinished = (row.double_indexing == "waiting") & row.finished_by.is_distinct_from(assignee)
    return row.double_indexing.is_(None) | (row.split != "inbox") | unfinished


def unstarted(db: Database, project: int) -> dict[int, str]:
    """By key, the waiting documents that nobody has corrected, flagged, or is to index blind."""
    table, note = documents.c, notes.c
    flagged = select(note.document_key).where(note.project_id == project, note.closed_at.is_(None))
    flagged = flagged.where(note.document_key.is_not(None))
    query = select(table.key, table.id).order_by(table.key)
    query = query.where(_IN_PROJECT, table.trashed_at.is_(None), WAITING, table.review == "new")
    query = query.where(table.double_indexing.is_(None), ~RELEASED, table.key.not_in(flagged))
    return {row.key: row.id for row in db.execute(query, {"project": project})}
