"""Queries on the records that documents came as, which exports write back with subjects."""

from collections.abc import Iterable, Mapping

from sqlalchemy import bindparam, delete, func, insert, select

from laff_core.corpus.catalogue.formats import RECORD_FORMATS
from laff_core.corpus.records import SourceRecord
from laff_core.store.paging import batches
from laff_core.store.tables import documents, published, source_records
from laff_core.store.workspace import Database

_row = source_records.c
_RECORDS = select(_row.document_key, _row.format, _row.data, _row.encoding)
_FORGET = delete(source_records).where(
    _row.document_key == bindparam("document_key"), _row.family == bindparam("family")
)


def put(db: Database, project: int, by_key: Mapping[int, SourceRecord], new: bool = False) -> None:
    """Each replaces its document's record of the same family, unless the documents are `new`."""
    rows = [
        {"document_key": key, "family": RECORD_FORMATS[x.format].family, "project_id": project}
        | x._asdict()
        for key, x in by_key.items()
    ]
    if rows:
        if not new:
            db.execute(_FORGET, rows)
        db.execute(insert(source_records), rows)


def of_family(db: Database, keys: Iterable[int], family: str) -> dict[int, SourceRecord]:
    query = _RECORDS.where(_row.family == family)
    found = (db.execute(query.where(_row.document_key.in_(batch))) for batch in batches(keys))
    return {key: SourceRecord(*record) for rows in found for key, *record in rows}


def lacking(db: Database, by_key: Mapping[int, SourceRecord]) -> set[int]:
    """The keys of those documents that do not have this very record."""
    families = {RECORD_FORMATS[x.format].family for x in by_key.values()}
    stored = {pair for family in families for pair in of_family(db, by_key, family).items()}
    return {key for key, record in by_key.items() if (key, record) not in stored}


def formats(db: Database, project: int) -> list[str]:
    """The formats that a project's records are in, that of the newest first."""
    newest = select(func.max(_row.document_key)).where(_row.project_id == project)
    newest = newest.where(published(project, _row.document_key))
    keys = {x: db.scalar(newest.where(_row.format == x)) or 0 for x in RECORD_FORMATS}
    return sorted(filter(keys.get, keys), key=lambda name: -keys[name])


def indexed(
    db: Database, project: int, family: str, limit: int
) -> list[tuple[SourceRecord, list[str]]]:
    """The newest records that came with labels, and those labels."""
    query = _RECORDS.add_columns(documents.c.imported_labels).join_from(source_records, documents)
    query = query.where(_row.project_id == project, _row.family == family, published(project))
    query = query.where(documents.c.imported_split != "inbox").order_by(_row.document_key.desc())
    return [(SourceRecord(*row[1:4]), row[4]) for row in db.execute(query.limit(limit))]
