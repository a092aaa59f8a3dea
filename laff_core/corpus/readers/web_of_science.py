"""Web of Science's plain text: a tag of two characters on each line, and ER after each record.

Its tab-delimited files are tables, with the same tags as their header.
"""

import re
from collections.abc import Iterator

from laff_core.corpus.readers import limits, rows
from laff_core.corpus.readers.rows import Row
from laff_core.corpus.readers.source import Entry, Source
from laff_core.corpus.records import Layout

_OPENING = re.compile(r"FN [^\r\n]*\s+VR \d|PT [A-Z][ \r]*[\r\n][A-Z][A-Z\d] ")
_TAGGED = re.compile(r"([A-Z][A-Z\d])(?:\s(.*))?", re.S)
# In these, a further line is a further item. In the others, it goes on with the text.
_ONE_A_LINE = frozenset(("AU", "AF", "BA", "BF", "BE", "CA", "GP", "C1", "CR"))
_OF_THE_FILE = ("FN", "VR", "EF")


def recognises(source: Source) -> bool:
    return _OPENING.match(source.opening) is not None


def read(source: Source) -> Iterator[Entry]:
    return rows.read(source, Layout("Web of Science"), _records(source), table=True)


def _records(source: Source) -> Iterator[Row]:
    record: dict[str, list[str]] = {}
    lines: list[str] = []
    start = length = 0
    for number, line in source.lines():
        # Joined files have their byte order marks in the middle, even right after EF.
        tagged = _TAGGED.fullmatch(line := line.rpartition("\ufeff")[2].rstrip())
        tag = tagged[1] if tagged else ""
        if (length := length + len(line)) > limits.LONGEST_RECORD:
            raise source.error(limits.too_long(limits.LONGEST_RECORD), f"line {start}")
        if record and (tag == "ER" or (tag == "PT" and "PT" in record)):
            joined = {x: ("; " if x in _ONE_A_LINE else " ").join(y) for x, y in record.items()}
            yield Row(joined, f"line {start}")
            record, lines, length = {}, [], 0
        if tagged and tag not in ("ER", *_OF_THE_FILE):
            start = start if record else number
            lines = record.setdefault(tag, [])
            line = tagged[2] or ""
        elif tagged:
            continue
        lines += filter(None, [line.strip()])
    if record:
        message = "it is cut short, since this record has no closing ER. Export it again."
        raise source.error(message, f"line {start}")
