"""The first schema. laff_core/store/tables.py says what each column means."""

import sqlalchemy as sa
from alembic import op

from laff_core.store.column_types import Int64, PlainText

revision = "0001"
down_revision = None

SQLITE_ONLY = (
    """CREATE VIRTUAL TABLE content_search USING fts5(
        title, text, content='contents', content_rowid='key',
        tokenize='porter unicode61 remove_diacritics 2')""",
    # A word counts for five times as much in a title.
    "INSERT INTO content_search(content_search, rank) VALUES ('rank', 'bm25(5.0, 1.0)')",
    """CREATE TRIGGER contents_added AFTER INSERT ON contents BEGIN
        INSERT INTO content_search(rowid, title, text) VALUES (new.key, new.title, new.text);
    END""",
    """CREATE TRIGGER contents_deleted AFTER DELETE ON contents BEGIN
        INSERT INTO content_search(content_search, rowid, title, text)
        VALUES ('delete', old.key, old.title, old.text);
    END""",
    """CREATE TRIGGER corrections_are_final BEFORE UPDATE ON corrections BEGIN
        SELECT RAISE(ABORT, 'the correction log is append-only');
    END""",
)

POSTGRES_ONLY = (
    # laff_core/store/search_index.py writes and reads this.
    """CREATE TABLE content_search (
        key bigint PRIMARY KEY REFERENCES contents ON DELETE CASCADE,
        size integer NOT NULL,
        terms tsvector NOT NULL,
        title text COLLATE "C" NOT NULL,
        text text COLLATE "C" NOT NULL)""",
    "CREATE INDEX content_search_terms ON content_search USING gin (terms)",
    "CREATE INDEX content_search_size ON content_search (size)",
    # One row, which says whose database this is: see laff_core/store/backends/pairing.py.
    "CREATE TABLE pairing (id text NOT NULL, places json NOT NULL)",
    """CREATE OR REPLACE FUNCTION refuse_rewriting() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
        RAISE integrity_constraint_violation USING MESSAGE = 'the correction log is append-only';
    END $$""",
    """CREATE TRIGGER corrections_are_final BEFORE UPDATE ON corrections
        FOR EACH ROW EXECUTE FUNCTION refuse_rewriting()""",
)


def _owner(table: str, column: str, target: str) -> sa.ForeignKeyConstraint:
    """A reference to the row that this one is deleted with."""
    name = f"fk_{table}_{column}"
    return sa.ForeignKeyConstraint([column], [target], name=name, ondelete="CASCADE")


