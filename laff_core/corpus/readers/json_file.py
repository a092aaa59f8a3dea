"""JSON: a list of documents or labels, or just one. Unlike JSON Lines it is read whole."""

import re
from collections.abc import Iterator

from laff_core.corpus.readers.json_lines import parse
from laff_core.corpus.readers.rows import to_entry
from laff_core.corpus.readers.source import Entry, Source

# A list of objects, or an object that is spread over lines.
_OPENING = re.compile(r'\[\s*(\{\s*"|\]\s*$)|\{[ \t]*[\r\n]\s*"')


def recognises(source: Source) -> bool:
    """An object on one line is left to JSON Lines, whatever the file is called."""
    if source.suffix == ".json" and not source.opening.startswith("{"):
        return True
    return bool(_OPENING.match(source.opening))


def read(source: Source) -> Iterator[Entry]:
    """Read each item of the list."""
    content = parse(source, source.text())
    items = content if isinstance(content, list) else [content]
    for number, item in enumerate(items, start=1):
        yield to_entry(source, item, f"item {number}")._replace(fraction=number / len(items))
