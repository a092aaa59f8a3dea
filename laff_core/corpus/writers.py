"""Rows as JSON Lines and as CSV."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import orjson

Row = Mapping[str, Any]

# Spreadsheets run a cell that starts so, some after trimming it. An apostrophe stops them.
_FORMULA = re.compile(r"'*(?:\s*[=+\-@]|[\t\r\n])")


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


def _cell(value: Any) -> str | float:
    if value is None:
        return ""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int | float):
        return value
    return guarded("|".join(map(str, value)) if isinstance(value, list | tuple) else str(value))
