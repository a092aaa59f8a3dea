"""The schema. A change here needs a migration in db/versions."""

from datetime import UTC, datetime
from typing import Any

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    DateTime,
    Dialect,
    Float,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    TypeDecorator,
    UniqueConstraint,
)


def now() -> datetime:
    return datetime.now(UTC)


class Moment(TypeDecorator[datetime]):
    """A time that is stored as UTC and comes back knowing it."""

    impl = DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


Json = JSON(none_as_null=True)

metadata = MetaData(
    naming_convention={
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "pk": "pk_%(table_name)s",
    }
)


def _required(name: str, kind: Any, default: Any = None) -> Column[Any]:
    return Column(name, kind, nullable=False, default=default)


def _owner(name: str, target: str, primary_key: bool = False) -> Column[int]:
    """A reference to the row that this one is deleted with."""
    reference = ForeignKey(target, ondelete="CASCADE")
    return Column(name, Integer, reference, nullable=False, primary_key=primary_key)


projects = Table(
    "projects",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("name", Text, nullable=False, unique=True),
    _required("language", Text, "en"),
    _required("segmenter", Text, "auto"),
    Column("strategy", Text),
    _required("rare", Float, 0.0),
    # What the REST API puts before label ids that are not URIs.
    _required("uri_prefix", Text, ""),
    Column("active_model", Integer),
    _required("pinned", Boolean, False),
    # Model numbers are never used twice, since the log names them.
    _required("last_model", Integer, 0),
    _required("revision", Integer, 0),
    _required("vocabulary_revision", Integer, 0),
    _required("created_at", Moment, now),
    sqlite_autoincrement=True,
)

labels = Table(
    "labels",
    metadata,
    _owner("project_id", "projects.id", primary_key=True),
    Column("id", Text, primary_key=True),
    _required("position", Integer),
    _required("name", Text),
    _required("parents", Json),
    _required("synonyms", Json),
    # "vocabulary", "person", "documents", or "adopted": made by documents, then in a vocabulary.
    _required("origin", Text),
    # The vocabulary revision that brought it.
    _required("since", Integer),
    # A person's wording outlives the next import of the vocabulary.
    _required("renamed", Boolean),
    # The revision that retired it or merged it into `successor`, or 0 while it is in use.
    _required("withdrawn", Integer),
    Column("successor", Text),
    _required("notation", Text),
    # What the last vocabulary said. Only a change in it withdraws or restores the label.
    _required("deprecated", Boolean),
)

# Text is written before the documents that own it, in short transactions, so that a large import
# blocks nobody. A row that no document points to is invisible. Rows never change.
contents = Table(
    "contents",
    metadata,
    Column("key", Integer, primary_key=True),
    _owner("project_id", "projects.id"),
    _required("created_at", Moment, now),
    _required("spans", LargeBinary),
    _required("title", Text),
    _required("text", Text),
    Index(None, "project_id", "created_at"),
    sqlite_autoincrement=True,
)

documents = Table(
    "documents",
    metadata,
    Column("key", Integer, primary_key=True),
    _owner("project_id", "projects.id"),
    _required("id", Text),
    Column("content_key", Integer, ForeignKey("contents.key"), nullable=False, unique=True),
    _required("digest", LargeBinary),
    _required("near_duplicate_key", LargeBinary),
    # A random 32-bit number that near-duplicates share. Every division of documents draws on it.
    _required("family", BigInteger),
    _required("imported_labels", Json),
    _required("imported_complete", Boolean),
    _required("imported_split", Text),
    _required("vocabulary_revision", Integer),
    # From here to `corrected`, columns are worked out from the imported ones and the log.
    _required("split", Text),
    _required("labels", Json),
    _required("review", Text, "new"),
    Column("confirmed_at", Moment),
    _required("unanchored", Integer, 0),
    _required("corrected", Boolean, False),
    Column("assignee", Text),
    # As its source gave it: "2019", "2019-03" or "2019-03-24".
    Column("date", Text),
    Column("trashed_at", Moment),
    _required("created_at", Moment, now),
    UniqueConstraint("project_id", "id"),
    # Each of these lists its documents in the order of their keys.
    Index(None, "project_id", "trashed_at"),
    Index(None, "project_id", "trashed_at", "split"),
    Index(None, "project_id", "trashed_at", "review"),
    sqlite_autoincrement=True,
)

