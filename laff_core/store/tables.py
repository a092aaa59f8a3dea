"""The schema. A change here needs a migration in db/versions."""

from datetime import UTC, datetime
from typing import Any

from sqlalchemy import (
    Boolean,
    Column,
    ColumnElement,
    Float,
    ForeignKey,
    Index,
    LargeBinary,
    MetaData,
    Table,
    UniqueConstraint,
    false,
    select,
    true,
)

from laff_core.store.column_types import Int64, Json, Moment, PlainText


def now() -> datetime:
    return datetime.now(UTC)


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
    return Column(name, Int64, reference, nullable=False, primary_key=primary_key)


projects = Table(
    "projects",
    metadata,
    Column("id", Int64, primary_key=True),
    # Null while the project is being deleted.
    Column("name", PlainText, unique=True),
    _required("language", PlainText, "en"),
    # False until a person or the first import of documents has decided the language.
    Column("language_settled", Boolean, nullable=False, default=False, server_default=true()),
    _required("segmenter", PlainText, "auto"),
    Column("strategy", PlainText),
    _required("rare", Float, 0.0),
    # What the REST API puts before label ids that are not URIs.
    _required("uri_prefix", PlainText, ""),
    # The vocabulary's code in MARC's $2. Empty leaves it to be worked out.
    Column("subject_scheme", PlainText, nullable=False, server_default=""),
    # The names of the fields that models may learn from.
    Column("learn_fields", Json, nullable=False, server_default="[]"),
    # Whether activity and agreement are broken down by person.
    Column("figures_by_person", Boolean, nullable=False, server_default=true()),
    Column("active_model", Int64),
    _required("pinned", Boolean, False),
    # Model numbers are never used twice, since the log names them.
    _required("last_model", Int64, 0),
    # Documents with higher keys belong to an import that is not whole yet, and nothing shows them.
    _required("last_document", Int64, 0),
    _required("revision", Int64, 0),
    _required("vocabulary_revision", Int64, 0),
    _required("created_at", Moment, now),
    # The fewer/more control.
    Column("more", Float, nullable=False, server_default="0"),
    # The rules for suggestions: ids of labels, ids of branches' top labels, and collections' names.
    Column("exclude", Json, nullable=False, server_default="[]"),
    Column("exclude_branches", Json, nullable=False, server_default="[]"),
    Column("exclude_collections", Json, nullable=False, server_default="[]"),
    Column("max_labels", Int64),
    Column("most_specific", Boolean, nullable=False, server_default=false()),
    sqlite_autoincrement=True,
)

labels = Table(
    "labels",
    metadata,
    _owner("project_id", "projects.id", primary_key=True),
    Column("id", PlainText, primary_key=True),
    # The vocabulary revision that wrote this row. The newest that the project has reached counts.
    Column("revision", Int64, primary_key=True, autoincrement=False),
    _required("position", Int64),
    _required("name", PlainText),
    _required("parents", Json),
    _required("synonyms", Json),
    # "vocabulary", "person", "documents", or "adopted": made by documents, then in a vocabulary.
    _required("origin", PlainText),
    # The vocabulary revision that brought it.
    _required("since", Int64),
    # A person's wording outlives the next import of the vocabulary.
    _required("renamed", Boolean),
    # The revision that retired it or merged it into `successor`, or 0 while it is in use.
    _required("withdrawn", Int64),
    Column("successor", PlainText),
    _required("notation", PlainText),
    # What the last vocabulary said. Only a change in it withdraws or restores the label.
    _required("deprecated", Boolean),
    # Names of labels merged into it, which a person has deleted from its synonyms.
    Column("dropped_synonyms", Json),
    Column("definition", PlainText, nullable=False, server_default=""),
    # A person's definition outlives the next import too.
    Column("redefined", Boolean, nullable=False, server_default=false()),
    Column("related", Json, nullable=False, server_default="[]"),
    Column("collections", Json, nullable=False, server_default="[]"),
    Column("language", PlainText, nullable=False, server_default=""),
    # A `Translation` for each other language.
    Column("translations", Json, nullable=False, server_default="[]"),
    # The languages whose translations a person has edited, which outlive the next import.
    Column("retranslated", Json),
    # Phrases that a person has said are no cues of it.
    Column("banned_cues", Json),
)

