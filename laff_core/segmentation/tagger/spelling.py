"""From words to rows of the embedding table."""

import re
import zlib
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

# It stands before and after each text.
EDGE = ""
# The table has the rows for endings, beginnings and shapes first, and then one for each word.
SHARED_ROWS = 8192
_FEWEST_USES, _MOST_WORDS = 3, 40_000
_NUMBER, _LETTERS = re.compile(r"\d+"), re.compile(r"\D")


class Spelling:
    """The tagger's vocabulary, which maps words to embedding rows."""

    def __init__(self, known: Sequence[str]) -> None:
        self.known = list(known)
        self._rows = {word: row for row, word in enumerate(known, SHARED_ROWS)}
        self._describe = lru_cache(maxsize=200_000)(self._rows_of)

    @classmethod
    def of(cls, words: Iterable[str]) -> "Spelling":
        uses: Counter[str] = Counter()
        for word, count in Counter(words).items():
            uses[_plain(word)] += count
        return cls([x for x, count in uses.most_common(_MOST_WORDS) if count >= _FEWEST_USES])

    def __len__(self) -> int:
        return SHARED_ROWS + len(self.known)

    def rows(self, words: Sequence[str]) -> NDArray[np.int32]:
        """[words, 5]: the word's own row, the one that it would have if unknown, and three more."""
        distinct = {word: place for place, word in enumerate(dict.fromkeys(words))}
        table = np.array([self._describe(word) for word in distinct], np.int32)
        return table[np.fromiter(map(distinct.__getitem__, words), np.int32, len(words))]

    def _rows_of(self, word: str) -> tuple[int, ...]:
        plain = _plain(word)
        shape = _LETTERS.sub("a", plain)[:10]
        # Short unknown words, and those with digits, are mostly names and codes.
        unknown = _hashed(f"?{shape}" if len(plain) < 5 or "0" in plain else f"?{plain[-2:]}")
        parts = (f">{plain[-3:]}", f"<{plain[:3]}", f"={shape}")
        return self._rows.get(plain, unknown), unknown, *map(_hashed, parts)


def _plain(word: str) -> str:
    return _NUMBER.sub("0", word)


def _hashed(part: str) -> int:
    return zlib.crc32(part.encode(errors="replace")) % SHARED_ROWS