def upgrade() -> None:
    op.create_table(
        "projects",
        sa.Column("id", Int64, nullable=False),
        sa.Column("name", PlainText, nullable=True),
        sa.Column("language", PlainText, nullable=False),
        sa.Column("segmenter", PlainText, nullable=False),
        sa.Column("strategy", PlainText, nullable=True),
        sa.Column("rare", sa.Float(), nullable=False),
        sa.Column("uri_prefix", PlainText, nullable=False),
        sa.Column("active_model", Int64, nullable=True),
        sa.Column("pinned", sa.Boolean(), nullable=False),
        sa.Column("last_model", Int64, nullable=False),
        sa.Column("last_document", Int64, nullable=False),
        sa.Column("revision", Int64, nullable=False),
        sa.Column("vocabulary_revision", Int64, nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_projects"),
        sa.UniqueConstraint("name", name="uq_projects_name"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "contents",
        sa.Column("key", Int64, nullable=False),
        sa.Column("project_id", Int64, nullable=False),
        sa.Column("bulk_change", Int64, nullable=True),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("spans", sa.LargeBinary(), nullable=False),
        sa.Column("title", PlainText, nullable=False),
        sa.Column("text", PlainText, nullable=False),
        _owner("contents", "project_id", "projects.id"),
        sa.PrimaryKeyConstraint("key", name="pk_contents"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_contents_project_id_bulk_change", "contents", ["project_id", "bulk_change"])
    op.create_table(
        "idle_deliveries",
        sa.Column("project_id", Int64, nullable=False),
        sa.Column("key", PlainText, nullable=False),
        _owner("idle_deliveries", "project_id", "projects.id"),
        sa.PrimaryKeyConstraint("project_id", "key", name="pk_idle_deliveries"),
    )
    op.create_table(
        "jobs",
        sa.Column("id", Int64, nullable=False),
        sa.Column("project_id", Int64, nullable=False),
        sa.Column("kind", PlainText, nullable=False),
        sa.Column("params", sa.JSON(), nullable=False),
        sa.Column("after", Int64, nullable=True),
        sa.Column("state", PlainText, nullable=False),
        sa.Column("cancelling", sa.Boolean(), nullable=False),
        sa.Column("foreground", sa.Boolean(), nullable=False),
        sa.Column("attempt", Int64, nullable=False),
        sa.Column("crashes", Int64, nullable=False),
        sa.Column("worker", sa.JSON(), nullable=True),
        sa.Column("heartbeat_at", sa.DateTime(), nullable=True),
        sa.Column("stage", PlainText, nullable=False),
        sa.Column("fraction", sa.Float(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("started_at", sa.DateTime(), nullable=True),
        sa.Column("finished_at", sa.DateTime(), nullable=True),
        sa.Column("error", PlainText, nullable=True),
        sa.Column("result", sa.JSON(), nullable=True),
        sa.Column("curves", sa.JSON(), nullable=False),
        sa.Column("needs", PlainText, nullable=False),
        sa.Column("host", PlainText, nullable=True),
        sa.Column("device", PlainText, nullable=True),
        sa.Column("kills", Int64, nullable=False),
        sa.Column("interruption", PlainText, nullable=True),
        sa.Column("reached", sa.Float(), nullable=False),
        sa.Column("seconds_left", sa.Float(), nullable=True),
        _owner("jobs", "project_id", "projects.id"),
        sa.PrimaryKeyConstraint("id", name="pk_jobs"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_jobs_project_id_kind", "jobs", ["project_id", "kind"])
    op.create_index("ix_jobs_state", "jobs", ["state"])
    op.create_table(
        "labels",
        sa.Column("project_id", Int64, nullable=False),
        sa.Column("id", PlainText, nullable=False),
        sa.Column("revision", Int64, nullable=False),
        sa.Column("position", Int64, nullable=False),
        sa.Column("name", PlainText, nullable=False),
        sa.Column("parents", sa.JSON(), nullable=False),
        sa.Column("synonyms", sa.JSON(), nullable=False),
        sa.Column("origin", PlainText, nullable=False),
        sa.Column("since", Int64, nullable=False),
        sa.Column("renamed", sa.Boolean(), nullable=False),
        sa.Column("withdrawn", Int64, nullable=False),
        sa.Column("successor", PlainText, nullable=True),
        sa.Column("notation", PlainText, nullable=False),
        sa.Column("deprecated", sa.Boolean(), nullable=False),
        _owner("labels", "project_id", "projects.id"),
        sa.PrimaryKeyConstraint("project_id", "id", "revision", name="pk_labels"),
    )
    op.create_table(
        "models",
        sa.Column("key", Int64, nullable=False),
        sa.Column("project_id", Int64, nullable=False),
        sa.Column("number", Int64, nullable=False),
        sa.Column("recipe", PlainText, nullable=False),
        sa.Column("settings", sa.JSON(), nullable=False),
        sa.Column("base", Int64, nullable=True),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("seconds", sa.Float(), nullable=False),
        sa.Column("size", Int64, nullable=False),
        sa.Column("documents", Int64, nullable=False),
        sa.Column("last_correction", Int64, nullable=False),
        sa.Column("scores", sa.JSON(), nullable=False),
        sa.Column("checked", Int64, nullable=False),
        sa.Column("notes", sa.JSON(), nullable=False),
        sa.Column("comparison", sa.JSON(), nullable=True),
        sa.Column("trained_on", sa.LargeBinary(), nullable=False),
        _owner("models", "project_id", "projects.id"),
        sa.PrimaryKeyConstraint("key", name="pk_models"),
        sa.UniqueConstraint("project_id", "number", name="uq_models_project_id_number"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "documents",
        sa.Column("key", Int64, nullable=False),
        sa.Column("project_id", Int64, nullable=False),
        sa.Column("id", PlainText, nullable=False),
        sa.Column("content_key", Int64, nullable=False),
        sa.Column("digest", sa.LargeBinary(), nullable=False),
        sa.Column("near_duplicate_key", sa.LargeBinary(), nullable=False),
        sa.Column("family", Int64, nullable=False),
        sa.Column("imported_labels", sa.JSON(), nullable=False),
        sa.Column("imported_complete", sa.Boolean(), nullable=False),
        sa.Column("imported_split", PlainText, nullable=False),
        sa.Column("vocabulary_revision", Int64, nullable=False),
        sa.Column("split", PlainText, nullable=False),
        sa.Column("labels", sa.JSON(), nullable=False),
        sa.Column("review", PlainText, nullable=False),
        sa.Column("confirmed_at", sa.DateTime(), nullable=True),
        sa.Column("unanchored", Int64, nullable=False),
        sa.Column("corrected", sa.Boolean(), nullable=False),
        sa.Column("assignee", PlainText, nullable=True),
        sa.Column("date", PlainText, nullable=True),
        sa.Column("trashed_at", sa.DateTime(), nullable=True),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(["content_key"], ["contents.key"], name="fk_documents_content_key"),
        _owner("documents", "project_id", "projects.id"),
        sa.PrimaryKeyConstraint("key", name="pk_documents"),
        sa.UniqueConstraint("content_key", name="uq_documents_content_key"),
        sa.UniqueConstraint("project_id", "id", name="uq_documents_project_id_id"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_documents_project_id_trashed_at", "documents", ["project_id", "trashed_at"])
    op.create_index(
        "ix_documents_project_id_trashed_at_review",
        "documents",
        ["project_id", "trashed_at", "review"],
    )
    op.create_index(
        "ix_documents_project_id_trashed_at_split",
        "documents",
        ["project_id", "trashed_at", "split"],
    )
    op.create_table(
        "corrections",
        sa.Column("id", Int64, nullable=False),
        sa.Column("project_id", Int64, nullable=False),
        sa.Column("document_key", Int64, nullable=False),
        sa.Column("key", PlainText, nullable=False),
        sa.Column("group", PlainText, nullable=False),
        sa.Column("action", PlainText, nullable=False),
        sa.Column("field", PlainText, nullable=True),
        sa.Column("start", Int64, nullable=True),
        sa.Column("end", Int64, nullable=True),
        sa.Column("at", Int64, nullable=True),
        sa.Column("labels", sa.JSON(), nullable=False),
        sa.Column("target", PlainText, nullable=True),
        sa.Column("user", PlainText, nullable=False),
        sa.Column("model", Int64, nullable=True),
        sa.Column("vocabulary_revision", Int64, nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("quote", PlainText, nullable=False),
        _owner("corrections", "document_key", "documents.key"),
        _owner("corrections", "project_id", "projects.id"),
        sa.PrimaryKeyConstraint("id", name="pk_corrections"),
        sa.UniqueConstraint("project_id", "key", name="uq_corrections_project_id_key"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_corrections_document_key", "corrections", ["document_key"])
    op.create_index("ix_corrections_project_id_group", "corrections", ["project_id", "group"])
    op.create_index("ix_corrections_project_id_target", "corrections", ["project_id", "target"])
    op.create_index("ix_corrections_project_id_user", "corrections", ["project_id", "user"])
    op.create_table(
        "document_labels",
        sa.Column("document_key", Int64, nullable=False),
        sa.Column("label", PlainText, nullable=False),
        sa.Column("project_id", Int64, nullable=False),
        sa.Column("split", PlainText, nullable=False),
        _owner("document_labels", "document_key", "documents.key"),
        sa.PrimaryKeyConstraint("document_key", "label", name="pk_document_labels"),
        sqlite_with_rowid=False,
    )
    op.create_index(
        "ix_document_labels_project_id_label_split",
        "document_labels",
        ["project_id", "label", "split"],
    )
    op.create_table(
        "predictions",
        sa.Column("model_key", Int64, nullable=False),
        sa.Column("document_key", Int64, nullable=False),
        sa.Column("missed", Int64, nullable=False),
        sa.Column("extra", Int64, nullable=False),
        sa.Column("labels", sa.JSON(), nullable=False),
        _owner("predictions", "document_key", "documents.key"),
        _owner("predictions", "model_key", "models.key"),
        sa.PrimaryKeyConstraint("model_key", "document_key", name="pk_predictions"),
    )
    op.create_index("ix_predictions_document_key", "predictions", ["document_key"])
    op.create_table(
        "bulk_changes",
        sa.Column("id", Int64, nullable=False),
        sa.Column("project_id", Int64, nullable=False),
        sa.Column("stage", PlainText, nullable=False),
        sa.Column("owner", PlainText, nullable=False),
        sa.Column("host", PlainText, nullable=False),
        sa.Column("seen_at", sa.DateTime(), nullable=False),
        sa.Column("text_floor", Int64, nullable=False),
        sa.Column("moved_labels", sa.JSON(), nullable=True),
        _owner("bulk_changes", "project_id", "projects.id"),
        sa.PrimaryKeyConstraint("id", name="pk_bulk_changes"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "backlog",
        sa.Column("id", Int64, nullable=False),
        sa.Column("project_id", Int64, nullable=False),
        sa.Column("kind", PlainText, nullable=False),
        sa.Column("document", PlainText, nullable=False),
        sa.Column("data", sa.JSON(), nullable=False),
        _owner("backlog", "project_id", "projects.id"),
        sa.PrimaryKeyConstraint("id", name="pk_backlog"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_backlog_project_id_document", "backlog", ["project_id", "document"])
    op.create_table(
        "workers",
        sa.Column("id", PlainText, nullable=False),
        sa.Column("process", sa.JSON(), nullable=False),
        sa.Column("device", PlainText, nullable=False),
        sa.Column("hardware", PlainText, nullable=False),
        sa.Column("heartbeat_at", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_workers"),
    )
    op.create_table(
        "accounts",
        sa.Column("id", Int64, nullable=False),
        sa.Column("name", PlainText, nullable=False),
        sa.Column("folded_name", PlainText, nullable=False),
        sa.Column("role", PlainText, nullable=False),
        sa.Column("password_hash", PlainText, nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("last_login_at", sa.DateTime(), nullable=True),
        sa.PrimaryKeyConstraint("id", name="pk_accounts"),
        sa.UniqueConstraint("folded_name", name="uq_accounts_folded_name"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "logins",
        sa.Column("digest", PlainText, nullable=False),
        sa.Column("account_id", Int64, nullable=False),
        sa.Column("expires_at", sa.DateTime(), nullable=False),
        _owner("logins", "account_id", "accounts.id"),
        sa.PrimaryKeyConstraint("digest", name="pk_logins"),
    )
    op.create_table(
        "tokens",
        sa.Column("id", Int64, nullable=False),
        sa.Column("digest", PlainText, nullable=False),
        sa.Column("account_id", Int64, nullable=False),
        sa.Column("name", PlainText, nullable=False),
        sa.Column("role", PlainText, nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("last_used_at", sa.DateTime(), nullable=True),
        _owner("tokens", "account_id", "accounts.id"),
        sa.PrimaryKeyConstraint("id", name="pk_tokens"),
        sa.UniqueConstraint("digest", name="uq_tokens_digest"),
        sqlite_autoincrement=True,
    )
    for statement in SQLITE_ONLY if op.get_bind().dialect.name == "sqlite" else POSTGRES_ONLY:
        op.execute(statement)
