"""Add bulk changes and their backlog."""

import sqlalchemy as sa
from alembic import op

from laff_core.store.column_types import Int64, PlainText

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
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
        sa.ForeignKeyConstraint(
            ["project_id"], ["projects.id"], name="fk_bulk_changes_project_id", ondelete="CASCADE"
        ),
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
        sa.ForeignKeyConstraint(
            ["project_id"], ["projects.id"], name="fk_backlog_project_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name="pk_backlog"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_backlog_project_id_document", "backlog", ["project_id", "document"])
