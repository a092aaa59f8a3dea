"""Rows as JSON Lines, CSV, Excel and Parquet. In none of them does text become a formula."""

import codecs
import csv
import io
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from datetime import date, datetime, time
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from traceback import walk_tb
from typing import IO, Any, NamedTuple
from zipfile import ZipFile

import orjson

from laff_core.atomic_write import atomic_write
from laff_core.corpus.formulas import guarded, needs_guard
from laff_core.corpus.list_cells import join_list
from laff_core.errors import InputError

Row = Mapping[str, Any]
# Each column's name and type: str, int, float, bool, or list for a list of strings.
Columns = Mapping[str, type]

_EXCEL_ROWS, _EXCEL_COLUMNS, _EXCEL_CHARACTERS = 1_048_576, 16_384, 32_767
_EXCEL_WIDTHS = {"document": 40, "title": 40, "text": 70, "evidence": 70, "name": 30}
_EXCEL_WRAPPED = {"quote": 80, "meaning": 100}
CUT_MARK = " […cut]"
_CUTS_NAMED = 3
_PARQUET_GROUP = 5000


class Worksheet(NamedTuple):
    """One table of a workbook. No name takes Excel's usual one."""

    name: str | None
    columns: Columns
    rows: Iterable[Row]


def json_line(row: Row) -> bytes:
    options = orjson.OPT_APPEND_NEWLINE | orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_UTC_Z
    return orjson.dumps(row, option=options)


def csv_lines(columns: Iterable[str], rows: Iterable[Row]) -> Iterator[bytes]:
    """A header and the rows. Lists are joined by |, and text is quoted, so its spaces survive."""
    names, header = list(columns), io.StringIO()
    csv.writer(header).writerow(map(guarded, names))
    yield header.getvalue().encode()
    for row in rows:
        line = io.StringIO()
        csv.writer(line, quoting=csv.QUOTE_NONNUMERIC).writerow(_cell(row.get(x)) for x in names)
        yield line.getvalue().encode()


def write_table(stream: IO[bytes], format: str, columns: Columns, rows: Iterable[Row]) -> list[str]:
    """Write a whole file, and return notes for the user on whatever its format could not hold.

    JSON Lines has all of a row's keys, and the others only `columns`.
    """
    if format not in TABLE_FORMATS:
        raise InputError(f"There is no format called {format!r}. Use: {', '.join(TABLE_FORMATS)}.")
    return TABLE_FORMATS[format](stream, columns, rows) or []


def write_sheets(stream: IO[bytes], format: str, sheets: Sequence[Worksheet]) -> list[str]:
    """Like `write_table`. Excel gets every sheet, and the other formats the first."""
    if format != "xlsx":
        return write_table(stream, format, sheets[0].columns, sheets[0].rows)
    with _workbook(stream) as book:
        cut = [cell for sheet in sheets for cell in _write_sheet(book, *sheet)]
    return [_cut_note(cut)] if cut else []


def write_cells(stream: IO[bytes], rows: Iterable[Sequence[Any]]) -> list[str]:
    """A workbook of cells that keep their types, under a header that may repeat names."""
    cut = []
    with _workbook(stream) as book:
        sheet, bold = book.add_worksheet(), book.add_format({"bold": True})
        literal = book.add_format({"quote_prefix": True})
        patterns = {"day": "yyyy-mm-dd", "time": "hh:mm:ss", "both": "yyyy-mm-dd hh:mm:ss"}
        moments = {name: book.add_format({"num_format": x}) for name, x in patterns.items()}
        sheet.freeze_panes(1, 0)
        for number, row in enumerate(rows):
            if number >= _EXCEL_ROWS or len(row) > _EXCEL_COLUMNS:
                raise InputError("There are more rows or columns than Excel holds. Use CSV.")
            if not number:
                sheet.set_column(0, len(row) - 1, 22)
            for column, cell in enumerate(row):
                if isinstance(cell, date | time):
                    timed = isinstance(cell, datetime) and cell.time() != time()
                    kind = "time" if isinstance(cell, time) else "both" if timed else "day"
                    sheet.write_datetime(number, column, cell, moments[kind])
                elif isinstance(cell, int | float):
                    sheet.write(number, column, cell)
                elif cell:
                    text = _fitted(cell)
                    cut += [f"row {number + 1}, column {column + 1}"] * (text != cell)
                    style = bold if not number else literal if needs_guard(text) else None
                    sheet.write_string(number, column, text, style)
    return [_cut_note(cut)] if cut else []


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """A stream whose bytes appear at `path` once they are all written, and otherwise never."""
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name the file to write.")
    with ExitStack() as stack:
        try:
            # A device or a pipe is written to, never replaced.
            in_place = path.exists() and not path.is_file()
            draft = path if in_place else stack.enter_context(atomic_write(path.resolve()))
            stream = stack.enter_context(draft.open("wb"))
        except OSError as error:
            raise InputError(
                f"{path} cannot be written ({error.strerror}). Choose another."
            ) from error
        yield stream


def _cell(value: Any) -> str | float:
    if value is None:
        return ""
    if isinstance(value, bool):
        return str(value).lower()
    return value if isinstance(value, int | float) else guarded(_text(value))


def _text(value: Any) -> str:
    if isinstance(value, list | tuple):
        return join_list([str(item) for item in value])
    return "" if value is None else str(value)


def _write_json_lines(stream: IO[bytes], columns: Columns, rows: Iterable[Row]) -> None:
    stream.writelines(map(json_line, rows))


