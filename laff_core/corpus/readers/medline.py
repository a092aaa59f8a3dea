"""MEDLINE's tagged text, which PubMed saves as .nbib or .txt."""

import re
from collections.abc import Iterator

from laff_core.corpus.mesh_headings import descriptor
from laff_core.corpus.readers import dates, limits
from laff_core.corpus.readers.source import Entry, Source
from laff_core.corpus.record_fields import kept_fields
from laff_core.corpus.records import Document, Layout

# Text that was pasted through a word processor has its dashes and spaces.
_TAGGED = re.compile(r"(?=[A-Z \xa0]{4}[-–])([A-Z]+)\s*[-–]")
_START = re.compile(r"^PMID[-–][ \xa0]*\d+ *$", re.M)

_ONCE = ("PMID", "OWN", "TI")

Fields = dict[str, list[list[str]]]


def recognises(source: Source) -> bool:
    opening = source.opening[:500].replace("\r", "\n")
    tagged = _TAGGED.match(opening) or source.suffix in (".nbib", ".medline")
    return bool(tagged and _START.search(opening))


def read(source: Source) -> Iterator[Entry]:
    """Headings are given by name alone, since this format has no ids for them."""
    yield source.entry(Layout("MEDLINE"))
    for number, record in _records(source):
        found = {tag: [" ".join(" ".join(x).split()) for x in each] for tag, each in record.items()}
        pmid, text, date = (
            _first(found, *tags) for tags in (["PMID"], ["AB", "OAB"], ["DP", "DEP"])
        )
        title, where = _first(found, "TI", "TT", "BTI"), f"line {number}"
        # No headings means not yet indexed, not that none applies.
        labels = tuple(dict.fromkeys(filter(None, map(descriptor, found.get("MH", ()))))) or None
        if not pmid.isdecimal():
            yield source.reject("it has no PMID. Export it again.", where, title)
        elif len(title) + len(text) > limits.LONGEST_DOCUMENT:
            yield source.reject(limits.too_long(), where, title)
        else:
            title = title or ("" if text else _first(found, "JT") or f"PMID {pmid}")
            given = {"journal": _first(found, "JT"), "keywords": found.get("OT")}
            fields, _ = kept_fields(given.items())
            document = Document(pmid, title, text, labels, date=dates.parse(date), fields=fields)
            yield source.entry(document, where)


def _first(found: dict[str, list[str]], *tags: str) -> str:
    values = (value for tag in tags for value in found.get(tag, ()))
    return next((value for value in values if value and value != "[Not Available]."), "")


def _records(source: Source) -> Iterator[tuple[int, Fields]]:
    """Joined files may lack the empty line between records, and edited ones have too many."""
    record: Fields = {}
    lines: list[str] = []
    start, after_gap = 0, False
    for number, line in source.lines():
        line = line.lstrip("\ufeff")
        if tagged := _TAGGED.match(line):
            tag = tagged[1]
            if record and ((tag == "PMID" and after_gap) or (tag in _ONCE and tag in record)):
                yield start, record
                record = {}
            start = start if record else number
            lines = [line[tagged.end() :]]
            record.setdefault(tag, []).append(lines)
        elif line.strip():
            lines.append(line)
        after_gap = not line.strip()
    if record:
        yield start, record
