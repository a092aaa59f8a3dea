"""Stretches of text, as pairs of offsets, and the limit on their length."""

import re
from collections.abc import Iterable
from itertools import pairwise

Stretch = tuple[int, int]

# In code points. Beyond this a segment is no use as evidence, and nobody would read it.
LONGEST = 1200

# Where an overlong stretch may be cut, best first.
_CUTS = tuple(map(re.compile, (r"\n", r";\s", r":\s", r",\s", r"[、，；]", r"\s")))


def trimmed(text: str, start: int = 0, end: int | None = None) -> list[Stretch]:
    """The stretch without white space at its ends, or nothing if that is all it holds."""
    piece = text[start:end]
    size = len(piece.strip())
    start += len(piece) - len(piece.lstrip())
    return [(start, start + size)] if size else []


def bounded(text: str, stretches: list[Stretch]) -> list[Stretch]:
    """The same stretches, with any that is overlong cut up."""
    if len(text) <= LONGEST or all(end - start <= LONGEST for start, end in stretches):
        return stretches
    return [piece for start, end in stretches for piece in limited(text, start, end)]


def cut_at(text: str, start: int, end: int, cuts: Iterable[int]) -> list[Stretch]:
    """The trimmed parts of a stretch, between offsets that count from its start."""
    inner = sorted({start + cut for cut in cuts if 0 < cut < end - start})
    return [
        part for low, high in pairwise([start, *inner, end]) for part in trimmed(text, low, high)
    ]


def limited(text: str, start: int, end: int, longest: int = LONGEST) -> list[Stretch]:
    """Cut an overlong stretch at its strongest punctuation, else between words."""
    pieces: list[Stretch] = []
    while end - start > longest:
        # Leave a fair remainder, so that the last piece is not a stray word.
        cut = _last_cut(text, start + longest // 4, min(start + longest, end - longest // 4))
        pieces += trimmed(text, start, cut)
        start = cut
    return pieces + trimmed(text, start, end)


def _last_cut(text: str, low: int, high: int) -> int:
    for pattern in _CUTS:
        if matches := list(pattern.finditer(text, low, high)):
            return matches[-1].end()
    return high