def _write_csv(stream: IO[bytes], columns: Columns, rows: Iterable[Row]) -> None:
    # Excel reads CSV as UTF-8 only if it starts with the mark.
    stream.write(codecs.BOM_UTF8)
    stream.writelines(csv_lines(columns, rows))


def _write_excel(stream: IO[bytes], columns: Columns, rows: Iterable[Row]) -> list[str]:
    return write_sheets(stream, "xlsx", [Worksheet(None, columns, rows)])


def _write_sheet(book: Any, title: str | None, columns: Columns, rows: Iterable[Row]) -> list[str]:
    """Add a sheet, and name the cells that were cut.

    Every string is stored as one, so it needs no guard and 007 stays 007.
    """
    if len(columns) > _EXCEL_COLUMNS:
        raise InputError(
            f"An Excel sheet holds {_EXCEL_COLUMNS:,} columns, and there are {len(columns):,}. "
            "Export fewer labels, or use CSV or Parquet."
        )
    sheet, bold = book.add_worksheet(title), book.add_format({"bold": True, "text_wrap": True})
    wrapped = book.add_format({"text_wrap": True})
    # This keeps a cell text even after someone has edited it.
    literal = book.add_format({"quote_prefix": True})
    positions, cut = {name: column for column, name in enumerate(columns)}, []
    for name, column in positions.items():
        width = (_EXCEL_WIDTHS | _EXCEL_WRAPPED).get(name, min(max(14, len(name) + 4), 20))
        sheet.set_column(column, column, width, wrapped if name in _EXCEL_WRAPPED else None)
        sheet.write_string(0, column, name, bold)
    sheet.freeze_panes(1, 1)
    number = 0
    for number, row in enumerate(rows, 1):
        if number >= _EXCEL_ROWS:
            raise InputError(
                f"An Excel sheet holds {_EXCEL_ROWS:,} rows, and there are more. "
                "Export one split at a time, or use CSV or Parquet."
            )
        # A wide table's rows have few of its columns.
        for name in sorted(filter(positions.__contains__, row), key=positions.__getitem__):
            column, value = positions[name], row[name]
            if isinstance(value, int | float):
                sheet.write(number, column, value)
            elif whole := _text(value):
                if (text := _fitted(whole)) != whole:
                    cut.append(f"the {name} of {str(row.get(next(iter(columns))))[:80]!r}")
                sheet.write_string(number, column, text, literal if needs_guard(text) else None)
    sheet.autofilter(0, 0, number, len(columns) - 1)
    return cut


@contextmanager
def _workbook(stream: IO[bytes]) -> Iterator[Any]:
    """A workbook that is written to `stream` at the end, and leaves nothing behind if it fails."""
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError

    options = {"constant_memory": True, "nan_inf_to_errors": True, "use_zip64": True}
    options["remove_timezone"] = True
    with TemporaryDirectory(prefix="laff-excel-", ignore_cleanup_errors=True) as folder:
        book = Workbook(stream, {**options, "tmpdir": folder})
        try:
            yield book
            book.close()
        except FileCreateError as error:
            # XlsxWriter leaves its zip open, which would print a traceback when it is collected.
            [cause] = error.args
            for frame, _ in walk_tb(cause.__traceback__):
                for archive in (x for x in frame.f_locals.values() if isinstance(x, ZipFile)):
                    with suppress(OSError, ValueError):
                        archive.close()
            raise cause from None
        finally:
            for sheet in book.worksheets():
                with suppress(OSError):
                    sheet.row_data_fh.close()


def _fitted(text: str) -> str:
    """`text`, or as much of it as an Excel cell holds. Excel counts an emoji as two characters."""
    units = text.encode("utf-16-le")
    if len(units) <= 2 * _EXCEL_CHARACTERS:
        return text
    kept = units[: 2 * (_EXCEL_CHARACTERS - len(CUT_MARK))]
    return kept.decode("utf-16-le", errors="ignore") + CUT_MARK


def _cut_note(cells: Sequence[str]) -> str:
    count = "1 cell was" if len(cells) == 1 else f"{len(cells):,} cells were"
    others = f" and {len(cells) - _CUTS_NAMED:,} more" if len(cells) > _CUTS_NAMED else ""
    return (
        f"{count} cut at Excel's limit of {_EXCEL_CHARACTERS:,} characters, and marked"
        f"{CUT_MARK}: {', '.join(cells[:_CUTS_NAMED])}{others}. "
        "To keep all of the text, or to import it again, use another format."
    )


def _write_parquet(stream: IO[bytes], columns: Columns, rows: Iterable[Row]) -> None:
    import pyarrow as pa
    from pyarrow.parquet import ParquetWriter

    types = {str: pa.string(), int: pa.int64(), float: pa.float64(), bool: pa.bool_()}
    types[list] = pa.list_(pa.string())
    schema = pa.schema([(name, types[kind]) for name, kind in columns.items()])
    source = iter(rows)
    with ParquetWriter(stream, schema) as writer:
        while group := list(islice(source, _PARQUET_GROUP)):
            writer.write_table(pa.Table.from_pylist(group, schema))


TABLE_FORMATS: dict[str, Callable[[IO[bytes], Columns, Iterable[Row]], list[str] | None]] = {
    "jsonl": _write_json_lines,
    "csv": _write_csv,
    "xlsx": _write_excel,
    "parquet": _write_parquet,
}
