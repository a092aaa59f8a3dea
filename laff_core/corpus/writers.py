"""Rows as JSON Lines and as CSV."""

import csv
import io
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any

import orjson

from laff_core.corpus.readers.source import Source

Row = Mapping[str, Any]

# Spreadsheets run a cell that starts so. An apostrophe in front stops them.
_FORMULA = re.compile(r"'*[=+\-@\t\r]")


def guarded(cell: str) -> str:
    """The cell in a form that no spreadsheet takes for a formula."""
    return f"'{cell}" if _FORMULA.match(cell) else cell


def unguarded(cell: str) -> str:
    """The reverse of `guarded`."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def json_line(row: Row) -> bytes:
    options = orjson.OPT_APPEND_NEWLINE | orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_UTC_Z
    return orjson.dumps(row, option=options)


def csv_lines(columns: Sequence[str], rows: Iterable[Row]) -> Iterator[bytes]:
    """A header and the rows. Lists are joined by |, and text is quoted, so its spaces survive."""
    yield ",".join(columns).encode() + b"\r\n"
    for row in rows:
        line = io.StringIO()
        csv.writer(line, quoting=csv.QUOTE_NONNUMERIC).writerow(_cell(row.get(x)) for x in columns)
        yield line.getvalue().encode()


def read_csv(source: Source, lists: Collection[str]) -> Iterator[tuple[int, Row]]:
    """What `csv_lines` wrote, with line numbers. Empty cells are None, and others are text."""
    csv.field_size_limit(2**31 - 1)
    reader = csv.DictReader((line for _, line in source.lines()), strict=True)
    try:
        for row in reader:
            cells = {name: unguarded(cell) if cell else None for name, cell in row.items() if name}
            listed = {name: (cells.get(name) or "").split("|") for name in lists}
            yield reader.line_num, cells | {x: list(filter(None, listed[x])) for x in lists}
    except csv.Error as error:
        raise source.error(f"it is not valid CSV ({error}).", f"line {reader.line_num}") from None


def _cell(value: Any) -> str | float:
    if value is None:
        return ""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int | float):
        return value
    return guarded("|".join(map(str, value)) if isinstance(value, list | tuple) else str(value))
