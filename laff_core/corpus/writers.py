"""Rows as JSON Lines, CSV, Excel and Parquet. In none of them does text become a formula."""

import codecs
import csv
import io
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import IO, Any
from uuid import uuid4

import orjson

from laff_core.corpus.formulas import guarded, needs_guard
from laff_core.corpus.list_cells import join_list
from laff_core.errors import InputError

Row = Mapping[str, Any]
# Each column's name and type: str, int, float, bool, or list for a list of strings.
Columns = Mapping[str, type]

_EXCEL_ROWS, _EXCEL_CHARACTERS = 1_048_576, 32_767
_EXCEL_WIDTHS = {"title": 40, "text": 70, "quote": 70, "evidence": 70, "name": 30}
_PARQUET_GROUP = 5000


def json_line(row: Row) -> bytes:
    options = orjson.OPT_APPEND_NEWLINE | orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_UTC_Z
    return orjson.dumps(row, option=options)


def csv_lines(columns: Iterable[str], rows: Iterable[Row]) -> Iterator[bytes]:
    """A header and the rows. Lists are joined by |, and text is quoted, so its spaces survive."""
    names = list(columns)
    yield ",".join(names).encode() + b"\r\n"
    for row in rows:
        line = io.StringIO()
        csv.writer(line, quoting=csv.QUOTE_NONNUMERIC).writerow(_cell(row.get(x)) for x in names)
        yield line.getvalue().encode()


def write_table(stream: IO[bytes], format: str, columns: Columns, rows: Iterable[Row]) -> None:
    """Write a whole file. JSON Lines has all of a row's keys, and the others only `columns`."""
    if format not in TABLE_FORMATS:
        raise InputError(f"There is no format called {format!r}. Use: {', '.join(TABLE_FORMATS)}.")
    TABLE_FORMATS[format](stream, columns, rows)


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """A stream whose bytes appear at `path` once they are all written, and otherwise never."""
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name the file to write.")
    # A device or a pipe is written to, never replaced.
    in_place = path.exists() and not path.is_file()
    draft = path if in_place else path.resolve().with_name(f".laff-{uuid4().hex}.part")
    try:
        stream = draft.open("wb")
    except OSError as error:
        raise InputError(f"{path} cannot be written ({error.strerror}). Choose another.") from error
    try:
        with stream:
            yield stream
            if not in_place:
                stream.flush()
                os.fsync(stream.fileno())
        if not in_place:
            draft.replace(path.resolve())
    finally:
        if not in_place:
            draft.unlink(missing_ok=True)


def _cell(value: Any) -> str | float:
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


def _write_excel(stream: IO[bytes], columns: Columns, rows: Iterable[Row]) -> None:
    """Every string is stored as one, so it needs no guard and 007 stays 007."""
    from xlsxwriter import Workbook

    with Workbook(stream, {"constant_memory": True, "nan_inf_to_errors": True}) as book:
        sheet, bold = book.add_worksheet(), book.add_format({"bold": True})
        # This keeps a cell text even after someone has edited it.
        literal = book.add_format({"quote_prefix": True})
        for column, name in enumerate(columns):
            sheet.set_column(column, column, _EXCEL_WIDTHS.get(name, max(14, len(name) + 4)))
            sheet.write_string(0, column, name, bold)
        sheet.freeze_panes(1, 0)
        number = 0
        for number, row in enumerate(rows, 1):
            if number >= _EXCEL_ROWS:
                raise InputError(
                    f"An Excel sheet holds {_EXCEL_ROWS:,} rows, and there are more. "
                    "Export one split at a time, or use CSV or Parquet."
                )
            for column, name in enumerate(columns):
                value = row.get(name)
                if isinstance(value, int | float):
                    sheet.write(number, column, value)
                elif text := _text(value):
                    _check_fits(text, name, row, list(columns))
                    sheet.write_string(number, column, text, literal if needs_guard(text) else None)
        sheet.autofilter(0, 0, number, len(columns) - 1)


def _check_fits(text: str, name: str, row: Row, columns: Sequence[str]) -> None:
    # Excel counts an emoji as two characters.
    if len(text.encode("utf-16-le")) // 2 > _EXCEL_CHARACTERS:
        raise InputError(
            f"The {name} of {str(row.get(columns[0]))[:80]!r} is longer than the "
            f"{_EXCEL_CHARACTERS:,} characters that an Excel cell holds. Use another format."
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


TABLE_FORMATS: dict[str, Callable[[IO[bytes], Columns, Iterable[Row]], None]] = {
    "jsonl": _write_json_lines,
    "csv": _write_csv,
    "xlsx": _write_excel,
    "parquet": _write_parquet,
}
