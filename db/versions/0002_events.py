"""History's events, the name that a job acts in, and more of labels and documents."""

import sqlalchemy as sa
from alembic import op

from laff_core.store.column_types import Int64, PlainText

revision = "0002"
down_revision = "0001"

SQLITE_ONLY = (
    """CREATE TRIGGER events_are_final BEFORE UPDATE ON events BEGIN
        SELECT RAISE(ABORT, 'the event log is append-only');
    END""",
)

POSTGRES_ONLY = (
    """CREATE OR REPLACE FUNCTION refuse_rewriting() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
        RAISE integrity_constraint_violation USING MESSAGE = TG_TABLE_NAME || ' is append-only';
    END $$""",
    """CREATE TRIGGER events_are_final BEFORE UPDATE ON events
        FOR EACH ROW EXECUTE FUNCTION refuse_rewriting()""",
)


def upgrade() -> None:
    op.create_table(
        "events",
        sa.Column("id", Int64, nullable=False),
        sa.Column("project_id", Int64, nullable=False),
        sa.Column("kind", PlainText, nullable=False),
        sa.Column("user", PlainText, nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("last_correction", Int64, nullable=False),
        sa.Column("model", Int64, nullable=True),
        sa.Column("message", PlainText, nullable=False),
        sa.Column("labels", sa.JSON(), nullable=False),
        sa.Column("documents", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(
            ["project_id"], ["projects.id"], name="fk_events_project_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name="pk_events"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_events_project_id", "events", ["project_id"])
    op.add_column("projects", sa.Column("more", sa.Float(), nullable=False, server_default="0"))
    op.add_column("jobs", sa.Column("user", PlainText, nullable=True))
    op.add_column("labels", sa.Column("dropped_synonyms", sa.JSON(), nullable=True))
    op.add_column("labels", sa.Column("definition", PlainText, nullable=False, server_default=""))
    op.add_column(
        "labels", sa.Column("redefined", sa.Boolean(), nullable=False, server_default=sa.false())
    )
    for name in ("related", "collections", "translations"):
        op.add_column("labels", sa.Column(name, sa.JSON(), nullable=False, server_default="[]"))
    op.add_column("labels", sa.Column("language", PlainText, nullable=False, server_default=""))
    op.add_column("labels", sa.Column("retranslated", sa.JSON(), nullable=True))
    op.add_column(
        "projects",
        sa.Column("language_settled", sa.Boolean(), nullable=False, server_default=sa.true()),
    )
    op.add_column("documents", sa.Column("language", PlainText, nullable=True))
    op.add_column("labels", sa.Column("banned_cues", sa.JSON(), nullable=True))
    op.add_column("documents", sa.Column("fields", sa.JSON(), nullable=True))
    op.add_column(
        "projects", sa.Column("learn_fields", sa.JSON(), nullable=False, server_default="[]")
    )
    op.create_table(
        "document_fields",
        sa.Column("document_key", Int64, nullable=False),
        sa.Column("name", PlainText, nullable=False),
        sa.Column("value", PlainText, nullable=False),
        sa.Column("project_id", Int64, nullable=False),
        sa.ForeignKeyConstraint(
            ["document_key"],
            ["documents.key"],
            name="fk_document_fields_document_key",
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("document_key", "name", "value", name="pk_document_fields"),
        sqlite_with_rowid=False,
    )
    op.create_index(
        "ix_document_fields_project_id_name_value",
        "document_fields",
        ["project_id", "name", "value"],
    )
    is_sqlite = op.get_bind().dialect.name == "sqlite"
    for statement in SQLITE_ONLY if is_sqlite else POSTGRES_ONLY:
        op.execute(statement)
