"""Copying every row from one database to another, of either kind and at any version."""

from collections.abc import Generator, Sequence
from contextlib import closing
from typing import Any

from sqlalchemy import (
    JSON,
    Column,
    ColumnElement,
    Connection,
    MetaData,
    Table,
    Text,
    cast,
    func,
    inspect,
    select,
)
from sqlalchemy.exc import IntegrityError

from laff_core.progress import Listener, Progress
from laff_core.store import schema
from laff_core.store.backends import pairing
from laff_core.store.backends.base import Backend, DamagedError

# Each database has these in a form of its own.
_NOT_DATA = ("alembic_version", "content_search", pairing.TABLE.name)
_STREAMED = {"yield_per": 100}

# A database, and a transaction on it.
Open = tuple[Backend, Connection]


def tables(db: Connection) -> list[Table]:
    """The tables as the database has them, perhaps older than tables.py. Owners come first."""
    found = MetaData()
    names = [name for name in inspect(db).get_table_names() if not name.startswith(_NOT_DATA)]
    found.reflect(db, only=names)
    return found.sorted_tables


def counts(db: Connection) -> dict[str, int]:
    return {table.name: _count(db, table) for table in tables(db)}


def copy(source: Open, target: Open, listener: Listener, searchable: bool = True) -> dict[str, int]:
    """Give an empty database the schema and rows of another, and say how many each table has.

    A copy that is not `searchable` must be in SQLite, and is fit only to be copied again.
    """
    (origin, old), (destination, new) = source, target
    with origin.explaining():
        version = schema.stored_version(old)
    schema.upgrade(new, str(version))
    if not searchable:
        new.exec_driver_sql("DROP TRIGGER contents_added")
    planned = tables(new)
    with origin.explaining():
        expected = {table.name: _count(old, table) for table in planned}
        last_keys = origin.last_keys(old)
    done, total = 0, sum(expected.values())

    def rows(table: Table) -> Generator[Sequence[Any], None, None]:
        nonlocal done
        query = select(*map(_as_stored, table.columns)).order_by(*table.primary_key)
        with origin.explaining(), old.execute(query, execution_options=_STREAMED) as found:
            for batch in found.partitions():
                listener(Progress(f"Copying {table.name.replace('_', ' ')}", done / total))
                done += len(batch)
                yield from batch

    for table in planned:
        for column in table.columns:
            # JSON passes as text, so that it stays the same to the letter.
            is_text = isinstance(column.type, JSON | Text)
            column.type = Text() if is_text else column.type.as_generic()
        try:
            with closing(rows(table)) as stream:
                destination.load(new, table, stream)
        except IntegrityError as error:
            raise DamagedError(f"The table {table.name} is damaged: {error.orig}.") from error
        if (arrived := _count(new, table)) != expected[table.name]:
            raise DamagedError(
                f"Of {expected[table.name]:,} rows in {table.name}, {arrived:,} could be copied."
            )
        # SQLite keeps no count for a table that may use its keys again.
        if (key := table.autoincrement_column) is not None:
            highest = new.scalar(select(func.max(key))) or 0
            last_keys[table.name] = max(highest, last_keys.get(table.name, 0))
    destination.skip_keys(new, last_keys)
    return expected


def _as_stored(column: Column[Any]) -> ColumnElement[Any]:
    return cast(column, Text) if isinstance(column.type, Text) else column


def _count(db: Connection, table: Table) -> int:
    return db.scalar(select(func.count()).select_from(table)) or 0
