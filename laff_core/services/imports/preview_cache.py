"""A cache of what a preview read and worked out, so that the import does neither again.

It is an SQLite file beside the upload, and goes when that does. It holds nothing that depends on
the project's documents, so the import still compares with the project as it then is.
"""

import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from types import GenericAlias
from typing import Any, get_args, get_type_hints
from uuid import uuid4

from laff_core import atomic_write
from laff_core.corpus.readers import Entry, ReadOptions, read
from laff_core.corpus.readers.options import Wanted
from laff_core.corpus.records import Record, SourceRecord
from laff_core.errors import LaffError

# No upload's name starts with a dot.
FILE_NAME = ".preview"
_SCHEMA = """
    PRAGMA journal_mode = OFF;
    CREATE TABLE readings (description TEXT);
    CREATE TABLE entries (reading INTEGER, kind TEXT, entry BLOB, source_record BLOB);
    CREATE TABLE results (digest BLOB, name TEXT, result BLOB, UNIQUE (digest, name));
"""
# A source record is bytes, which JSON cannot hold.
_AS_JSON = [name for name in Entry._fields if name != "source_record"]


class PreviewCache:
    """Answers from an `earlier` cache where it can, and notes each answer in a `draft`.

    With neither, it only reads and computes.
    """

    def __init__(
        self, earlier: sqlite3.Connection | None = None, draft: sqlite3.Connection | None = None
    ) -> None:
        self._earlier, self.draft = earlier, draft
        self._readings: list[str] = []

    def entries(
        self, paths: Sequence[Path], wanted: Wanted, options: ReadOptions, revision: int = 0
    ) -> Iterator[Entry]:
        """What `read` gives. `revision` is that of the vocabulary which the options know."""
        if not (self._earlier or self.draft):
            yield from read(paths, wanted, options)
            return
        files = [(x.parent.name, x.name, x.stat().st_size, x.stat().st_mtime_ns) for x in paths]
        plain = replace(options, known_label=None, known_fields=sorted(options.known_fields or ()))
        columns = sorted(options.columns.items())
        # Documents are read in the light of the vocabulary that came before them.
        facts = (self._readings, files, wanted, replace(plain, columns={}), columns, revision)
        self._readings.append(description := repr(facts))
        number = len(self._readings)
        self._write("INSERT INTO readings VALUES (?)", description)
        if any(self._rows("SELECT 1 FROM readings WHERE description = ?", description)):
            query = (
                "SELECT kind, entry, source_record FROM entries WHERE reading = ? ORDER BY rowid"
            )
            for row in self._rows(query, number):
                self._write("INSERT INTO entries VALUES (?, ?, ?, ?)", number, *row)
                yield _decoded(*row)
            return
        for entry in read(paths, wanted, options):
            if self.draft:
                try:
                    self._write("INSERT INTO entries VALUES (?, ?, ?, ?)", number, *_encoded(entry))
                except ValueError:
                    self.draft = None
            yield entry

    def result(self, digest: bytes, name: str, compute: Callable[[], bytes]) -> bytes:
        """Something that follows from a document's text alone."""
        found = self.recall(digest, name)
        found = compute() if found is None else found
        self.keep(digest, name, found)
        return found

    def recall(self, digest: bytes, name: str) -> bytes | None:
        query = "SELECT result FROM results WHERE digest = ? AND name = ?"
        return next((row[0] for row in self._rows(query, digest, name)), None)

    def keep(self, digest: bytes, name: str, result: bytes) -> None:
        self._write("INSERT OR IGNORE INTO results VALUES (?, ?, ?)", digest, name, result)

    def _rows(self, query: str, *values: object) -> Iterator[Any]:
        try:
            yield from self._earlier.execute(query, values) if self._earlier else ()
        except sqlite3.Error as error:
            message = f"The upload's preview cannot be read ({error}). Upload the files again."
            raise LaffError(message) from error

    def _write(self, statement: str, *values: object) -> None:
        """A cache only saves time, so a full disk costs it and nothing else."""
        try:
            if self.draft:
                self.draft.execute(statement, values)
        except sqlite3.Error:
            self.draft = None


@contextmanager
def opened(folder: Path | None, keep: bool) -> Iterator[PreviewCache]:
    """The cache in an upload's folder. With `keep`, a block that ends normally replaces it."""
    if folder is None:
        yield PreviewCache()
        return
    path, draft = folder / FILE_NAME, folder / f"{FILE_NAME}-{uuid4().hex}"
    try:
        with ExitStack() as stack:
            earlier = stack.enter_context(closing(sqlite3.connect(path))) if path.exists() else None
            current = PreviewCache(earlier)
            if keep:
                with suppress(sqlite3.Error):
                    started = stack.enter_context(closing(sqlite3.connect(draft)))
                    started.executescript(_SCHEMA)
                    current.draft = started
            yield current
            whole = False
            with suppress(sqlite3.Error):
                if current.draft:
                    current.draft.commit()
                    whole = True
        if whole:
            with suppress(OSError):
                atomic_write.sync(draft)
                atomic_write.publish(draft, path)
    finally:
        draft.unlink(missing_ok=True)


@cache
def _adapter(kind: str) -> Any:
    from pydantic import TypeAdapter

    record = next(x for x in get_args(Record) if x.__name__ == kind)
    types = get_type_hints(Entry) | {"record": record}
    shape: Any = GenericAlias(tuple, tuple(types[name] for name in _AS_JSON))
    return TypeAdapter(shape)


def _encoded(entry: Entry) -> tuple[str, bytes, bytes | None]:
    kind, source = type(entry.record).__name__, entry.source_record
    values = tuple(getattr(entry, name) for name in _AS_JSON)
    return kind, _adapter(kind).dump_json(values), source.packed() if source else None


def _decoded(kind: str, entry: bytes, source: bytes | None) -> Entry:
    values = dict(zip(_AS_JSON, _adapter(kind).validate_json(entry), strict=True))
    return Entry(**values, source_record=SourceRecord.unpacked(source) if source else None)
