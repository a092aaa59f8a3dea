"""TSV and CSV, with any of the usual delimiters."""

import csv
import io
import re
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from laff_core.corpus.formulas import unguarded
from laff_core.corpus.readers import grid, limits
from laff_core.corpus.readers.grid import Cells
from laff_core.corpus.readers.rows import fields
from laff_core.corpus.readers.source import Entry, FileError, Source
from laff_core.corpus.readers.texts import plain
from laff_core.corpus.records import Layout

Lines = Iterator[tuple[int, str]]

_DELIMITERS = ("\t", ",", ";", "|")
# Excel takes such a first line for the name of the delimiter.
_NAMED_DELIMITER = re.compile(r'"?sep=(.)"?[,;\t]*[\r\n]', re.I)
_LINES_IN_CELL = 100_000
_INSIDE = r'(?>(?:[^"]++|"")*)'
_CELL = re.compile(rf'\t(?:"({_INSIDE})"(?=\t|\Z)|([^\t]*))')
_OPEN_CELL = re.compile(rf'(?>(?:"{_INSIDE}"\t|(?!")[^\t]*+\t)*)"{_INSIDE}')
_CLOSED = re.compile(rf'{_INSIDE}"(?=[\t\r\n]|\Z)')
_ANNIF_LINE = re.compile(r"[^\t]*\t(?:<[^<>\s]+> *)+\s*")
_COLUMN_NAME = re.compile(r"[^\W\d][^\s]*(?: \S+){0,3}")
_UNMATCHED = "its quotation marks do not match. Write a mark inside a cell twice."


def recognises(source: Source) -> bool:
    """A file by any other name is a table only if it has a header, or must be a vocabulary."""
    if source.suffix in (".tsv", ".tab", ".csv"):
        return not source.binary
    if not plain.recognises(source):
        return False
    if source.wanted == "labels" or source.suffix == ".xls":
        return True
    if _NAMED_DELIMITER.match(source.opening) or _is_regular(source.opening):
        return True
    # Prose has commas too, and so may have a line that reads as "title, text".
    lines = [line for line in source.opening.splitlines()[: grid.TOP_ROWS] if line.strip()]
    return any(
        fields.header_strength(line.split(delimiter), source.options) > 1
        and all(len(cell.split()) < 5 for cell in line.split(delimiter))
        and (delimiter == "\t" or not index)
        for index, line in enumerate(lines[:5])
        for delimiter in (source.options.delimiter or _DELIMITERS[:3])
        if len(line) < 5000
    )


def _is_regular(opening: str) -> bool:
    """Whether it is Annif's TSV, or has rows of one width, with tabs or below a likely header."""
    lines = [line for line in opening.splitlines()[: grid.TOP_ROWS] if line.strip()]
    if lines and all(map(_ANNIF_LINE.fullmatch, lines[:-1] or lines)):
        return True
    widths = {0 if line[0] == "\t" else line.strip().count("\t") for line in lines[:-1]}
    if lines[2:] and len(widths) == 1 and min(widths) > 1:
        return True
    for delimiter in _DELIMITERS if lines[2:] and len(lines[0]) < 5000 else ():
        names = [name.strip('"') for name in lines[0].split(delimiter)]
        # Prose has a space after its commas, and a header has none.
        if len({*names}) == len(names) > 2 and all(map(_COLUMN_NAME.fullmatch, names)):
            with suppress(csv.Error):
                rows = list(csv.reader(lines, delimiter=delimiter))
                return sum(len(row) == len(names) for row in rows) > max(2, 0.8 * len(rows))
    return False


def read(source: Source) -> Iterator[Entry]:
    delimiter = source.delimiter = _delimiter(source)
    layout = Layout("TSV" if delimiter == "\t" else "CSV")
    return grid.read(source, layout, _cells(source, source.lines(), delimiter))


def cells_of(source: Source) -> Iterator[Cells]:
    for row in _cells(source, source.lines(), _delimiter(source)):
        if row.fault:
            raise source.error(row.fault, row.where)
        yield row


def _delimiter(source: Source) -> str:
    """The one that gives the best header, and else the most rows of one width."""
    named = _NAMED_DELIMITER.match(source.opening)
    if given := source.options.delimiter or (named and named[1] in _DELIMITERS and named[1]):
        return given
    opening = next(source.chunks(), "")

    def merit(delimiter: str) -> tuple[int, int]:
        top: list[Cells] = []
        lines = enumerate(io.StringIO(opening, newline=""), start=1)
        with suppress(FileError):
            top.extend(islice(grid.filled(_cells(source, lines, delimiter)), grid.TOP_ROWS))
        header = grid.find_header(source, top)
        # A list of names, one a line, has no delimiter, whatever commas the names have.
        if header.strength and len(header.names) == 1:
            return header.strength, 0
        return header.strength, sum(len(row.cells) == len(header.names) > 1 for row in top)

    usual = "," if source.suffix == ".csv" else "\t"
    return max((usual, *_DELIMITERS), key=merit)


