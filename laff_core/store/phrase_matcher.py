"""Matching a search against short texts, by the rules of the full-text index."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import accumulate

from laff_core.store.search_index import needles_of, phrases
from laff_core.store.stems import stemmed

# Letters and figures, with any accents that are written apart.
_WORD = re.compile(r"(?:[^\W_][\u0300-\u036f]*)+")


class PhraseMatcher:
    """One search's words, "phrases" and prefixes*, all of which a text must have."""

    def __init__(self, search: str) -> None:
        wanted = phrases(search)
        self._needles = needles_of([phrase for phrase in wanted if not phrase.is_unspaced])
        self._substrings = [
            re.compile(re.escape(phrase.words.strip().rstrip("*")), re.IGNORECASE)
            for phrase in wanted
            if phrase.is_unspaced
        ]

    def matching(self, texts: Sequence[str]) -> list[int]:
        """The positions of the texts that match."""
        return [
            at
            for at, (text, stems) in enumerate(zip(texts, stemmed(texts), strict=True))
            if all(needle in stems for needle in self._needles)
            and all(substring.search(text) for substring in self._substrings)
        ]

    def places(self, text: str) -> list[tuple[int, int]]:
        """Where the phrases start and end in a text, in order and without overlap."""
        words = list(_WORD.finditer(text))
        stems = stemmed([word[0] for word in words])
        joined, ends = "".join(stems), list(accumulate(map(len, stems)))
        found = [match.span() for pattern in self._substrings for match in pattern.finditer(text)]
        for needle in self._needles:
            for match in re.finditer(re.escape(needle), joined):
                first, last = bisect_right(ends, match.start()), bisect_left(ends, match.end())
                found.append((words[first].start(), words[last].end()))
        places: list[tuple[int, int]] = []
        for start, end in sorted(found):
            if places and start <= places[-1][1]:
                start, before = places.pop()
                end = max(end, before)
            places.append((start, end))
        return places
