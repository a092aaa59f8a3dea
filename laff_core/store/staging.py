"""What an import knows of each document while it reads, kept out of memory.

It is a private SQLite file in the system's temporary folder, whatever the workspace's database is,
and it vanishes with its process.
"""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, fields
from operator import attrgetter
from typing import Any

import orjson

from laff_core.corpus.records import Fields, Split
from laff_core.errors import LaffError
from laff_core.store.paging import batches


@dataclass(slots=True)
class Staged:
    """A document of an import. `content_key` is 0 unless the import stored text for it."""

    id: str
    digest: bytes
    # These two are of the project's document with this id, when this one was read.
    old_digest: bytes | None
    old_split: Split | None
    near_duplicate_key: bytes
    content_key: int
    complete: bool
    split: Split | None
    family: int
    date: str | None
    assignee: str | None
    language: str | None
    # A packed `SourceRecord`.
    source_record: bytes | None
    fields: Fields
    labels: Sequence[str] | None


_NAMES = [field.name for field in fields(Staged)]
_COLUMNS = ", ".join(_NAMES)
_PLAIN = attrgetter(*_NAMES[:-2])
_PUT = (
    f"INSERT INTO staged VALUES ({', '.join('?' * len(_NAMES))}) ON CONFLICT (id) DO UPDATE SET "
    + ", ".join(f"{name} = excluded.{name}" for name in _NAMES[1:])
)
_BATCH = 500


class Staging:
    """Documents in the order in which their ids first came. The last with each id counts."""

    def __init__(self) -> None:
        self._db = sqlite3.connect("", check_same_thread=False)
        self._query("PRAGMA journal_mode = OFF")
        self._query("PRAGMA cache_size = -8000")
        self._query(f"CREATE TABLE staged ({_COLUMNS}, UNIQUE (id))")

    def close(self) -> None:
        self._db.close()

    def __len__(self) -> int:
        return self._query("SELECT max(rowid) FROM staged")[0][0] or 0

    def __iter__(self) -> Iterator[Staged]:
        """Those that have been given may be `put` again in the meantime."""
        query = f"SELECT {_COLUMNS} FROM staged WHERE rowid > ? ORDER BY rowid LIMIT {_BATCH}"
        for after in range(0, len(self), _BATCH):
            yield from map(_staged, self._query(query, after))

    def put(self, documents: Iterable[Staged]) -> None:
        for batch in batches(documents):
            rows = [(*_PLAIN(x), _json(x.fields), _json(x.labels)) for x in batch]
            with _reported(), self._db:
                self._db.executemany(_PUT, rows)

    def find(self, ids: Iterable[str]) -> dict[str, Staged]:
        found = {}
        for batch in batches(ids):
            query = f"SELECT {_COLUMNS} FROM staged WHERE id IN ({', '.join('?' * len(batch))})"
            found.update({row[0]: _staged(row) for row in self._query(query, *batch)})
        return found

    def _query(self, statement: str, *values: Any) -> list[Any]:
        with _reported():
            return self._db.execute(statement, values).fetchall()


def _json(value: object) -> bytes:
    return orjson.dumps(value, default=list)


def _staged(row: Sequence[Any]) -> Staged:
    document = Staged(*row)
    document.complete = bool(document.complete)
    document.fields, document.labels = map(orjson.loads, row[-2:])
    return document


@contextmanager
def _reported() -> Iterator[None]:
    try:
        yield
    except sqlite3.OperationalError as error:
        raise LaffError(
            f"The import could not use the temporary folder: {error}. Make room there, or name "
            "another in TMPDIR. Nothing was imported."
        ) from error
