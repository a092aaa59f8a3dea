"""Releases with their machine labels, and the rules for suggestions."""

import sqlalchemy as sa
from alembic import op

from laff_core.store.column_types import Int64, PlainText

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.create_table(
        "releases",
        sa.Column("project_id", Int64, nullable=False),
        sa.Column("number", Int64, nullable=False, autoincrement=False),
        sa.Column("user", PlainText, nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("model", Int64, nullable=False),
        sa.Column("precision", sa.Float(), nullable=False),
        sa.Column("recall", sa.Float(), nullable=True),
        sa.Column("least_quality", sa.Float(), nullable=False),
        sa.Column("least_score", sa.Float(), nullable=False),
        sa.Column("calibration_size", Int64, nullable=False),
        sa.Column("documents", Int64, nullable=False),
        sa.ForeignKeyConstraint(
            ["project_id"], ["projects.id"], name="fk_releases_project_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("project_id", "number", name="pk_releases"),
    )
    op.add_column("documents", sa.Column("release", Int64, nullable=True))
    op.add_column("documents", sa.Column("machine_labels", sa.JSON(), nullable=True))
    op.add_column("documents", sa.Column("audited_labels", sa.JSON(), nullable=True))
    op.create_index("ix_documents_project_id_release", "documents", ["project_id", "release"])
    op.add_column("predictions", sa.Column("quality", sa.Float(), nullable=True))
    op.add_column("models", sa.Column("fitted_to", sa.LargeBinary(), nullable=True))
    for name in ("exclude", "exclude_branches", "exclude_collections"):
        op.add_column("projects", sa.Column(name, sa.JSON(), nullable=False, server_default="[]"))
    op.add_column("projects", sa.Column("max_labels", Int64, nullable=True))
    op.add_column(
        "projects",
        sa.Column("most_specific", sa.Boolean(), nullable=False, server_default=sa.false()),
    )
