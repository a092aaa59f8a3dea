"""RIS, which reference managers and literature databases export. rispy reads it."""

import re
from collections.abc import Iterable
from typing import IO

from laff_core.corpus.catalogue.descriptions import (
    KEYWORDS,
    Description,
    Outgoing,
    machine_notes,
    plain_headings,
    tidy,
)
from laff_core.corpus.records import Document, SourceRecord

# The standard has two spaces before the dash. Text that was pasted or edited may not.
TAGGED = re.compile(r"([A-Z][A-Z0-9])[ \xa0]{1,3}[-–](?:[ \xa0]|$)")

# Each value's tags. The first that a reference has is read.
_VALUES = {
    "id": ("ID", "AN", "DO"),
    "title": ("TI", "T1", "CT", "BT"),
    "summary": ("AB", "N2"),
    "date": ("PY", "Y1", "DA"),
    "language": ("LA",),
    "authors": ("AU", "A1"),
    "journal": ("JF", "T2", "JO", "JA"),
    "publisher": ("PB",),
    "doi": ("DO",),
}
_LISTS = ["KW", "AU", "A1"]


def describe(source: SourceRecord) -> Description:
    import rispy

    read = ["TY", "KW", "N1", *(tag for tags in _VALUES.values() for tag in tags)]
    lines = (TAGGED.sub(r"\1  - ", x, 1) if TAGGED.match(x) else f" {x}" for x in _lines(source))
    # As lists, since rispy otherwise keeps only the first of a repeated tag.
    [found] = rispy.loads(
        "\n".join(lines), mapping={x: x for x in read}, list_tags=read[1:], skip_unknown_tags=True
    )
    values = {}
    for name, tags in _VALUES.items():
        tag = next((x for x in tags if any(found.get(x, ()))), tags[0])
        parts = found.get(tag, [])
        # A further line is a further item in a list, and otherwise goes on with the text.
        values[name] = parts if tag in _LISTS or name == "id" else [tidy(" ".join(parts))]
    values["id"] = values["id"][:1]
    headings = plain_headings(KEYWORDS, found.get("KW", ()), found.get("N1", ()))
    return Description(values, list(headings))


def write(stream: IO[bytes], records: Iterable[Outgoing]) -> None:
    for document, source, subjects in records:
        lines = _lines(source) if source else _brief(document)
        tags = {at: match[1] for at, x in enumerate(lines) if (match := TAGGED.match(x))}
        last = max((at for at, tag in tags.items() if tag == "KW"), default=len(lines) - 2)
        at = min(following for following in tags if following > last)
        lines[at:at] = (f"KW  - {tidy(x.name)}" for x in subjects)
        lines[-1:-1] = (f"N1  - {tidy(x)}" for x in machine_notes(subjects))
        stream.write("\r\n".join([*lines, "", ""]).encode())


def _lines(source: SourceRecord) -> list[str]:
    return source.data.decode().split("\n")


def _brief(document: Document) -> list[str]:
    values = {"TY": "GEN", "ID": document.id, "TI": document.title, "AB": document.text}
    values |= {"PY": (document.date or "")[:4], "LA": document.language or ""}
    return [*(f"{tag}  - {tidy(x)}" for tag, x in values.items() if x), "ER  - "]
