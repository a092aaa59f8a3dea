"""The first schema. laff_core/store/tables.py says what each column means."""

import sqlalchemy as sa
from alembic import op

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


def upgrade() -> None:
    op.create_table(
        "projects",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("language", sa.Text(), nullable=False),
        sa.Column("segmenter", sa.Text(), nullable=False),
        sa.Column("strategy", sa.Text(), nullable=True),
        sa.Column("rare", sa.Float(), nullable=False),
        sa.Column("uri_prefix", sa.Text(), nullable=False),
        sa.Column("active_model", sa.Integer(), nullable=True),
        sa.Column("pinned", sa.Boolean(), nullable=False),
        sa.Column("last_model", sa.Integer(), nullable=False),
        sa.Column("revision", sa.Integer(), nullable=False),
        sa.Column("vocabulary_revision", sa.Integer(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_projects"),
        sa.UniqueConstraint("name", name="uq_projects_name"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "contents",
        sa.Column("key", sa.Integer(), nullable=False),
        sa.Column("project_id", sa.Integer(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("spans", sa.LargeBinary(), nullable=False),
        sa.Column("title", sa.Text(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["project_id"], ["projects.id"], name="fk_contents_project_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("key", name="pk_contents"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_contents_project_id_created_at", "contents", ["project_id", "created_at"])
    op.create_table(
        "idle_deliveries",
        sa.Column("project_id", sa.Integer(), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["project_id"],
            ["projects.id"],
            name="fk_idle_deliveries_project_id",
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("project_id", "key", name="pk_idle_deliveries"),
    )
    op.create_table(
        "jobs",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("project_id", sa.Integer(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("params", sa.JSON(), nullable=False),
        sa.Column("after", sa.Integer(), nullable=True),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("cancelling", sa.Boolean(), nullable=False),
        sa.Column("foreground", sa.Boolean(), nullable=False),
        sa.Column("attempt", sa.Integer(), nullable=False),
        sa.Column("crashes", sa.Integer(), nullable=False),
        sa.Column("worker", sa.JSON(), nullable=True),
        sa.Column("heartbeat_at", sa.DateTime(), nullable=True),
        sa.Column("stage", sa.Text(), nullable=False),
        sa.Column("fraction", sa.Float(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("started_at", sa.DateTime(), nullable=True),
        sa.Column("finished_at", sa.DateTime(), nullable=True),
        sa.Column("error", sa.Text(), nullable=True),
        sa.Column("result", sa.JSON(), nullable=True),
        sa.Column("curves", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(
            ["project_id"], ["projects.id"], name="fk_jobs_project_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name="pk_jobs"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_jobs_project_id_kind", "jobs", ["project_id", "kind"])
    op.create_index("ix_jobs_state", "jobs", ["state"])
    op.create_table(
        "labels",
        sa.Column("project_id", sa.Integer(), nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("parents", sa.JSON(), nullable=False),
        sa.Column("synonyms", sa.JSON(), nullable=False),
        sa.Column("origin", sa.Text(), nullable=False),
        sa.Column("since", sa.Integer(), nullable=False),
        sa.Column("renamed", sa.Boolean(), nullable=False),
        sa.Column("withdrawn", sa.Integer(), nullable=False),
        sa.Column("successor", sa.Text(), nullable=True),
        sa.Column("notation", sa.Text(), nullable=False),
        sa.Column("deprecated", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(
            ["project_id"], ["projects.id"], name="fk_labels_project_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("project_id", "id", name="pk_labels"),
    )
    op.create_table(
        "models",
        sa.Column("key", sa.Integer(), nullable=False),
        sa.Column("project_id", sa.Integer(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("recipe", sa.Text(), nullable=False),
        sa.Column("settings", sa.JSON(), nullable=False),
        sa.Column("base", sa.Integer(), nullable=True),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("seconds", sa.Float(), nullable=False),
        sa.Column("size", sa.BigInteger(), nullable=False),
        sa.Column("documents", sa.Integer(), nullable=False),
        sa.Column("last_correction", sa.Integer(), nullable=False),
        sa.Column("scores", sa.JSON(), nullable=False),
        sa.Column("checked", sa.Integer(), nullable=False),
        sa.Column("notes", sa.JSON(), nullable=False),
        sa.Column("comparison", sa.JSON(), nullable=True),
        sa.Column("trained_on", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["project_id"], ["projects.id"], name="fk_models_project_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("key", name="pk_models"),
        sa.UniqueConstraint("project_id", "number", name="uq_models_project_id_number"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "documents",
        sa.Column("key", sa.Integer(), nullable=False),
        sa.Column("project_id", sa.Integer(), nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("content_key", sa.Integer(), nullable=False),
        sa.Column("digest", sa.LargeBinary(), nullable=False),
        sa.Column("near_duplicate_key", sa.LargeBinary(), nullable=False),
        sa.Column("family", sa.BigInteger(), nullable=False),
        sa.Column("imported_labels", sa.JSON(), nullable=False),
        sa.Column("imported_complete", sa.Boolean(), nullable=False),
        sa.Column("imported_split", sa.Text(), nullable=False),
        sa.Column("vocabulary_revision", sa.Integer(), nullable=False),
        sa.Column("split", sa.Text(), nullable=False),
        sa.Column("labels", sa.JSON(), nullable=False),
        sa.Column("review", sa.Text(), nullable=False),
        sa.Column("confirmed_at", sa.DateTime(), nullable=True),
        sa.Column("unanchored", sa.Integer(), nullable=False),
        sa.Column("corrected", sa.Boolean(), nullable=False),
        sa.Column("assignee", sa.Text(), nullable=True),
        sa.Column("date", sa.Text(), nullable=True),
        sa.Column("trashed_at", sa.DateTime(), nullable=True),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(["content_key"], ["contents.key"], name="fk_documents_content_key"),
        sa.ForeignKeyConstraint(
            ["project_id"], ["projects.id"], name="fk_documents_project_id", ondelete="CASCADE"
        ),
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
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("project_id", sa.Integer(), nullable=False),
        sa.Column("document_key", sa.Integer(), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("group", sa.Text(), nullable=False),
        sa.Column("action", sa.Text(), nullable=False),
        sa.Column("field", sa.Text(), nullable=True),
        sa.Column("start", sa.Integer(), nullable=True),
        sa.Column("end", sa.Integer(), nullable=True),
        sa.Column("at", sa.Integer(), nullable=True),
        sa.Column("labels", sa.JSON(), nullable=False),
        sa.Column("target", sa.Text(), nullable=True),
        sa.Column("user", sa.Text(), nullable=False),
        sa.Column("model", sa.Integer(), nullable=True),
        sa.Column("vocabulary_revision", sa.Integer(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("quote", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["document_key"],
            ["documents.key"],
            name="fk_corrections_document_key",
            ondelete="CASCADE",
        ),
        sa.ForeignKeyConstraint(
            ["project_id"], ["projects.id"], name="fk_corrections_project_id", ondelete="CASCADE"
        ),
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
        sa.Column("document_key", sa.Integer(), nullable=False),
        sa.Column("label", sa.Text(), nullable=False),
        sa.Column("project_id", sa.Integer(), nullable=False),
        sa.Column("split", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["document_key"],
            ["documents.key"],
            name="fk_document_labels_document_key",
            ondelete="CASCADE",
        ),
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
        sa.Column("model_key", sa.Integer(), nullable=False),
        sa.Column("document_key", sa.Integer(), nullable=False),
        sa.Column("missed", sa.Integer(), nullable=False),
        sa.Column("extra", sa.Integer(), nullable=False),
        sa.Column("labels", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(
            ["document_key"],
            ["documents.key"],
            name="fk_predictions_document_key",
            ondelete="CASCADE",
        ),
        sa.ForeignKeyConstraint(
            ["model_key"], ["models.key"], name="fk_predictions_model_key", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("model_key", "document_key", name="pk_predictions"),
    )
    op.create_index("ix_predictions_document_key", "predictions", ["document_key"])
    if op.get_bind().dialect.name == "sqlite":
        for statement in SQLITE_ONLY:
            op.execute(statement)
