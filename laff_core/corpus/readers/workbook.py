"""Spreadsheets: which sheet to read. `sheets.py` reads the cells of each kind."""

from collections.abc import Iterator, Mapping
from itertools import islice

from laff_core.corpus.readers import archive, grid, sheets
from laff_core.corpus.readers.rows import fields
from laff_core.corpus.readers.sheets import Sheet
from laff_core.corpus.readers.source import Entry, Source
from laff_core.corpus.records import Layout, Note


def recognises(source: Source) -> bool:
    if source.head.startswith(archive.COMPOUND_MAGIC):
        return source.suffix == ".xls"
    return sheets.is_open_document(source) or archive.holds(source, "xl/workbook.xml")


def read(source: Source) -> Iterator[Entry]:
    with sheets.opened(source) as book:
        layout = Layout("Excel", sheets=tuple(book))
        if source.options.sheet:
            name, others = _asked(source, layout, source.options.sheet), []
        else:
            name, *others = _by_merit(source, book) or [""]
        if not name:
            return
        if others:
            text = f"Only the sheet {name!r} was read, not {fields.listed(others)}."
            yield source.entry(Note(f"{text} Choose another with --sheet."))
        if cells := book[name].uncomputed():
            text = (
                f"{len(cells):,} of the cells, starting with {cells[0]}, held a formula that was "
                "never computed, and were read as empty. Open the file in a spreadsheet, and save "
                "it again."
            )
            yield source.entry(Note(text))
        yield from grid.read(
            source, Layout("Excel", sheets=tuple(book), sheet=name), book[name].rows()
        )


def first_sheet(source: Source) -> Iterator[grid.Cells]:
    with sheets.opened(source) as book:
        for sheet in islice(book.values(), 1):
            yield from sheet.rows()


def _asked(source: Source, layout: Layout, asked: str) -> str:
    numbered = {str(number): name for number, name in enumerate(layout.sheets, start=1)}
    names = numbered | {name.strip().casefold(): name for name in layout.sheets}
    if name := names.get(asked.strip().casefold()):
        return name
    message = f"it has no sheet called {asked!r}, only: {fields.listed(layout.sheets)}."
    raise source.question(f"{message} Choose one of them (--sheet).", layout)


def _by_merit(source: Source, book: Mapping[str, Sheet]) -> list[str]:
    """The sheets that have anything, led by the first that holds what is wanted."""
    merits = {}
    for name, sheet in book.items():
        if top := list(islice(grid.filled(sheet.rows()), grid.TOP_ROWS)):
            header = grid.find_header(source, top)
            usable = header.strength > 0 and len(top) > header.height
            labels = fields.kind_of(source, header.names) == "labels"
            fitting = usable and labels == (source.wanted == "labels")
            merits[name] = (fitting, usable, not sheet.hidden, min(header.strength, 2))
    return sorted(merits, key=merits.__getitem__, reverse=True)
