"""Which line breaks end a segment.

A line break usually does. The exceptions are hard wraps, which fall inside a sentence, and the
breaks between table cells or short list items, which mean little one by one.
"""

import re
from collections.abc import Iterator
from itertools import pairwise

from laff_core.segmentation.stretches import Stretch

# A line shorter than this is a heading, a cell or an item, unless it is a whole sentence.
CRUMB = 60
# An unfinished line shorter than this is grouped with the rest of its list.
ITEM = 320
# Numbered sentences shorter than this are grouped too.
POINT = 120
# Groups stop growing here.
GROUP = 800
# Text is never hard-wrapped at more than the upper width, nor sensibly below the lower one.
WRAP_WIDTHS = range(30, 141)

MARKER = r"(?:\( ?)?(?:\d{1,3}(?:\.\d{1,3})*[a-z]?|[A-Za-z]{1,2}|[ivxIVX]{1,6}) ?[.)]{1,2}"
BULLET = re.compile(rf"(?:[-–—•*·▪◦]|{MARKER})(?:\s|$)")
_LONE_BULLET = re.compile(rf"[-–—•*·▪◦]|{MARKER}")
_CLOSERS = "\"'”’»)] "
# Full stops of Chinese, Japanese, Indic, Arabic, Armenian, Ethiopic, Burmese and Khmer writing.
# They mark no abbreviation, and need no space after them.
PLAIN_STOPS = "。！？｡।॥؟۔։።။។"
_STOPS = frozenset(".!?…" + PLAIN_STOPS)
_PAUSES = frozenset(",;:")

# Start, end, the trimmed text, and whether a blank line comes before it.
Line = tuple[int, int, str, bool]


def blocks(text: str) -> list[Stretch]:
    """Trimmed stretches of whole lines. No segment crosses from one to the next."""
    lines = list(_lines(text))
    if len(lines) < 2:
        return [line[:2] for line in lines]
    return _grouped(_unwrapped(text, lines))


def _lines(text: str) -> Iterator[Line]:
    position, after_blank = 0, False
    for raw in text.splitlines(keepends=True):
        if line := raw.strip():
            start = position + raw.index(line[0])
            yield start, start + len(line), line, after_blank
        after_blank = not line
        position += len(raw)


def finished(line: str) -> bool:
    """Whether a trimmed line ends as a sentence does."""
    return line[-1] in _STOPS or line.rstrip(_CLOSERS)[-1:] in _STOPS


def _wrap_width(lines: list[Line]) -> int | None:
    """The width that the text was wrapped at, if its full lines tend to stop mid-sentence."""
    lengths = sorted(end - start for start, end, _, _ in lines)
    width = lengths[len(lengths) * 19 // 20]
    if width not in WRAP_WIDTHS:
        return None
    full = [
        following[0].islower() and line[-1] not in _STOPS and line[-1] != ";"
        for (_, _, line, _), (_, _, following, _) in pairwise(lines)
        if len(line) >= 0.75 * width
    ]
    return width if 2 * sum(full) >= len(full) > 0 else None


def _unwrapped(text: str, lines: list[Line]) -> list[Line]:
    """Rejoin the lines that were broken only to fit a page."""
    width = _wrap_width(lines)
    joined = [lines[0][:2] + lines[0][3:]]
    for (_, _, previous, _), (start, end, line, after_blank) in pairwise(lines):
        if after_blank:
            wrapped = False
        elif width and len(previous) + len(line.split(maxsplit=1)[0]) >= 0.75 * width:
            ended = previous[-1] in _STOPS or previous[-1] in ";:"
            wrapped = not (ended and BULLET.match(line))
        else:
            wrapped = line[0].islower() and previous[-1].isalpha() and not BULLET.match(line)
        if wrapped:
            joined[-1] = (joined[-1][0], end, joined[-1][2])
        else:
            joined.append((start, end, after_blank))
    if len(joined) == len(lines):
        return lines
    return [(start, end, text[start:end], after_blank) for start, end, after_blank in joined]


def _grouped(lines: list[Line]) -> list[Stretch]:
    groups = [lines[0][:2]]
    for (_, _, previous, _), (start, end, line, after_blank) in pairwise(lines):
        first, last = groups[-1]
        if len(previous) < 12 and _LONE_BULLET.fullmatch(previous):
            together = last - first < GROUP
        elif end - first > GROUP:
            together = False
        else:
            together = _belong_together(previous, line, after_blank)
        if together:
            groups[-1] = (first, end)
        else:
            groups.append((start, end))
    return groups


def _belong_together(previous: str, line: str, after_blank: bool) -> bool:
    if finished(previous):
        # Footnotes and one-line points.
        short = max(len(previous), len(line)) < POINT and not _LONE_BULLET.fullmatch(line)
        return short and not after_blank and bool(BULLET.match(previous) and BULLET.match(line))
    if after_blank:
        # Cells of figures are often a paragraph each, where short paragraphs of words are headings.
        return len(previous) < CRUMB > len(line) and previous.upper() == previous.lower()
    if previous[-1] in _PAUSES or BULLET.match(previous):
        if line[0].isupper() and finished(line) and not BULLET.match(line):
            return False
        return len(previous) < ITEM or len(line) < ITEM
    if len(line) < 12 and _LONE_BULLET.fullmatch(line) and len(previous) >= CRUMB:
        return False
    if finished(line):
        return len(line) < CRUMB and not (line[0].isupper() and line.count(" ") > 3)
    return len(line) < CRUMB or len(previous) < CRUMB
