"""Where a correction's quote stands in a text that may since have been amended."""

from collections.abc import Iterator
from datetime import datetime
from itertools import islice

from laff_core.corpus.records import Span
from laff_core.store.log_entries import Correction


def anchor(
    entry: Correction, title: str, text: str, amended_at: datetime | None = None
) -> Span | None:
    """Where an entry's quote is now: where it was, or else in the one place that has it.

    "Article 1" is not in "Article 12". Only on the text that a person saw may a quote cut a word.
    """
    if entry.span is None:
        return None
    name, start, end = entry.span
    source = title if name == "title" else text
    seen = amended_at is None or amended_at <= entry.created_at
    if source[start:end] == entry.quote and (seen or _stands_alone(source, start, end)):
        return entry.span
    found = list(islice(_places(source, entry.quote), 2))
    return Span(name, found[0], found[0] + len(entry.quote)) if len(found) == 1 else None


def _places(source: str, quote: str) -> Iterator[int]:
    start = -1
    while (start := source.find(quote, start + 1)) >= 0:
        if _stands_alone(source, start, start + len(quote)):
            yield start


def _stands_alone(source: str, start: int, end: int) -> bool:
    return not any(
        0 < at < len(source) and all(map(_joins, source[at - 1 : at + 1])) for at in (start, end)
    )


def _joins(character: str) -> bool:
    """Scripts without letter case may have no spaces either, so any place can end a word."""
    return character.isdigit() or character.islower() or character.isupper()