# Text is written before the documents that own it, in short transactions, so that a large import
# blocks nobody. A row that no document points to is invisible. Text never changes.
contents = Table(
    "contents",
    metadata,
    Column("key", Int64, primary_key=True),
    _owner("project_id", "projects.id"),
    # The import that stored it.
    Column("bulk_change", Int64),
    _required("created_at", Moment, now),
    _required("spans", LargeBinary),
    _required("title", PlainText),
    _required("text", PlainText),
    Index(None, "project_id", "bulk_change"),
    sqlite_autoincrement=True,
)

documents = Table(
    "documents",
    metadata,
    Column("key", Int64, primary_key=True),
    _owner("project_id", "projects.id"),
    _required("id", PlainText),
    Column("content_key", Int64, ForeignKey("contents.key"), nullable=False, unique=True),
    _required("digest", LargeBinary),
    _required("near_duplicate_key", LargeBinary),
    # A random 32-bit number that near-duplicates share. Every division of documents draws on it.
    _required("family", Int64),
    _required("imported_labels", Json),
    _required("imported_complete", Boolean),
    _required("imported_split", PlainText),
    _required("vocabulary_revision", Int64),
    # From here to `corrected`, columns are worked out from the imported ones and the log.
    _required("split", PlainText),
    _required("labels", Json),
    _required("review", PlainText, "new"),
    Column("confirmed_at", Moment),
    _required("unanchored", Int64, 0),
    _required("corrected", Boolean, False),
    Column("assignee", PlainText),
    # Whoever indexes it too, blind.
    Column("second_assignee", PlainText),
    # Worked out from the log: the stage of its double indexing and, while that is "waiting", who
    # has finished.
    Column("double_indexing", PlainText),
    Column("finished_by", PlainText),
    # As its source gave it: "2019", "2019-03" or "2019-03-24".
    Column("date", PlainText),
    # Given or detected. Null stands for the project's, whatever that is.
    Column("language", PlainText),
    # Its other columns, by name. Null if it has none.
    Column("fields", Json),
    # The number of the last release that it was in.
    Column("release", Int64),
    # The score of each label that was released, by id, until the release is taken back.
    Column("machine_labels", Json),
    # If it was drawn for the audit: the ids that were released, which outlive a taking back.
    Column("audited_labels", Json),
    Column("trashed_at", Moment),
    _required("created_at", Moment, now),
    UniqueConstraint("project_id", "id"),
    # Each of these lists its documents in the order of their keys.
    Index(None, "project_id", "trashed_at"),
    Index(None, "project_id", "trashed_at", "split"),
    Index(None, "project_id", "trashed_at", "review"),
    Index(None, "project_id", "release"),
    sqlite_autoincrement=True,
)


def published(
    project: int | ColumnElement[int], key: ColumnElement[int] = documents.c.key
) -> ColumnElement[bool]:
    """Whether the import that brought a document is whole."""
    last = select(projects.c.last_document).where(projects.c.id == project)
    return key <= last.scalar_subquery()


# `documents.labels` again, for counting and filtering. Here a trashed document's split is "trash".
document_labels = Table(
    "document_labels",
    metadata,
    _owner("document_key", "documents.key", primary_key=True),
    Column("label", PlainText, primary_key=True),
    _required("project_id", Int64),
    _required("split", PlainText),
    Index(None, "project_id", "label", "split"),
    sqlite_with_rowid=False,
)

# Each value in `documents.fields` again, for listing and filtering.
document_fields = Table(
    "document_fields",
    metadata,
    _owner("document_key", "documents.key", primary_key=True),
    Column("name", PlainText, primary_key=True),
    Column("value", PlainText, primary_key=True),
    _required("project_id", Int64),
    Index(None, "project_id", "name", "value"),
    sqlite_with_rowid=False,
)

# The catalogue record or table row that a document came as: the latest in each family of formats.
source_records = Table(
    "source_records",
    metadata,
    _owner("document_key", "documents.key", primary_key=True),
    Column("family", PlainText, primary_key=True),
    _required("project_id", Int64),
    _required("format", PlainText),
    _required("encoding", PlainText),
    _required("data", LargeBinary),
    Index(None, "project_id", "format", "document_key"),
)

# The last batch that a document was exported in, and its confirmation or release at the time.
exported_documents = Table(
    "exported_documents",
    metadata,
    _owner("document_key", "documents.key", primary_key=True),
    _required("project_id", Int64),
    _required("batch", Int64),
    Column("confirmed_at", Moment),
    Column("release", Int64),
    Index(None, "project_id", "batch"),
)

