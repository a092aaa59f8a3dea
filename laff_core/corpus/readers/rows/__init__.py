"""From rows of named values, whether JSON or a table, to documents or labels."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import chain

from laff_core.corpus.readers.rows import documents, fields, labels, qualifiers
from laff_core.corpus.readers.rows.values import SAMPLE_ROWS, Missing, Row, is_blank
from laff_core.corpus.readers.source import Entry, Source
from laff_core.corpus.records import Layout, Note

__all__ = ["Row", "read"]

_SAMPLE_CHARACTERS = 10_000_000
_EXAMPLE = 200


def read(
    source: Source, layout: Layout, rows: Iterator[Row | Entry], table: bool = False
) -> Iterator[Entry]:
    """The layout, and a record for each row. An entry among the rows is passed on.

    In a `table` an empty cell is all that can be said of a missing value.
    """
    if missing := source.options.missing:
        rows = (_emptied(row, missing) if isinstance(row, Row) else row for row in rows)
    ahead: list[Row | Entry] = []
    sample: list[Row] = []
    characters = 0
    for row in rows:
        if isinstance(row, Row):
            sample.append(row)
            characters += sum(len(x) for x in row.values.values() if isinstance(x, str))
        elif not sample:
            yield row
            continue
        ahead.append(row)
        if len(ahead) == SAMPLE_ROWS or characters > _SAMPLE_CHARACTERS:
            break
    if not sample:
        return
    layout = described(source, layout, sample)
    kind = fields.kind_of(source, layout.columns)
    guessed = kind == "labels" and source.wanted != "labels" and not source.options.columns
    guessed = guessed and not fields.is_named_a_vocabulary(source)
    if guessed and _label_texts(layout, sample):
        kind, guessed = "documents", False
    reader = labels.read if kind == "labels" else documents.read
    yield from reader(source, layout, sample, chain(ahead, rows), table)
    if guessed and _may_be_documents(layout, sample):
        text = "It was read as a vocabulary. If its rows are documents, name the column of text"
        yield source.entry(Note(f"{text} (--column text=NAME)."))


def _emptied(row: Row, missing: Collection[str]) -> Row:
    def is_missing(value: object) -> bool:
        short = isinstance(value, str | int | float) or value == []
        return short and str(value).strip() in missing

    return row._replace(
        values={x: Missing() if is_missing(y) else y for x, y in row.values.items()}
    )


def _label_texts(layout: Layout, sample: list[Row]) -> bool:
    """Whether what seemed a vocabulary's names are lists, or recur beside different texts."""
    found = fields.recognised(layout.columns, "labels")
    if "name" not in found or found.keys() - {"id", "name"}:
        return False
    names = [row.values.get(found["name"][0]) for row in sample]
    recur = len({*map(str, names)}) < len(names) and bool(_worded_columns(layout, sample))
    return recur or any(isinstance(name, list) for name in names)


def _may_be_documents(layout: Layout, sample: list[Row]) -> bool:
    found = fields.recognised(tuple(map(qualifiers.unqualified, layout.columns)), "documents")
    return "title" in found or "text" in found or bool(_worded_columns(layout, sample))


def _worded_columns(layout: Layout, sample: list[Row]) -> list[str]:
    """The columns that hold sentences in most rows, and that a vocabulary has no use for."""
    known = {x for names in fields.recognised(layout.columns, "labels").values() for x in names}
    return [
        name
        for name in layout.columns
        if name not in known
        and not qualifiers.states_a_language(name)
        and 2 * sum(str(row.values.get(name)).count(" ") > 4 for row in sample) > len(sample)
    ]


def described(source: Source, layout: Layout, sample: list[Row]) -> Layout:
    """The layout with its columns, and the first value of each."""
    columns = layout.columns or tuple(dict.fromkeys(name for row in sample for name in row.values))
    examples: dict[str, str] = {}
    for row in sample:
        for name, value in row.values.items():
            if name not in examples and not is_blank(value):
                examples[name] = str(value)[:_EXAMPLE].encode(errors="replace").decode()
    encoding = source.encoding and source.encoding.removesuffix("-sig")
    return replace(layout, columns=columns, examples=examples, encoding=encoding or layout.encoding)
