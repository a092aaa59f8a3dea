"""The tables through which a large change is made in many transactions, and shows in one."""

from sqlalchemy import Column, ForeignKey, Index, Table

from laff_core.store.column_types import Int64, Json, Moment, PlainText
from laff_core.store.tables import metadata

bulk_changes = Table(
    "bulk_changes",
    metadata,
    Column("id", Int64, primary_key=True),
    Column("project_id", Int64, ForeignKey("projects.id", ondelete="CASCADE"), nullable=False),
    # "reading", "staging", "committed" or "over".
    Column("stage", PlainText, nullable=False),
    # Every write names it, so a process whose change was taken over can write nothing.
    Column("owner", PlainText, nullable=False),
    Column("host", PlainText, nullable=False),
    Column("seen_at", Moment, nullable=False),
    # All of its text has higher keys.
    Column("text_floor", Int64, nullable=False),
    # The labels that it withdraws or restores. Null unless it revises the vocabulary.
    Column("moved_labels", Json),
    sqlite_autoincrement=True,
)

# What a bulk change is to do to rows that show already, once it is committed.
backlog = Table(
    "backlog",
    metadata,
    Column("id", Int64, primary_key=True),
    Column("project_id", Int64, ForeignKey("projects.id", ondelete="CASCADE"), nullable=False),
    # "document", with its new columns, or "correction", with an entry for the log.
    Column("kind", PlainText, nullable=False),
    # The document's id.
    Column("document", PlainText, nullable=False),
    Column("data", Json, nullable=False),
    Index(None, "project_id", "document"),
    sqlite_autoincrement=True,
)
