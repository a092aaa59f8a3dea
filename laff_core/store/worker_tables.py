"""The schema of the workers that serve the queue."""

from sqlalchemy import Column, Table

from laff_core.store.column_types import Json, Moment, PlainText
from laff_core.store.tables import metadata

workers = Table(
    "workers",
    metadata,
    Column("id", PlainText, primary_key=True),
    Column("process", Json, nullable=False),
    Column("device", PlainText, nullable=False),
    Column("hardware", PlainText, nullable=False),
    Column("heartbeat_at", Moment, nullable=False),
)
