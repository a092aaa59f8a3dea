"""The cells of .xlsx, .xls and .ods files, as a person sees them."""

import io
import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from functools import cache, partial
from typing import Any, NamedTuple
from zipfile import ZipFile

from laff_core.corpus.formulas import FailedFormula, UncomputedFormula, unguarded
from laff_core.corpus.readers import archive, limits, xml_stream
from laff_core.corpus.readers.grid import Cells
from laff_core.corpus.readers.source import Source
from laff_core.errors import LaffError

_ROWS, _COLUMNS = 1 << 20, 1 << 14
_OPEN_DOCUMENT = b"application/vnd.oasis.opendocument.spreadsheet"
_OFFICE, _TABLE, _TEXT = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}" for name in ("office", "table", "text")
)
_FORMULA = re.compile(rb"[<:]f[ >/]")
_ESCAPE = re.compile(r"_x(00[01][0-9A-Fa-f]|005[Ff]|[Ff]{3}[EeFf])_")


class Sheet(NamedTuple):
    rows: Callable[[], Iterator[Cells]]
    hidden: bool = False
    # The cells, such as C2, whose formulas were saved without a value.
    uncomputed: Callable[[], Sequence[str]] = tuple


def is_open_document(source: Source) -> bool:
    named = source.suffix == ".ods" or _OPEN_DOCUMENT in source.head[:200]
    return named and archive.holds(source, "content.xml")


def opened(source: Source) -> AbstractContextManager[dict[str, Sheet]]:
    """The sheets by their names."""
    if source.head.startswith(archive.COMPOUND_MAGIC):
        return _xls(source)
    return _ods(source) if is_open_document(source) else _xlsx(source)


@contextmanager
def _explained(source: Source) -> Iterator[None]:
    """These libraries meet a broken file with whatever exception their code runs into."""
    try:
        yield
    except (LaffError, MemoryError):
        raise
    except Exception as error:
        if "encrypted" in str(error):
            raise source.error("it is locked with a password. Save a copy without one.") from None
        raise source.error("it is damaged. Open it in a spreadsheet, and save it again.") from error


def _shown(value: object, number_format: str | None) -> object:
    """A format of zeros is how a spreadsheet shows 7 as 007."""
    zeros = re.fullmatch(r"0{2,30}|0{1,30}\.(0{1,30})", number_format or "")
    if not zeros or isinstance(value, bool) or not isinstance(value, int | float):
        return value
    text = f"{value:0{len(zeros[0])}.{len(zeros[1] or '')}f}"
    return text if float(text) == value else value


@contextmanager
def _xlsx(source: Source) -> Iterator[dict[str, Sheet]]:
    from openpyxl import load_workbook

    with archive.opened(source) as zip_:
        with _explained(source), warnings.catch_warnings():
            # It warns of styles and extensions that it would lose on saving.
            warnings.simplefilter("ignore")
            book = load_workbook(zip_.fp, read_only=True, data_only=True, keep_links=False)
        with closing(book):
            yield {sheet.title: _xlsx_sheet(source, zip_, sheet) for sheet in book.worksheets}


def _xlsx_sheet(source: Source, zip_: ZipFile, sheet: Any) -> Sheet:
    # openpyxl gives a formula or its value, and never both.
    uncomputed = cache(partial(_uncomputed, source, zip_, sheet._worksheet_path))
    rows = partial(_xlsx_rows, source, sheet, uncomputed)
    return Sheet(rows, sheet.sheet_state != "visible", uncomputed)


def _uncomputed(source: Source, zip_: ZipFile, path: str) -> list[str]:
    """Programs that only write formulas leave their values out, or put 0 for each."""
    part = archive.part(source, zip_, path)
    if part is None or not any(map(_FORMULA.search, part.blocks())):
        return []
    empty, zeros, computed = [], [], False
    for row in xml_stream.elements(part, "{*}row"):
        for cell in (formula.getparent() for formula in row.iter("{*}f")):
            value = cell.findtext("{*}v")
            if value == "0":
                zeros.append(cell.get("r", ""))
            elif value is None or (not value and cell.get("t") != "str"):
                empty.append(cell.get("r", ""))
            else:
                computed = True
    book = archive.part(source, zip_, "xl/workbook.xml")
    stale = not computed and book is not None and b'fullCalcOnLoad="1"' in book.head
    return empty + zeros * stale


