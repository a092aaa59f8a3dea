"""What each confirmation took, blind double indexing, and notes for colleagues."""

import sqlalchemy as sa
from alembic import op

from laff_core.store.column_types import Int64, PlainText

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.add_column(
        "projects",
        sa.Column("figures_by_person", sa.Boolean(), nullable=False, server_default=sa.true()),
    )
    op.add_column("corrections", sa.Column("suggested", sa.JSON(), nullable=True))
    op.add_column("corrections", sa.Column("seconds", sa.Float(), nullable=True))
    op.add_column(
        "corrections", sa.Column("blind", sa.Boolean(), nullable=False, server_default=sa.false())
    )
    for name in ("second_assignee", "double_indexing", "finished_by"):
        op.add_column("documents", sa.Column(name, PlainText, nullable=True))
    op.create_table(
        "notes",
        sa.Column("id", Int64, nullable=False),
        sa.Column("project_id", Int64, nullable=False),
        sa.Column("document_key", Int64, nullable=True),
        sa.Column("term", PlainText, nullable=True),
        sa.Column("text", PlainText, nullable=False),
        sa.Column("user", PlainText, nullable=False),
        sa.Column("recipient", PlainText, nullable=True),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("closed_at", sa.DateTime(), nullable=True),
        sa.ForeignKeyConstraint(
            ["project_id"], ["projects.id"], name="fk_notes_project_id", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["document_key"], ["documents.key"], name="fk_notes_document_key", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name="pk_notes"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_notes_document_key", "notes", ["document_key"])
    op.create_index("ix_notes_project_id_closed_at", "notes", ["project_id", "closed_at"])
