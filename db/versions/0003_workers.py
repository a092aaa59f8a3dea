"""Add workers, and what a job needs of one."""

import sqlalchemy as sa
from alembic import op

from laff_core.store.column_types import Int64, PlainText

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.add_column("jobs", sa.Column("needs", PlainText, nullable=False, server_default="cpu"))
    op.add_column("jobs", sa.Column("host", PlainText))
    op.add_column("jobs", sa.Column("device", PlainText))
    op.add_column("jobs", sa.Column("kills", Int64, nullable=False, server_default="0"))
    op.add_column("jobs", sa.Column("interruption", PlainText))
    op.add_column("jobs", sa.Column("reached", sa.Float(), nullable=False, server_default="0"))
    op.add_column("jobs", sa.Column("seconds_left", sa.Float()))
    op.create_table(
        "workers",
        sa.Column("id", PlainText, nullable=False),
        sa.Column("process", sa.JSON(), nullable=False),
        sa.Column("device", PlainText, nullable=False),
        sa.Column("hardware", PlainText, nullable=False),
        sa.Column("heartbeat_at", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_workers"),
    )