# `documents.labels` again, for counting and filtering. Here a trashed document's split is "trash".
document_labels = Table(
    "document_labels",
    metadata,
    _owner("document_key", "documents.key", primary_key=True),
    Column("label", Text, primary_key=True),
    _required("project_id", Integer),
    _required("split", Text),
    Index(None, "project_id", "label", "split"),
    sqlite_with_rowid=False,
)

corrections = Table(
    "corrections",
    metadata,
    Column("id", Integer, primary_key=True),
    _owner("project_id", "projects.id"),
    _owner("document_key", "documents.key"),
    _required("key", Text),
    _required("group", Text),
    _required("action", Text),
    Column("field", Text),
    Column("start", Integer),
    Column("end", Integer),
    Column("at", Integer),
    _required("labels", Json),
    # The key of the entry that an undo or redo acts on.
    Column("target", Text),
    _required("user", Text),
    Column("model", Integer),
    _required("vocabulary_revision", Integer),
    _required("created_at", Moment),
    _required("quote", Text),
    UniqueConstraint("project_id", "key"),
    Index(None, "document_key"),
    Index(None, "project_id", "group"),
    Index(None, "project_id", "target"),
    Index(None, "project_id", "user"),
    sqlite_autoincrement=True,
)

# Keys of deliveries that changed nothing, such as an undo with nothing to undo. Delivered again
# later, they must still change nothing.
idle_deliveries = Table(
    "idle_deliveries",
    metadata,
    _owner("project_id", "projects.id", primary_key=True),
    Column("key", Text, primary_key=True),
)

models = Table(
    "models",
    metadata,
    Column("key", Integer, primary_key=True),
    _owner("project_id", "projects.id"),
    _required("number", Integer),
    _required("recipe", Text),
    _required("settings", Json),
    Column("base", Integer),
    _required("created_at", Moment, now),
    _required("seconds", Float),
    _required("size", BigInteger),
    _required("documents", Integer),
    _required("last_correction", Integer),
    _required("scores", Json),
    _required("checked", Integer),
    _required("notes", Json),
    Column("comparison", Json),
    # The keys of the documents that it, or a model it continues, has memorised.
    _required("trained_on", LargeBinary),
    UniqueConstraint("project_id", "number"),
    sqlite_autoincrement=True,
)

predictions = Table(
    "predictions",
    metadata,
    _owner("model_key", "models.key", primary_key=True),
    _owner("document_key", "documents.key", primary_key=True),
    _required("missed", Integer),
    _required("extra", Integer),
    # [label id, score, selected], best first.
    _required("labels", Json),
    Index(None, "document_key"),
)

jobs = Table(
    "jobs",
    metadata,
    Column("id", Integer, primary_key=True),
    _owner("project_id", "projects.id"),
    _required("kind", Text),
    _required("params", Json),
    Column("after", Integer),
    _required("state", Text, "queued"),
    _required("cancelling", Boolean, False),
    _required("foreground", Boolean, False),
    # Each claim raises it, and writes name it, so a worker that lost its claim can write nothing.
    _required("attempt", Integer, 0),
    _required("crashes", Integer, 0),
    Column("worker", Json),
    Column("heartbeat_at", Moment),
    _required("stage", Text, "Waiting"),
    _required("fraction", Float, 0.0),
    _required("created_at", Moment, now),
    Column("started_at", Moment),
    Column("finished_at", Moment),
    Column("error", Text),
    Column("result", Json),
    _required("curves", Json, list),
    Index(None, "state"),
    Index(None, "project_id", "kind"),
    sqlite_autoincrement=True,
)
