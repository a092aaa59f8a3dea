"""TSV and CSV with a header: a vocabulary, or documents if there is a text column."""

import csv
import re
from collections import deque
from collections.abc import Iterator
from itertools import islice

from laff_core.corpus.readers.rows import columns, to_entry
from laff_core.corpus.readers.source import Entry, Source

_DELIMITERS = ("\t", ",", ";", "|")
# People put titles and notes above a header.
_LINES_ABOVE_HEADER = 10
_LONGEST_CELL = 2**31 - 1
_LINES_IN_CELL = 2000
_INSIDE = r'(?:[^"]++|"")*+'
_CELL = re.compile(rf'\t(?:"({_INSIDE})"(?=\t|\Z)|([^\t]*))')
_OPEN_CELL = re.compile(rf'(?:"{_INSIDE}"\t|(?!")[^\t]*+\t)*+"{_INSIDE}')
_CLOSED = re.compile(rf'{_INSIDE}"(?=[\t\r\n]|\Z)')


def recognises(source: Source) -> bool:
    """A file by any other name is a table only if it opens with a header."""
    if source.suffix in (".tsv", ".csv"):
        return not source.binary
    first_line = source.opening.splitlines()[0]
    return any(_header_size(first_line, delimiter) > 1 for delimiter in _DELIMITERS[:3])


def read(source: Source) -> Iterator[Entry]:
    """Stream the rows below the header, passing over empty ones."""
    # The writers use this package, so importing them at the top would be circular.
    from laff_core.corpus.writers import unguarded

    header_line, delimiter = _find_header(source)
    rows = _rows(source, header_line, delimiter)
    header = [name.strip() for name in next(rows)[1]]
    fields = columns(tuple(header))
    if {"field", "start", "end"} <= set(header):
        message = "it lists segments or corrections, not documents. Export as JSON Lines instead."
        raise source.error(message, f"line {header_line}")
    for name in fields.values():
        if header.count(name) > 1:
            message = f"two columns are called {name!r}. Rename or remove one."
            raise source.error(message, f"line {header_line}")
    for number, cells in rows:
        if not "".join(cells).strip() or cells == header:
            continue
        if "".join(cells[len(header) :]).strip():
            message = (
                f"it has {len(cells)} cells, but the header has {len(header)}. "
                f"Look for a stray {delimiter!r}."
            )
            raise source.error(message, f"line {number}")
        row: dict[str, str | None] = dict.fromkeys(header)
        row.update(zip(header, map(unguarded, cells), strict=False))
        # A table cannot write an empty list, so only labels_complete can say that none applies.
        stated = row.get(fields.get("labels_complete", ""))
        if "labels" in fields and not (row[fields["labels"]] or "").strip() and not stated:
            row[fields["labels"]] = None
        yield to_entry(source, row, f"line {number}")


def _header_size(line: str, delimiter: str) -> int:
    """How many known columns the line names, or 0 if they are not enough for a header."""
    fields = columns(tuple(line[:2000].split(delimiter)))
    return 0 if fields.keys().isdisjoint(("name", "title", "text")) else len(fields)


def _find_header(source: Source) -> tuple[int, str]:
    lines = islice((line for line in source.lines() if line[1].strip()), _LINES_ABOVE_HEADER)
    candidates = [
        (_header_size(line, delimiter), number, delimiter)
        for number, line in lines
        for delimiter in (_DELIMITERS if source.suffix != ".csv" else (",", *_DELIMITERS))
    ]
    # Below the first row, one known name may well be a value.
    first = candidates[0][1]
    size, number, delimiter = max(
        (x for x in candidates if x[0] > 1 or x[1] == first), key=lambda candidate: candidate[0]
    )
    if not size:
        raise source.error(
            "it has no header that LAFF knows. Name the columns id, name, parents and synonyms "
            "for a vocabulary, or id, title, text and labels for documents.",
            f"line {number}",
        )
    return number, delimiter


def _rows(source: Source, first_line: int, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    lines = islice(source.lines(), first_line - 1, None)
    if delimiter == "\t":
        yield from _tab_rows(lines)
        return
    csv.field_size_limit(_LONGEST_CELL)
    reader = csv.reader(
        (line for _, line in lines), delimiter=delimiter, skipinitialspace=True, strict=True
    )
    number = first_line
    try:
        for cells in reader:
            yield number, cells
            number = first_line + reader.line_num
    except csv.Error as error:
        message = f"its quotation marks do not match ({error}). Write a mark inside a cell twice."
        raise source.error(message, f"line {number}") from None


def _tab_rows(lines: Iterator[tuple[int, str]]) -> Iterator[tuple[int, list[str]]]:
    """TSV has no quoting, but spreadsheets add it, so a cell that is wholly quoted is unquoted."""
    ahead: deque[tuple[int, str]] = deque()
    while current := (ahead.popleft() if ahead else next(lines, None)):
        number, row = current
        while _OPEN_CELL.fullmatch(row):
            ahead.extend(islice(lines, _LINES_IN_CELL - len(ahead)))
            closing = _CLOSED.match("".join(line for _, line in ahead))
            if closing is None:
                break
            end = len(row) + closing.end()
            while len(row) < end:
                row += ahead.popleft()[1]
        row = row.rstrip("\r\n")
        if '"' in row:
            cells = _CELL.findall("\t" + row)
            yield number, [quoted.replace('""', '"') or plain for quoted, plain in cells]
        else:
            yield number, row.split("\t")
