"""From the lines of a PDF back to paragraphs, with the words that were broken made whole."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from laff_core.corpus.readers.texts.pdf_margins import Line, body_size

_BULLET = re.compile(r"[•◦▪■●‣∙*] ?|[-–—] ")
_NUMBERED = re.compile(r"(?:\(?(?:\d{1,3}|[a-z]|[ivx]{1,4})[.)]|\[\d{1,3}\]) ")
_ENDED = re.compile(r"[.!?:;。！？][\"'”’»)\]\d⁰¹²³⁴-⁹]{0,4}$")
_WORD = re.compile(r"[^\W_]+(?:-[^\W_]+)*")
_BROKEN = re.compile(r"([^\W_]+(?:-[^\W_]+)*)[-‐\xad]$")
_UNSPACED = re.compile("[\u3000-\u30ff\u3400-\u9fff\uff00-\uffef]{2}")
# As in "pre- and post-war" and "Ein- und Ausfuhr".
_CONJUNCTIONS = frozenset(("and", "or", "und", "oder", "bzw", "sowie", "ja", "tai", "och", "eller"))
_PREFIXES = frozenset(("self", "well", "non", "cross", "half"))
_NEARBY = 8
_LONGEST_TITLE = 400

Paragraph = list[Line]


def title_and_text(pages: list[list[Line]]) -> tuple[str, str]:
    """The title is a paragraph near the start in larger type than all the others."""
    size = body_size(pages)
    paragraphs = _around_insertions(_paragraphs(pages), size)
    words = _Words([line.text for page in pages for line in page])
    texts = [words.joined([line.text for line in paragraph]) for paragraph in paragraphs]
    sizes = [paragraph[0].size for paragraph in paragraphs]
    title = ""
    if sizes[1:] and (index := sizes.index(max(sizes))) < 5:
        largest, second = sorted(sizes, reverse=True)[:2]
        if largest > max(1.15 * size, 1.02 * second) and len(texts[index]) < _LONGEST_TITLE:
            title = texts.pop(index)
    return title, "\n\n".join(texts)


def _paragraphs(pages: list[list[Line]]) -> list[Paragraph]:
    spacing = _line_spacing(pages)
    paragraphs: list[Paragraph] = []
    full = False
    for page in pages:
        for index, line in enumerate(page):
            last = paragraphs[-1][-1] if paragraphs else None
            if last and _runs_on(last, line, full, spacing if index else None):
                paragraphs[-1].append(line)
            else:
                paragraphs.append([line])
            full = _is_full(page, index)
    return paragraphs


def _line_spacing(pages: list[list[Line]]) -> float:
    """In font sizes, between lines that are surely of one sentence."""
    steps = Counter(
        round((line.down - last.down) / line.size, 1)
        for page in pages
        for last, line in pairwise(page)
        if 0.8 < (line.down - last.down) / line.size < 3 and line.text[0].islower()
    )
    return steps.most_common(1)[0][0] if steps else 1.25


def _is_full(page: list[Line], index: int) -> bool:
    """Whether the line ends because the next word had no room in its column."""
    line = page[index]
    nearby = page[max(index - _NEARBY, 0) : index + _NEARBY]
    column = [x for x in nearby if x.left < line.right and x.right > line.left]
    edge = max((x.right for x in column if _same_size(x, line)), default=line.right)
    following = page[index + 1].text.partition(" ")[0] if page[index + 1 :] else "x" * 10
    room = 0.6 * line.size * (min(len(following), 25) + 1) + 0.08 * (edge - line.left)
    return edge - line.right < room and line.right - line.left > 8 * line.size


def _runs_on(last: Line, line: Line, full: bool, spacing: float | None) -> bool:
    """`spacing` is None at the top of a page."""
    step = (line.down - last.down) / line.size
    if spacing and abs(step) < 0.6 and line.left > last.left:
        return True
    if not _same_size(last, line) or _BULLET.match(line.text):
        return False
    ended = bool(_ENDED.search(last.text))
    if _NUMBERED.match(line.text) and (ended or not full):
        return False
    unfinished = not ended and (line.text[0].islower() or bool(_BROKEN.search(last.text[-80:])))
    if spacing is None or step < 0:
        return unfinished or (full and not ended)
    if step > spacing + 0.3:
        return unfinished and full and step < 3
    indented = line.left - last.left > 0.8 * line.size
    centred = abs(line.left + line.right - last.left - last.right) < 2 * line.size
    return unfinished or (full and not (ended and indented)) or (centred and indented and not ended)


def _same_size(one: Line, other: Line) -> bool:
    return abs(one.size - other.size) < 0.07 * one.size


def _around_insertions(paragraphs: list[Paragraph], size: float) -> list[Paragraph]:
    """Rejoin a sentence that footnotes or a caption, which are in smaller type, cut in two."""
    joined: list[Paragraph] = []
    body: Paragraph | None = None
    for paragraph in paragraphs:
        first = paragraph[0]
        if first.size > 0.93 * size:
            cut = body and body is not joined[-1] and not _ENDED.search(body[-1].text)
            if body and cut and first.text[0].islower() and _same_size(body[-1], first):
                body += paragraph
                continue
            body = paragraph
        joined.append(paragraph)
    return joined


class _Words:
    """How the document spells its words where they are not broken, which settles most hyphens."""

    def __init__(self, lines: Sequence[str]) -> None:
        self._known: set[str] = set()
        breaks = []
        for before, line in pairwise(["", *lines]):
            words = _WORD.findall(line.lower())
            broken = _BROKEN.search(before[-80:].lower())
            if broken and words:
                breaks.append((broken[1], words[0]))
            ends_broken = bool(_BROKEN.search(line[-80:]))
            self._known.update(words[bool(broken) : len(words) - ends_broken])
        whole = sum(head + tail in self._known for head, tail in breaks)
        compounds = sum(f"{head}-{tail}" in self._known for head, tail in breaks)
        # Word and browsers break a line only at a hyphen that is there already.
        self._hyphenates = whole > 0 or compounds < 3

    def joined(self, lines: Sequence[str]) -> str:
        parts = []
        for line, following in pairwise(lines):
            head, tail = _BROKEN.search(line[-80:]), _WORD.match(following)
            if head and tail and (line[-1] == "\xad" or self._is_one_word(head[1], tail[0])):
                parts.append(line[:-1])
            elif head and tail and tail[0] not in _CONJUNCTIONS:
                parts.append(line)
            else:
                attached = line[-1] in "/–—" and line[-2:-1] not in ("", " ")
                parts.append(
                    line if attached or _UNSPACED.match(line[-1] + following) else f"{line} "
                )
        return "".join([*parts, lines[-1]]).replace("\xad", "")

    def _is_one_word(self, head: str, tail: str) -> bool:
        if head[-1].isdigit() or tail[0].isdigit() or head[-1].isupper() != tail[0].isupper():
            return False
        head, tail = head.lower(), tail.lower()
        if head + tail in self._known:
            return True
        if f"{head}-{tail}" in self._known or tail in _CONJUNCTIONS or head in _PREFIXES:
            return False
        last, first = head.rpartition("-")[2], tail.partition("-")[0]
        words = all(len(part) > 2 and part in self._known for part in (last, first))
        compound = len(last) == 1 or (last != head and last in self._known)
        return self._hyphenates and not words and not compound
