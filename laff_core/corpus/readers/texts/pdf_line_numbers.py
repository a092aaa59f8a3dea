"""Line numbers, as manuscripts and bills have them: numbers that count on beside running prose."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from laff_core.corpus.readers.texts.pdf_margins import Line, body_size

_LEADING, _TRAILING = re.compile(r"([0-9]{1,5})(?: |$)"), re.compile(r" ([0-9]{1,5})$")
# Every line is numbered, or every fifth or tenth. Each step has the fewest numbers that show it.
_STEPS = {1: 5, 5: 3, 10: 3}
_IN_STEP, _MID_SENTENCE = 0.7, 0.25
# In font sizes: how far the numbers of one column are out of line, and lines apart at most.
_OUT_OF_LINE, _WIDEST_SPACING = 0.8, 2.8
_SHORTEST_PROSE = 25


class _Number(NamedTuple):
    across: float
    page: int
    at: int
    value: int
    leads: bool


def without_line_numbers(pages: list[list[Line]]) -> list[list[Line]]:
    size, kept = body_size(pages), [list(page) for page in pages]
    for leads in (True, False):
        for column in _columns(sorted(_numbers(kept, leads)), size):
            for number in _counting_lines(column, kept, size):
                kept[number.page][number.at] = _without(number, kept)
    return [[line for line in page if line.text] for page in kept]


def _numbers(pages: list[list[Line]], leads: bool) -> Iterator[_Number]:
    for page, lines in enumerate(pages):
        for at, line in enumerate(lines):
            if match := _LEADING.match(line.text) if leads else _TRAILING.search(line.text):
                yield _Number(line.left if leads else line.right, page, at, int(match[1]), leads)


def _columns(numbers: Sequence[_Number], size: float) -> list[list[_Number]]:
    columns: list[list[_Number]] = []
    for number in numbers:
        if not columns or number.across - columns[-1][-1].across > _OUT_OF_LINE * size:
            columns.append([])
        columns[-1].append(number)
    return columns


def _counting_lines(column: list[_Number], pages: list[list[Line]], size: float) -> list[_Number]:
    """Tables, lists and numbered paragraphs count on too, but not in the middle of sentences."""
    column.sort(key=lambda x: (x.page, pages[x.page][x.at].down))
    found = {(x.page + near, x.value) for x in column for near in (-1, 0, 1)}
    for step, fewest in _STEPS.items():
        counting = [
            x for x in column if {(x.page, x.value - step), (x.page, x.value + step)} & found
        ]
        gaps = [
            pages[b.page][b.at].down - pages[a.page][a.at].down
            for a, b in pairwise(counting)
            if a.page == b.page and b.value - a.value == step
        ]
        if len(counting) < max(fewest, _IN_STEP * len(column)) or 2 * len(gaps) < len(counting):
            continue
        texts = list(filter(None, (_beside(x, pages) for x in counting)))
        runs_on = sum(map(_is_mid_sentence, texts)) >= _MID_SENTENCE * max(len(texts), 1)
        has_sentences = step > 1 or any(re.search(r"\w\w[.。](?: |$)", text) for text in texts)
        if runs_on and has_sentences and 0.8 < median(gaps) / step / size < _WIDEST_SPACING:
            return counting
    return []


def _is_mid_sentence(text: str) -> bool:
    opens = text[0].isupper() or not text[0].isalpha()
    return len(text) >= _SHORTEST_PROSE and not opens and text[-1] not in ".;:"


def _beside(number: _Number, pages: list[list[Line]]) -> str:
    """The text that a number stands beside, which the PDF may store apart from it."""
    own = pages[number.page][number.at]
    level = (x for x in pages[number.page] if x is not own and abs(x.down - own.down) < x.size / 2)
    return _without(number, pages).text or next((x.text for x in level), "")


def _without(number: _Number, pages: list[list[Line]]) -> Line:
    line = pages[number.page][number.at]
    if number.leads:
        return line._replace(text=line.text.partition(" ")[2], left=line.second_word)
    return line._replace(text=line.text.rpartition(" ")[0], right=line.before_last_word)
