"""Rows of cells, from a text file or a sheet: where the header is, and what lies below it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from typing import NamedTuple

from laff_core.corpus.readers import rows
from laff_core.corpus.readers.rows import Row, fields, values
from laff_core.corpus.readers.source import Entry, Source
from laff_core.corpus.records import Layout, Note

# People put titles and notes above a header.
TOP_ROWS = 30

_URIS = re.compile(r"\s*(?>(?:(?:<[^<>\s]++>|https?://\S++)\s*+)+)")
_RULE = re.compile(r"[-=_*+ ]{3,}")


class Cells(NamedTuple):
    """One row, and a place such as "line 3". With a `fault`, it could not be split into cells."""

    cells: Sequence[object]
    where: str
    fault: str = ""


class Header(NamedTuple):
    """How many rows come before the data, the columns' names, and how sure that is."""

    height: int
    names: tuple[str, ...]
    strength: int


def filled(grid: Iterable[Cells]) -> Iterator[Cells]:
    return (row for row in grid if not all(map(values.is_blank, row.cells)))


def find_header(source: Source, top: Sequence[Cells]) -> Header:
    """The row that names most fields. Where there is none, the strength is 0."""
    texts = [_texts(row.cells) for row in top]
    widths = [sum(map(bool, cells)) for cells in texts]
    if annif := _annif_columns(texts):
        return Header(0, annif, 1)
    best = Header(0, (), 0)
    for index, cells in enumerate(texts):
        strength = fields.header_strength(cells, source.options)
        # Below a row that is as wide, one known name may well be a value.
        lone = strength == 1 and max(widths[:index], default=0) >= widths[index]
        # A title above the table may be a word such as "Abstract".
        lone = lone or (widths[index] == 1 and min(widths[index + 1 :], default=1) > 1)
        if strength > best.strength and not lone:
            best = Header(index + 1, _distinct(cells), strength)
    if best.strength:
        return best
    asked = [name for names in source.options.columns.values() for name in names]
    if asked and all(name.isdecimal() for name in asked):
        return Header(0, _distinct([""] * max(map(len, texts), default=0)), 1)
    index = next((i for i, width in enumerate(widths) if 2 * width > max(widths)), 0)
    return Header(index + 1, _distinct(texts[index]) if texts else (), 0)


def read(source: Source, layout: Layout, grid: Iterable[Cells]) -> Iterator[Entry]:
    grid = filled(grid)
    top = list(islice(grid, TOP_ROWS))
    if not top:
        return
    header = find_header(source, top)
    if (
        layout.sheet
        and source.wanted == "labels"
        and not (header.strength or source.options.columns)
    ):
        # A sheet of one column is a list of terms. term_list.py reads those in text files.
        header = header if any(_texts(x.cells)[1:] for x in top) else Header(0, ("name",), 1)
    layout = replace(layout, columns=header.names)
    above = _texts(top[header.height - 1].cells) if header.height else []
    source.header = above
    below = _below(source, header.names, above, chain(top[header.height :], grid))
    where = top[max(header.height - 1, 0)].where
    known = header.strength or fields.names_qualified_fields(header.names)
    if not known and not source.options.columns:
        sample = [row for row in islice(below, TOP_ROWS) if isinstance(row, Row)]
        raise source.question(
            f"it has no header that LAFF knows, only: {fields.listed(header.names)}. Say which "
            "columns to read, by name or number (--column text=NAME for documents, "
            "--column name=2 for a vocabulary).",
            rows.described(source, layout, sample),
            where,
        )
    _check_header(source, layout, above, where)
    yield from rows.read(source, layout, below, table=True)
    if header.height > 1:
        yield source.entry(Note(f"The header is on {where}. What is above it was not read."))


def under_first_row(grid: Iterable[Cells]) -> Iterator[tuple[str, dict[str, object]]]:
    grid = filled(grid)
    names = _texts(next(grid, Cells((), "")).cells)
    for row in grid:
        yield row.where, dict.fromkeys(names) | dict(zip(names, row.cells, strict=False))


def _below(
    source: Source, names: tuple[str, ...], header: list[str], grid: Iterable[Cells]
) -> Iterator[Row | Entry]:
    # Each line of Annif's corpus is a document, and titles do recur.
    whole = not header and names == ("text", "labels")
    for cells, where, fault in grid:
        first = next(cell for cell in cells if not values.is_blank(cell))
        # Joined files repeat their header, and printed tables have a rule below it.
        if isinstance(first, str) and (first.strip("\ufeff ") in names or _RULE.fullmatch(first)):
            texts = _texts(cells)
            if texts == header or all(_RULE.fullmatch(text) for text in texts if text):
                continue
        if not fault and not all(map(values.is_blank, cells[len(names) :])):
            fault = (
                f"it has {len(_texts(cells))} cells, but the header has {len(names)}. "
                "Look for a stray separator, or a column without a name."
            )
        if fault:
            yield source.reject(fault, where, " · ".join(_texts(cells[:20])))
        else:
            named = dict(zip(names, cells, strict=False))
            yield Row(named, where, cells=cells[: len(names)], whole=whole)


def _check_header(source: Source, layout: Layout, header: list[str], where: str) -> None:
    if {"field", "start", "end"} <= {*header}:
        message = "it lists segments or corrections, not documents. Import it with --corrections."
        raise source.error(message, where)
    columns = fields.mapped(source, layout, fields.kind_of(source, layout.columns))
    for field, (name, *others) in columns.items():
        if not others and header.count(name) > 1 and field not in source.options.columns:
            message = f"two columns are called {name!r}. Choose one (--column {field}=NUMBER)."
            raise source.question(message, layout, where)


def _annif_columns(texts: Sequence[list[str]]) -> tuple[str, ...]:
    """Annif's TSV files have no header, but their URIs give them away."""
    if not texts:
        return ()
    first = texts[0]
    if len(first) == 2 and _URIS.fullmatch(first[1]) and not _URIS.fullmatch(first[0]):
        return ("text", "labels")
    if len(first) in (2, 3) and _URIS.fullmatch(first[0]) and " " not in first[0]:
        return ("uri", "label", "notation")
    # The first texts may have no subjects. A header is shorter than any text.
    labelled = [cells for cells in texts if len(cells) > 1]
    if labelled and len(first) == 1 and labelled[0][-1].startswith("<"):
        return _annif_columns(labelled)
    return ()


def _texts(cells: Sequence[object]) -> list[str]:
    """Without the empty cells at the end."""
    texts = ["" if cell is None else str(cell).strip("\ufeff").strip() for cell in cells]
    while texts and not texts[-1]:
        texts.pop()
    return texts


def _distinct(names: Sequence[str]) -> tuple[str, ...]:
    """A column without a name goes by its number, and a repeated name has it added."""
    found: dict[str, None] = {}
    for number, name in enumerate(names, start=1):
        name = " ".join(name.split()) or str(number)
        while name in found:
            name = f"{name} {number}"
        found[name] = None
    return tuple(found)
