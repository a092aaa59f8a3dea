"""A table in HTML, which many web applications save under the name of an Excel file."""

import re
from collections.abc import Iterator
from itertools import islice

from laff_core.corpus.readers import grid, limits
from laff_core.corpus.readers.grid import Cells
from laff_core.corpus.readers.rows import fields
from laff_core.corpus.readers.source import Entry, Source
from laff_core.corpus.readers.texts import html
from laff_core.corpus.readers.xml_stream import Element, root_name
from laff_core.corpus.records import Layout, Note

SPREADSHEET_SUFFIXES = (".xls", ".xlsx", ".csv", ".tsv")
_TABLE = re.compile(r"<table[\s>]", re.I)
_DOCTYPE = re.compile(r"<!doctype\s+html", re.I)
_FIRST_TAGS = ("html", "head", "meta", "style", "body", "table", "div", "center", "h1", "h2", "h3")
_BREAKS = ("br", "p", "div", "li", "tr")
# HTML's own limit.
_WIDEST_SPAN = 1000
# The share of a web page's text that its table must have, for the page to be only that table.
_NEARLY_ALL = 0.8


def recognises(source: Source) -> bool:
    """A web page is one document, unless it is little but a table of documents."""
    if not source.opening.startswith("<") or source.binary:
        return False
    if source.suffix in SPREADSHEET_SUFFIXES:
        return root_name(source).lower() in _FIRST_TAGS or bool(_DOCTYPE.match(source.opening))
    if source.suffix not in (".html", ".htm") or not _TABLE.search(source.opening):
        return False
    root = _parsed(source)
    if not (tables := _tables(root)) or _size(tables[0]) < _NEARLY_ALL * _size(root):
        return False
    top = list(islice(grid.filled(_cells(source, tables[0])), grid.TOP_ROWS))
    header = grid.find_header(source, top)
    found = fields.recognised(header.names, "documents")
    documents = fields.names_a_text(header.names) or {"title", "labels"} <= found.keys()
    return source.wanted == "labels" or (header.strength > 1 and documents)


def read(source: Source) -> Iterator[Entry]:
    if not (tables := _tables(_parsed(source))):
        raise source.error(
            "it is a web page without a table, whatever its name says. Download it again, or open "
            "it in a spreadsheet and save it as .xlsx."
        )
    yield from grid.read(source, Layout("HTML table"), _cells(source, tables[0]))
    if others := sum(len(table.findall(".//tr")) > 1 for table in tables[1:]):
        yield source.entry(Note(f"Only the largest of its {others + 1} tables was read."))


def _parsed(source: Source) -> Element:
    from lxml import etree

    root = html.parse(source, source.text(limits.LONGEST_RECORD))
    etree.strip_elements(root, "head", "script", "style", with_tail=False)
    return root


def _tables(root: Element) -> list[Element]:
    """The one with the most rows comes first, since others may only lay the page out."""
    return sorted(root.iter("table"), key=lambda table: -len(_rows(table)))


def _rows(table: Element) -> list[Element]:
    return table.xpath("tr | */tr")


def _size(element: Element) -> int:
    return sum(len(text.strip()) for text in element.itertext())


def _cells(source: Source, table: Element) -> Iterator[Cells]:
    # By column, a cell that reaches down from above, and how many more rows it covers.
    above: dict[int, tuple[str, int]] = {}
    for number, row in enumerate(_rows(table), start=1):
        cells = {column: text for column, (text, _) in above.items()}
        above = {column: (text, left - 1) for column, (text, left) in above.items() if left > 1}
        column = 0
        for cell in row.iterchildren("td", "th"):
            while column in cells:
                column += 1
            cells[column] = _text(cell)
            if (height := _span(cell, "rowspan")) > 1:
                above[column] = cells[column], height - 1
            column += _span(cell, "colspan")
        width = max(cells, default=-1) + 1
        source.allowance.spend(8 * width + sum(len(text) for text, _ in above.values()))
        yield Cells([cells.get(column, "") for column in range(width)], f"row {number}")


def _span(cell: Element, name: str) -> int:
    given = cell.get(name, "").strip()[:6]
    return min(max(int(given), 1), _WIDEST_SPAN) if given.isdecimal() else 1


def _text(cell: Element) -> str:
    """Lines break where a browser would break them."""
    from lxml import etree

    parts = []
    for event, element in etree.iterwalk(cell, events=("start", "end")):
        parts.append("\0" * (element.tag in _BREAKS))
        if event == "start" or element is not cell:
            parts.append((element.text if event == "start" else element.tail) or "")
    lines = (" ".join(line.split()) for line in "".join(parts).split("\0"))
    return "\n".join(filter(None, lines))