def _xlsx_rows(
    source: Source, sheet: Any, uncomputed: Callable[[], Sequence[str]]
) -> Iterator[Cells]:
    blank = {*uncomputed()}
    # Some programs state the sheet's size wrongly, which would cut it short.
    sheet.reset_dimensions()
    with _explained(source):
        for number, row in enumerate(sheet.iter_rows(), start=1):
            if number > _ROWS:
                raise ValueError("more rows than a sheet has")
            if row:
                yield Cells([_xlsx_value(cell, blank) for cell in row], f"row {number}")


def _xlsx_value(cell: Any, uncomputed: set[str]) -> object:
    if uncomputed and getattr(cell, "coordinate", None) in uncomputed:
        return UncomputedFormula()
    value = cell.value
    if isinstance(value, str):
        if cell.data_type == "e":
            return FailedFormula(value)
        return _ESCAPE.sub(lambda escape: chr(int(escape[1], 16)), value)
    return value if value is None else _shown(value, cell.number_format)


@contextmanager
def _xls(source: Source) -> Iterator[dict[str, Sheet]]:
    from xlrd import open_workbook

    with _explained(source):
        data = b"".join(source.blocks())
        book = open_workbook(
            file_contents=data, logfile=io.StringIO(), formatting_info=True, ragged_rows=True
        )
    yield {
        sheet.name: Sheet(partial(_xls_rows, source, book, sheet), bool(sheet.visibility))
        for sheet in book.sheets()
    }


def _xls_rows(source: Source, book: Any, sheet: Any) -> Iterator[Cells]:
    import xlrd

    def value_of(cell: Any) -> object:
        if cell.ctype == xlrd.XL_CELL_DATE:
            return xlrd.xldate_as_datetime(cell.value, book.datemode)
        if cell.ctype == xlrd.XL_CELL_ERROR:
            return FailedFormula(xlrd.error_text_from_code[cell.value])
        if cell.ctype != xlrd.XL_CELL_NUMBER:
            return cell.value
        number = int(cell.value) if cell.value.is_integer() else cell.value
        return _shown(number, book.format_map[book.xf_list[cell.xf_index].format_key].format_str)

    with _explained(source):
        for number, row in enumerate(sheet.get_rows(), start=1):
            yield Cells([value_of(cell) for cell in row], f"row {number}")


@contextmanager
def _ods(source: Source) -> Iterator[dict[str, Sheet]]:
    book: dict[str, list[Cells]] = {}
    counts: dict[str, int] = {}
    with archive.opened(source) as zip_, _explained(source):
        content = archive.part(source, zip_, "content.xml")
        if content is None or content.binary:
            raise ValueError("encrypted")
        for row in xml_stream.elements(content, f"{_TABLE}table-row"):
            name = next(row.iterancestors(f"{_TABLE}table")).get(f"{_TABLE}name", "")
            first = counts.get(name, 0) + 1
            counts[name] = first - 1 + int(row.get(f"{_TABLE}number-rows-repeated", 1))
            cells = _ods_cells(source, row)
            # A repeat says nothing new, and one row can stand for a million.
            book.setdefault(name, []).extend([Cells(cells, f"row {first}")] if cells else [])
    yield {name: Sheet(rows.__iter__) for name, rows in book.items()}


def _ods_cells(source: Source, row: Any) -> list[object]:
    cells: list[object] = []
    column = 0
    for cell in row.iterchildren(f"{_TABLE}table-cell", f"{_TABLE}covered-table-cell"):
        repeats = min(int(cell.get(f"{_TABLE}number-columns-repeated", 1)), _COLUMNS - column)
        value = cell.get(f"{_OFFICE}date-value") or cell.get(f"{_OFFICE}boolean-value")
        if value := value or "\n".join(map(_ods_text, cell.iterchildren(f"{_TEXT}p"))):
            if value.startswith("#") and cell.get(f"{_TABLE}formula"):
                value = unguarded(value)
            source.allowance.spend(8 * (column + repeats - len(cells)))
            cells += [None] * (column - len(cells)) + [value] * repeats
        column += repeats
    return cells


def _ods_text(element: Any) -> str:
    if element.tag == f"{_TEXT}s":
        return " " * min(int(element.get(f"{_TEXT}c", 1)), limits.LONGEST_NAME)
    own = {f"{_TEXT}tab": "\t", f"{_TEXT}line-break": "\n"}.get(element.tag, element.text or "")
    return own + "".join(_ods_text(child) + (child.tail or "") for child in element)
