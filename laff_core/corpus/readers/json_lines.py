"""JSON Lines: one document or label a line."""

import json
import re
from collections.abc import Iterator

from laff_core.corpus.readers import json_shapes, rows
from laff_core.corpus.readers.rows import Row
from laff_core.corpus.readers.source import Entry, FileError, Source
from laff_core.corpus.records import Layout

SUFFIXES = (".jsonl", ".ndjson")
TOO_DEEP = "its JSON is nested too deeply or holds too long a number. Repair or remove it."


def recognises(source: Source) -> bool:
    """By name too, so that a broken first line is reported and not taken for plain text."""
    named = source.suffix in SUFFIXES and not source.binary
    return named or bool(re.match(r'\{\s*"', source.opening))


def read(source: Source) -> Iterator[Entry]:
    return rows.read(source, Layout("JSON Lines"), _rows(source))


def parse(source: Source, text: str, first_line: int = 1) -> object:
    """Parse JSON that starts on the given line of the file."""
    try:
        return json.loads(text, strict=False)
    except json.JSONDecodeError as error:
        raise invalid(source, error, first_line + error.lineno - 1, error.colno) from None
    except (RecursionError, ValueError):
        raise source.error(TOO_DEEP, f"line {first_line}") from None


def invalid(source: Source, error: json.JSONDecodeError, line: int, column: int) -> FileError:
    cause = error.msg.removesuffix(" at").removesuffix(" starting")
    message = f"it is not valid JSON ({cause}, at column {column}). Repair or remove it."
    return source.error(message, f"line {line}")


def _rows(source: Source) -> Iterator[Row | Entry]:
    for number, line in source.lines():
        # Joining files leaves their byte order marks in the middle.
        if line := line.strip().lstrip("\ufeff").removesuffix(","):
            try:
                yield json_shapes.to_row(source, parse(source, line, number), f"line {number}")
            except FileError as error:
                yield source.reject(error.reason, f"line {number}", line)