corrections = Table(
    "corrections",
    metadata,
    Column("id", Int64, primary_key=True),
    _owner("project_id", "projects.id"),
    _owner("document_key", "documents.key"),
    _required("key", PlainText),
    _required("group", PlainText),
    _required("action", PlainText),
    Column("field", PlainText),
    Column("start", Int64),
    Column("end", Int64),
    Column("at", Int64),
    _required("labels", Json),
    # The key of the entry that an undo or redo acts on.
    Column("target", PlainText),
    _required("user", PlainText),
    Column("model", Int64),
    _required("vocabulary_revision", Int64),
    _required("created_at", Moment),
    _required("quote", PlainText),
    # Of a document's confirmation: the labels that the model selected, and the active time.
    Column("suggested", Json),
    Column("seconds", Float),
    # Whether it is part of one person's own indexing of a document that two people index.
    Column("blind", Boolean, nullable=False, server_default=false()),
    UniqueConstraint("project_id", "key"),
    Index(None, "document_key"),
    Index(None, "project_id", "group"),
    Index(None, "project_id", "target"),
    Index(None, "project_id", "user"),
    sqlite_autoincrement=True,
)

# Every change other than a correction. See events.py.
events = Table(
    "events",
    metadata,
    Column("id", Int64, primary_key=True),
    _owner("project_id", "projects.id"),
    _required("kind", PlainText),
    _required("user", PlainText),
    _required("created_at", Moment),
    # Its place among the corrections, which does not depend on any host's clock.
    _required("last_correction", Int64),
    Column("model", Int64),
    _required("message", PlainText),
    # Ids, and no references, since an event outlives a purged document.
    _required("labels", Json),
    _required("documents", Json),
    Index(None, "project_id"),
    sqlite_autoincrement=True,
)

# A flag on a document or, with a `term`, a proposal for the vocabulary.
notes = Table(
    "notes",
    metadata,
    Column("id", Int64, primary_key=True),
    _owner("project_id", "projects.id"),
    Column("document_key", Int64, ForeignKey("documents.key", ondelete="CASCADE")),
    Column("term", PlainText),
    _required("text", PlainText),
    _required("user", PlainText),
    # Null stands for anyone.
    Column("recipient", PlainText),
    _required("created_at", Moment, now),
    Column("closed_at", Moment),
    Index(None, "document_key"),
    Index(None, "project_id", "closed_at"),
    sqlite_autoincrement=True,
)

# Keys of deliveries that changed nothing, such as an undo with nothing to undo. Delivered again
# later, they must still change nothing.
idle_deliveries = Table(
    "idle_deliveries",
    metadata,
    _owner("project_id", "projects.id", primary_key=True),
    Column("key", PlainText, primary_key=True),
)

models = Table(
    "models",
    metadata,
    Column("key", Int64, primary_key=True),
    _owner("project_id", "projects.id"),
    _required("number", Int64),
    _required("recipe", PlainText),
    _required("settings", Json),
    Column("base", Int64),
    _required("created_at", Moment, now),
    _required("seconds", Float),
    _required("size", Int64),
    _required("documents", Int64),
    _required("last_correction", Int64),
    _required("scores", Json),
    _required("checked", Int64),
    _required("notes", Json),
    Column("comparison", Json),
    # The keys of the documents that it, or a model it continues, has memorised.
    _required("trained_on", LargeBinary),
    # Those that its stopping, ranker and thresholds were fitted to. Release 0.1 did not say.
    Column("fitted_to", LargeBinary),
    UniqueConstraint("project_id", "number"),
    sqlite_autoincrement=True,
)

predictions = Table(
    "predictions",
    metadata,
    _owner("model_key", "models.key", primary_key=True),
    _owner("document_key", "documents.key", primary_key=True),
    _required("missed", Int64),
    _required("extra", Int64),
    # A `Ranking`: [label id, score, selected], best first.
    _required("labels", Json),
    # The expected F1 of the selected labels.
    Column("quality", Float),
    Index(None, "document_key"),
)

# Each time that documents went out without review. See releases.py.
releases = Table(
    "releases",
    metadata,
    _owner("project_id", "projects.id", primary_key=True),
    Column("number", Int64, primary_key=True, autoincrement=False),
    _required("user", PlainText),
    _required("created_at", Moment, now),
    _required("model", Int64),
    # The promise.
    _required("precision", Float),
    Column("recall", Float),
    # The rule: documents of this expected quality went out, with their labels of this score.
    _required("least_quality", Float),
    _required("least_score", Float),
    # How many held-back documents the rule was chosen on, and how many it released.
    _required("calibration_size", Int64),
    _required("documents", Int64),
)

