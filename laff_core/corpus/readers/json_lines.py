"""JSON Lines: one document or label a line."""

import json
import re
from collections.abc import Iterator

from laff_core.corpus.readers.rows import to_entry
from laff_core.corpus.readers.source import Entry, Source


def recognises(source: Source) -> bool:
    """By name too, so that a broken first line is reported and not taken for plain text."""
    return source.suffix in (".jsonl", ".ndjson") or bool(re.match(r'\{\s*"', source.opening))


def read(source: Source) -> Iterator[Entry]:
    """Stream the file, passing over blank lines."""
    for number, line in source.lines():
        # Joining files leaves their byte order marks in the middle.
        line = line.strip().lstrip("\ufeff")
        if line:
            yield to_entry(source, parse(source, line, number), f"line {number}")


def parse(source: Source, text: str, first_line: int = 1) -> object:
    """Parse JSON that starts on the given line of the file."""
    try:
        return json.loads(text, strict=False)
    except json.JSONDecodeError as error:
        cause = error.msg.removesuffix(" at").removesuffix(" starting")
        message = f"it is not valid JSON ({cause}, at column {error.colno}). Repair or remove it."
        raise source.error(message, f"line {first_line + error.lineno - 1}") from None
    except (RecursionError, ValueError):
        message = "its JSON is nested too deeply or holds too long a number. Repair or remove it."
        raise source.error(message, f"line {first_line}") from None
