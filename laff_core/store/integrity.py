"""Queries that look for damage in a database. They change nothing."""

from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection, column, exists, func, inspect, select, table

from laff_core.store import copying, search_index
from laff_core.store.stems import stemmed
from laff_core.store.tables import bulk_changes, contents, documents, models, projects

_SAMPLES = 20


def damage(db: Connection) -> list[str]:
    """What the database itself finds wrong with its pages and indexes."""
    if db.dialect.name == "sqlite":
        found = db.exec_driver_sql("PRAGMA integrity_check(5)").scalars()
        return [line for line in found if line != "ok"]
    # Only a superuser may check PostgreSQL's files, so this reads every row instead.
    for name in inspect(db).get_table_names():
        quoted = db.dialect.identifier_preparer.quote(name)
        db.exec_driver_sql(f"SELECT sum(octet_length(x::text)) FROM {quoted} AS x")
    invalid = """SELECT relname FROM pg_index JOIN pg_class ON pg_class.oid = indexrelid
        WHERE NOT indisvalid AND pg_table_is_visible(pg_class.oid)"""
    return [f"the index {name} is invalid" for name in db.exec_driver_sql(invalid).scalars()]


def broken_references(db: Connection) -> dict[str, int]:
    """For each table, how many of its rows refer to missing ones."""
    found: dict[str, int] = {}
    for owned in copying.tables(db):
        for reference in owned.foreign_keys:
            owner = reference.column.table.alias().c[reference.column.name]
            orphaned = (reference.parent.is_not(None), ~exists().where(owner == reference.parent))
            if count := db.scalar(select(func.count()).select_from(owned).where(*orphaned)):
                found[owned.name] = max(count, found.get(owned.name, 0))
    return found


def unsearchable(db: Connection) -> int:
    """How many texts the search index lacks, keeps after their deletion, or fails to find."""
    is_fts5 = db.dialect.name == "sqlite"
    name, key = ("content_search_docsize", "id") if is_fts5 else ("content_search", "key")
    indexed, stored = select(table(name, column(key))), select(contents.c.key)
    differences = (stored.except_(indexed), indexed.except_(stored))
    wrong = sum(db.scalar(select(func.count()).select_from(x.subquery())) or 0 for x in differences)
    return wrong or sum(not _is_found(db, *sample) for sample in _samples(db))


def _samples(db: Connection) -> Iterator[tuple[int, str]]:
    """The first words of some texts, from the oldest to the newest."""
    last = db.scalar(select(func.max(contents.c.key))) or 0
    openings = select(contents.c.key, func.substr(contents.c.text, 1, 100)).order_by(contents.c.key)
    for start in range(last, 0, -(last // _SAMPLES + 1)):
        key, opening = db.execute(openings.where(contents.c.key >= start).limit(1)).one()
        # The last word may be cut short.
        yield key, " ".join(opening.split()[:-1])


def _is_found(db: Connection, key: int, words: str) -> bool:
    if not stemmed([words])[0]:
        return True
    phrase = search_index.Phrase(words.replace('"', " ").replace("\0", " "), is_prefix=False)
    hits = search_index.hits(db, [phrase], ranked=False)
    return db.scalar(select(hits.c.key).where(hits.c.key == key)) is not None


class RecordedModel(NamedTuple):
    """A model as the database records it."""

    project_id: int
    project: str
    number: int
    size: int
    active: bool

    @property
    def path(self) -> str:
        """Its folder's path within the workspace."""
        return f"projects/{self.project_id}/models/{self.number}"


def recorded_models(db: Connection) -> list[RecordedModel]:
    """The models of every project that is not being deleted."""
    active = func.coalesce(projects.c.active_model, 0) == models.c.number
    query = select(projects.c.id, projects.c.name, models.c.number, models.c.size, active)
    query = query.join_from(models, projects).where(projects.c.name.is_not(None))
    return [RecordedModel(*row) for row in db.execute(query.order_by(models.c.key))]


def project_ids(db: Connection) -> list[int]:
    return list(db.scalars(select(projects.c.id)))


class OpenChange(NamedTuple):
    """A bulk change that is on record, with the number of its texts that no document shows."""

    project: str
    stage: str
    token: str
    heartbeat_at: datetime
    hidden_texts: int


def open_changes(db: Connection) -> list[OpenChange]:
    change = bulk_changes.c
    shown = exists().where(
        documents.c.content_key == contents.c.key, documents.c.key <= projects.c.last_document
    )
    stored = (contents.c.project_id == change.project_id, contents.c.bulk_change == change.id)
    hidden = select(func.count()).where(*stored, ~shown.correlate_except(documents))
    columns = (change.stage, change.owner, change.seen_at, hidden.scalar_subquery())
    query = select(projects.c.name, *columns).join_from(bulk_changes, projects)
    return [OpenChange(*row) for row in db.execute(query.order_by(change.id))]