jobs = Table(
    "jobs",
    metadata,
    Column("id", Int64, primary_key=True),
    _owner("project_id", "projects.id"),
    _required("kind", PlainText),
    _required("params", Json),
    Column("after", Int64),
    _required("state", PlainText, "queued"),
    _required("cancelling", Boolean, False),
    _required("foreground", Boolean, False),
    # Each claim raises it, and writes name it, so a worker that lost its claim can write nothing.
    _required("attempt", Int64, 0),
    _required("crashes", Int64, 0),
    Column("worker", Json),
    Column("heartbeat_at", Moment),
    _required("stage", PlainText, "Waiting"),
    _required("fraction", Float, 0.0),
    _required("created_at", Moment, now),
    Column("started_at", Moment),
    Column("finished_at", Moment),
    Column("error", PlainText),
    Column("result", Json),
    _required("curves", Json, list),
    # "cpu", "any", "gpu-preferred", "cuda", "cuda:N" or "mps".
    _required("needs", PlainText, "cpu"),
    # The only host that can run it, when it reads files outside the workspace.
    Column("host", PlainText),
    Column("device", PlainText),
    # How often its process was killed, as the kernel does when memory runs out.
    _required("kills", Int64, 0),
    # Why it last went back in the queue, and the furthest that an earlier attempt got.
    Column("interruption", PlainText),
    _required("reached", Float, 0.0),
    Column("seconds_left", Float),
    # Who submitted it. Null if that was before names were kept.
    Column("user", PlainText),
    Index(None, "state"),
    Index(None, "project_id", "kind"),
    sqlite_autoincrement=True,
)

workers = Table(
    "workers",
    metadata,
    Column("id", PlainText, primary_key=True),
    _required("process", Json),
    _required("device", PlainText),
    _required("hardware", PlainText),
    _required("heartbeat_at", Moment),
)

# A large change is made in many transactions, and shows in one.
bulk_changes = Table(
    "bulk_changes",
    metadata,
    Column("id", Int64, primary_key=True),
    _owner("project_id", "projects.id"),
    # "reading", "staging", "committed" or "over".
    _required("stage", PlainText),
    # Every write names it, so a process whose change was taken over can write nothing.
    _required("owner", PlainText),
    _required("host", PlainText),
    _required("seen_at", Moment),
    # All of its text has higher keys.
    _required("text_floor", Int64),
    # The labels that it withdraws or restores. Null unless it revises the vocabulary.
    Column("moved_labels", Json),
    sqlite_autoincrement=True,
)

# What a bulk change is to do to rows that show already, once it is committed.
backlog = Table(
    "backlog",
    metadata,
    Column("id", Int64, primary_key=True),
    _owner("project_id", "projects.id"),
    # "document", with its new columns, or "correction", with an entry for the log.
    _required("kind", PlainText),
    # The document's id.
    _required("document", PlainText),
    _required("data", Json),
    Index(None, "project_id", "document"),
    sqlite_autoincrement=True,
)

# Who may use the server. No table holds a password, a token or a login's cookie.
accounts = Table(
    "accounts",
    metadata,
    Column("id", Int64, primary_key=True),
    _required("name", PlainText),
    # The name without its case, so that no two accounts differ by that alone.
    Column("folded_name", PlainText, nullable=False, unique=True),
    _required("role", PlainText),
    _required("password_hash", PlainText),
    _required("created_at", Moment, now),
    Column("last_login_at", Moment),
    sqlite_autoincrement=True,
)

logins = Table(
    "logins",
    metadata,
    Column("digest", PlainText, primary_key=True),
    _owner("account_id", "accounts.id"),
    _required("expires_at", Moment),
)

tokens = Table(
    "tokens",
    metadata,
    Column("id", Int64, primary_key=True),
    Column("digest", PlainText, nullable=False, unique=True),
    _owner("account_id", "accounts.id"),
    _required("name", PlainText),
    # The most that it may do. Its account's role may be lower by now.
    _required("role", PlainText),
    _required("created_at", Moment, now),
    Column("last_used_at", Moment),
    sqlite_autoincrement=True,
)