def _cells(source: Source, lines: Lines, delimiter: str) -> Iterator[Cells]:
    lines = (line for line in lines if line[0] > 1 or not _NAMED_DELIMITER.match(line[1]))
    if delimiter != "\t":
        found = _quoted_rows(source, lines, delimiter)
    elif _has_no_quoting(source.opening):
        found = ((number, line.rstrip("\r\n").split("\t"), "") for number, line in lines)
    else:
        found = _tab_rows(lines)
    for number, cells, fault in found:
        yield Cells([unguarded(cell) for cell in cells], f"line {number}", fault)


def _has_no_quoting(opening: str) -> bool:
    """Annif and Web of Science write none. A spreadsheet that saved the file again shows it."""
    lines = opening.split("\n", grid.TOP_ROWS)[: grid.TOP_ROWS]
    theirs = _ANNIF_LINE.fullmatch(lines[0]) or lines[0].startswith("PT\tAU\t")
    if not theirs or '""' in opening or not all("\t" in x for x in lines[:-1] if x.strip()):
        return False
    # Excel also quotes each cell that has a comma.
    commas = [cell for line in lines for cell in line.strip().split("\t") if "," in cell]
    return not (commas and all(cell[0] == cell[-1] == '"' for cell in commas))


def _quoted_rows(
    source: Source, lines: Lines, delimiter: str
) -> Iterator[tuple[int, list[str], str]]:
    taken: list[tuple[int, str]] = []

    def texts() -> Iterator[str]:
        for line in lines:
            taken.append(line)
            yield line[1]

    csv.field_size_limit(limits.LONGEST_RECORD)
    reader = csv.reader(
        texts(), delimiter=delimiter, skipinitialspace=delimiter != " ", strict=True
    )
    while True:
        taken.clear()
        try:
            cells = next(reader, None)
        except csv.Error:
            number, row = taken[0][0], "".join(text for _, text in taken)
            if cells := _padded(row, delimiter):
                yield number, cells, ""
                continue
            # An open quotation has swallowed lines, so where the next row begins is unknown.
            if taken[1:]:
                raise source.error(_UNMATCHED, f"line {number}") from None
            yield number, [row], _UNMATCHED
            continue
        if cells is None:
            return
        yield taken[0][0], cells, ""


def _padded(row: str, delimiter: str) -> list[str] | None:
    """The cells of a row whose only fault is spaces after a closing quotation mark."""
    mark = re.escape(delimiter)
    cell = rf'{mark} *+(?:"({_INSIDE})" *+|(?!")([^{mark}\r\n]*+))'
    row = delimiter + row.rstrip("\r\n")
    if not re.fullmatch(rf"(?>(?:{cell})+)", row):
        return None
    return [quoted.replace('""', '"') or bare for quoted, bare in re.findall(cell, row)]


def _tab_rows(lines: Lines) -> Iterator[tuple[int, list[str], str]]:
    """TSV has no quoting, but spreadsheets add it, so a cell that is wholly quoted is unquoted."""
    ahead: deque[tuple[int, str]] = deque()
    tabs = 0
    while current := (ahead.popleft() if ahead else next(lines, None)):
        number, row = current
        opened = '"' in row and _OPEN_CELL.fullmatch(row)
        while opened and (count := _lines_to_close(ahead, lines)):
            # Lines that are whole rows as they stand only happen to have such marks.
            usual = tabs or row.partition('"')[2].count("\t")
            if 0 < usual <= min(row.count("\t"), ahead[count - 1][1].count("\t")):
                break
            *inside, last = (ahead.popleft()[1] for _ in range(count))
            row += "".join(inside) + last
            opened = _OPEN_CELL.fullmatch(f'"{last}')
        row = row.rstrip("\r\n")
        if '"' in row:
            found = _CELL.findall("\t" + row)
            cells = [quoted.replace('""', '"') or bare for quoted, bare in found]
        else:
            cells = row.split("\t")
        tabs = max(tabs, len(cells) - 1)
        yield number, cells, ""


def _lines_to_close(ahead: deque[tuple[int, str]], lines: Lines) -> int:
    """How many more lines an open cell takes, or 0 if its mark was only text."""
    for index in range(_LINES_IN_CELL):
        if index == len(ahead):
            ahead.extend(islice(lines, 1))
        if index == len(ahead):
            break
        if '"' in ahead[index][1].replace('""', ""):
            return index + 1 if _CLOSED.match(ahead[index][1]) else 0
    return 0
