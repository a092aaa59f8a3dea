"""Findings as JSON, as a table of documents by labels, and as a table of quotes."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import IO, get_args

import orjson

from laff_core.corpus.records import Span
from laff_core.corpus.writers import Row, Worksheet, json_line
from laff_core.services.findings import Finding, Status, precedence
from laff_core.services.state.document import DocumentState

# The table has these, and then a column for each label that occurs.
DOCUMENT_COLUMNS: dict[str, type] = {"document": str, "title": str, "split": str}
QUOTE_COLUMNS: dict[str, type] = {
    **DOCUMENT_COLUMNS,
    "id": str,
    "name": str,
    "status": str,
    "field": str,
    "start": int,
    "end": int,
    "quote": str,
    "origin": str,
    "score": float,
}
# The workbook is for reading, so the quote comes early. A document's status is on the first sheet:
# beside a quote, it would say "checked" of a sentence that nobody has read.
_QUOTE_SHEET = ("document", "title", "id", "name", "quote", "origin", "score", *Span._fields)
_TOTAL_COLUMNS = {"id": str, "name": str} | dict.fromkeys((*get_args(Status), "quotes"), int)


def document_row(
    state: DocumentState,
    findings: Iterable[Finding],
    names: Mapping[str, str],
    only: Collection[str],
) -> Row:
    """One document as JSON, with all of its labels or `only` these."""
    labels = [
        {
            "id": label,
            "name": names.get(label, label),
            "status": status,
            "score": score,
            "quotes": [
                {**x.span._asdict(), "quote": x.text, "origin": x.origin, "score": x.score}
                for x in quotes
            ],
        }
        for label, status, score, quotes in findings
        if not only or label in only
    ]
    example = state.example
    return {"document": example.id, "title": example.title, "split": state.split, "labels": labels}


def table_row(row: Row) -> Row:
    """A document with each label's status in that label's column."""
    cells = {_heading(label["id"], label["name"]): label["status"] for label in row["labels"]}
    return {name: row[name] for name in DOCUMENT_COLUMNS} | cells


def quote_rows(row: Row) -> Iterator[Row]:
    for label in row["labels"]:
        for quote in label["quotes"]:
            merged = {**row, **label, **quote}
            yield {name: merged[name] for name in QUOTE_COLUMNS}


def sheets(rows: Iterable[Row], spool: IO[bytes]) -> list[Worksheet]:
    """The table, its quotes and each label's totals. Write them one after the other.

    The columns are known only once all rows have been seen, so those wait in the file `spool`.
    """
    totals: defaultdict[tuple[str, str], Counter[Status]] = defaultdict(Counter)
    quotes: Counter[str] = Counter()
    for row in rows:
        spool.write(json_line(row))
        for label in row["labels"]:
            totals[label["id"], label["name"]][label["status"]] += 1
            quotes[label["id"]] += len(label["quotes"])
    labels = sorted(totals, key=lambda label: (precedence(totals[label]), label))

    def spooled() -> Iterator[Row]:
        spool.seek(0)
        yield from map(orjson.loads, spool)

    columns = DOCUMENT_COLUMNS | {_heading(*label): str for label in labels}
    summed = (
        {"id": id, "name": name, "quotes": quotes[id]}
        | {status: totals[id, name][status] for status in get_args(Status)}
        for id, name in labels
    )
    return [
        Worksheet("Findings", columns, map(table_row, spooled())),
        Worksheet(
            "Quotes",
            {name: QUOTE_COLUMNS[name] for name in _QUOTE_SHEET},
            (quote for row in spooled() for quote in quote_rows(row)),
        ),
        Worksheet("Labels", _TOTAL_COLUMNS, summed),
    ]


def _heading(id: str, name: str) -> str:
    """Two labels may share a name, and one may be called "title"."""
    return f"{name} [{id}]"
