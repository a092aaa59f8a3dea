"""The records that documents came as, and which documents have been exported."""

import sqlalchemy as sa
from alembic import op

from laff_core.store.column_types import Int64, PlainText

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.add_column(
        "projects", sa.Column("subject_scheme", PlainText, nullable=False, server_default="")
    )
    op.create_table(
        "source_records",
        sa.Column("document_key", Int64, nullable=False),
        sa.Column("family", PlainText, nullable=False),
        sa.Column("project_id", Int64, nullable=False),
        sa.Column("format", PlainText, nullable=False),
        sa.Column("encoding", PlainText, nullable=False),
        sa.Column("data", sa.LargeBinary(), nullable=False),
        _of_a_document("source_records"),
        sa.PrimaryKeyConstraint("document_key", "family", name="pk_source_records"),
    )
    op.create_index(
        "ix_source_records_project_id_format_document_key",
        "source_records",
        ["project_id", "format", "document_key"],
    )
    op.create_table(
        "exported_documents",
        sa.Column("document_key", Int64, nullable=False),
        sa.Column("project_id", Int64, nullable=False),
        sa.Column("batch", Int64, nullable=False),
        sa.Column("confirmed_at", sa.DateTime(), nullable=True),
        sa.Column("release", Int64, nullable=True),
        _of_a_document("exported_documents"),
        sa.PrimaryKeyConstraint("document_key", name="pk_exported_documents"),
    )
    op.create_index(
        "ix_exported_documents_project_id_batch", "exported_documents", ["project_id", "batch"]
    )


def _of_a_document(table: str) -> sa.ForeignKeyConstraint:
    return sa.ForeignKeyConstraint(
        ["document_key"], ["documents.key"], name=f"fk_{table}_document_key", ondelete="CASCADE"
    )
