"""The rows of a user's own table, with a column of subjects beside them."""

import codecs
import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, datetime, time
from tempfile import TemporaryFile
from typing import IO, Any

import orjson

from laff_core.corpus.catalogue.descriptions import Outgoing
from laff_core.corpus.formulas import guarded
from laff_core.corpus.list_cells import join_list
from laff_core.corpus.records import SourceRecord
from laff_core.corpus.writers import write_cells

# The second is there only if some row has machine labels, which must not pass for a person's.
SUBJECTS, MACHINE_SUBJECTS = "LAFF subjects", "LAFF machine subjects"

_MOMENTS: dict[str, Any] = {"datetime": datetime, "date": date, "time": time}
# In place of the cell that is the document's text, which is stored already.
_THE_TEXT = ["text"]
_NUMBER = re.compile(r"[-+]?[\d.,]*(?:[eE][-+]?\d+)?%?")

# A column's name, and how many before it have the same.
_Column = tuple[str, int]


def table_row(
    header: Sequence[str], cells: Sequence[object], delimiter: str, text: str
) -> SourceRecord | None:
    """A row to keep. A workbook has no `delimiter`."""
    if not (header and cells):
        return None
    kept = [_THE_TEXT if text and cell == text else _stored(cell) for cell in cells]
    return SourceRecord("csv" if delimiter else "xlsx", orjson.dumps([delimiter, header, kept]))


def write_csv(stream: IO[bytes], records: Iterable[Outgoing]) -> None:
    """With the delimiter that most rows came with."""
    delimiters: Counter[str] = Counter()
    stream.write(codecs.BOM_UTF8)
    for cells in _table(records, delimiters):
        line, delimiter = io.StringIO(), max(delimiters, key=delimiters.__getitem__, default=",")
        csv.writer(line, delimiter=delimiter).writerow(map(_as_text, cells))
        stream.write(line.getvalue().encode())


def write_excel(stream: IO[bytes], records: Iterable[Outgoing]) -> list[str]:
    return write_cells(stream, _table(records, Counter()))


def _table(records: Iterable[Outgoing], delimiters: Counter[str]) -> Iterator[list[Any]]:
    """The header and the rows. Rows from different files share the columns of the same name."""
    columns: dict[_Column, int] = {}
    added = {SUBJECTS: None}
    with TemporaryFile() as spool:
        for document, source, subjects in records:
            brief = ["", ["id", "title", "text"], [document.id, document.title, document.text]]
            delimiter, header, cells = orjson.loads(source.data) if source else brief
            delimiters.update(delimiter)
            places = [columns.setdefault(x, len(columns)) for x in _columns(header, len(cells))]
            cells = [document.text if x == _THE_TEXT else x for x in cells]
            names = {SUBJECTS: join_list(x.name for x in subjects if not x.machine)}
            names[MACHINE_SUBJECTS] = join_list(x.name for x in subjects if x.machine)
            added |= {name: None for name, cell in names.items() if cell}
            spool.write(orjson.dumps([places, cells, names], option=orjson.OPT_APPEND_NEWLINE))
        # A table that has been through LAFF before has these already.
        own = {x: columns.setdefault((x, 0), len(columns)) for x in added}
        own |= {x: columns[x, 0] for x in (MACHINE_SUBJECTS,) if (x, 0) in columns}
        yield [name for name, _ in columns]
        spool.seek(0)
        for places, cells, names in map(orjson.loads, spool):
            row = dict(zip(places, map(_restored, cells), strict=False))
            row |= {at: names[name] for name, at in own.items() if any(names.values())}
            yield [row.get(at) for at in range(len(columns))]


def _columns(header: Sequence[str], width: int) -> Iterator[_Column]:
    seen: Counter[str] = Counter()
    for name in [*header, *[""] * (width - len(header))]:
        yield name, seen[name]
        seen[name] += 1


def _stored(cell: object) -> object:
    if isinstance(cell, date | time):
        return [type(cell).__name__, cell.isoformat()]
    if isinstance(cell, int) and abs(cell) >= 2**63:
        return str(cell)
    if cell is None or isinstance(cell, int | float):
        return cell
    return str(cell).encode(errors="replace").decode()


def _restored(cell: Any) -> object:
    return _MOMENTS[cell[0]].fromisoformat(cell[1]) if isinstance(cell, list) else cell


def _as_text(cell: object) -> object:
    if isinstance(cell, date | time):
        return cell.isoformat().removesuffix("T00:00:00")
    return guarded(cell) if isinstance(cell, str) and not _NUMBER.fullmatch(cell) else cell
