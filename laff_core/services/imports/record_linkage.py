"""Record linkage for rows without ids: which new rows are stored documents, slightly changed.

This is the sorted neighbourhood method (Hernández and Stolfo, 1995), in one pass by the start of
the text and one by its end, so that the work grows with the documents and not with their pairs.
"""

from bisect import bisect
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from laff_core.corpus.near_duplicates import estimated_jaccard, near_duplicate_key
from laff_core.corpus.records import Document
from laff_core.store.documents import Header, StoredDocument

# An import compares no more new rows than this, since it holds them in memory.
MOST_ROWS = 200_000
# A text is compared by this many characters at each end, and a longer one by its sketch too.
_END = 200
_LEAST_DICE, _LEAST_JACCARD = 0.8, 0.5
_NEIGHBOURS = 2
_QUOTED = 30


class Row(NamedTuple):
    """A new document, with only the two ends of its title and text."""

    document: Document
    place: str
    length: int
    sketch: bytes

    @classmethod
    def of(cls, document: Document, place: str, sketch: bytes) -> "Row":
        ends, length = _ends(document.title, document.text)
        return cls(replace(document, title="", text=ends), place, length, sketch)


class Match(NamedTuple):
    """A new row, the stored document that it resembles, and the ends of that one's text."""

    similarity: float
    row: Row
    stored: Header
    stored_text: str

    def difference(self) -> tuple[str, str]:
        """The stored and the new wording, from just before where they part."""
        old, new = self.stored_text, self.row.document.text
        parting = next(
            (at for at, (x, y) in enumerate(zip(old, new, strict=False)) if x != y), len(old)
        )
        start = old.rfind(" ", 0, max(parting - _QUOTED, 0)) + 1
        return old[start : start + 3 * _QUOTED], new[start : start + 3 * _QUOTED]


def matches(rows: Sequence[Row], stored: Iterable[StoredDocument]) -> list[Match]:
    """The most similar pairs, with no row or document in two, in the order of the rows."""
    by_row: dict[str, Match] = {}
    taken = set()
    for match in sorted(_candidates(rows, stored), key=lambda match: -match.similarity):
        if match.row.document.id not in by_row and match.stored.key not in taken:
            by_row[match.row.document.id] = match
            taken.add(match.stored.key)
    return [by_row[row.document.id] for row in rows if row.document.id in by_row]


def _candidates(rows: Sequence[Row], stored: Iterable[StoredDocument]) -> Iterator[Match]:
    passes = [
        (step, sorted((row.document.text[::step], at) for at, row in enumerate(rows)))
        for step in (1, -1)
    ]
    for document in stored:
        ends, length = _ends(document.title, document.text)
        near: set[int] = set()
        for step, ordered in passes:
            middle = bisect(ordered, (ends[::step], 0))
            near.update(
                at for _, at in ordered[max(middle - _NEIGHBOURS, 0) : middle + _NEIGHBOURS]
            )
        for row in (rows[at] for at in sorted(near)):
            if min(length, row.length) < _LEAST_DICE * max(length, row.length):
                continue
            if (dice := _dice(ends, row.document.text)) < _LEAST_DICE:
                continue
            shared = estimated_jaccard(
                row.sketch, near_duplicate_key(document.title, document.text)
            )
            if length <= 2 * _END or shared >= _LEAST_JACCARD:
                yield Match(dice + shared, row, document.header, ends)


def _ends(title: str, text: str) -> tuple[str, int]:
    """The first and last characters, with white space evened out, and the whole length."""
    whole = " ".join(f"{title} {text}".split())
    return whole if len(whole) <= 2 * _END else f"{whole[:_END]} … {whole[-_END:]}", len(whole)


def _dice(one: str, other: str) -> float:
    """Dice's coefficient of the two texts' character trigrams."""
    first, second = _trigrams(one), _trigrams(other)
    return 2 * len(first & second) / (len(first) + len(second))


@lru_cache(maxsize=64)
def _trigrams(text: str) -> frozenset[str]:
    padded = f"  {text.casefold()}  "
    return frozenset(padded[at : at + 3] for at in range(len(padded) - 2))
