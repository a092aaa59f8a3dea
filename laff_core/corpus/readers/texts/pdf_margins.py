"""Running headers, footers and page numbers: lines at a page's edge that stand apart and recur."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

_ROMAN = r"(?=[ivx])x{0,3}(?:ix|iv|v?i{0,3})"
_PAGE_NUMBER = re.compile(
    rf"[-–—(\[ ]*(?:(?:page|p\.|seite|s\.|sivu|sida|pagina|página) ?)?(?:\d{{1,3}}|{_ROMAN})"
    r"(?: ?(?:/|of|von|de|sur|\() ?\d{1,4})?[-–—)\] ]*",
    re.I,
)
# What libraries and publishers print on each copy that they hand out.
DOWNLOAD_STAMP = re.compile(
    r"^(?:\S+, \d{4}, .{0,40})?(?:This \w+ (?:was )?downloaded|Downloaded (?:from|by|on|via|for)\b"
    r"|Download Date|Authorized licensed use|All use (?:is )?subject to|Brought to you by"
    r"|Heruntergeladen (?:von|am)|Bereitgestellt von|(?:Document t|T)éléchargé (?:le|depuis|par)"
    r"|(?:Documento d|D)escargado (?:de|para|el)\b)"
)
_MOST_ROWS = 4
# In font sizes. Lines of one paragraph are about 1.2 apart.
_APART = 1.7
# In points.
_SAME_HEIGHT = 3


class Line(NamedTuple):
    """A line of text, and where it is in points. `down` is its baseline."""

    text: str
    left: float
    right: float
    down: float
    size: float
    # Where it would start without its first word, and end without its last.
    second_word: float = 0
    before_last_word: float = 0


Row = list[Line]


def body_size(pages: Sequence[Sequence[Line]]) -> float:
    sizes: Counter[float] = Counter()
    for page in pages:
        for line in page:
            sizes[round(line.size, 1)] += len(line.text)
    return sizes.most_common(1)[0][0] if sizes else 1.0


def without_margins(pages: list[list[Line]]) -> list[list[Line]]:
    size = body_size(pages)
    rows = [_rows(page) for page in pages]
    dropped = [
        top | bottom
        for top, bottom in zip(
            _margin(rows, size), _margin([page[::-1] for page in rows], size), strict=True
        )
    ]
    kept = [[x for x in page if x not in out] for page, out in zip(pages, dropped, strict=True)]
    # Pages that are all alike are still a document, unless they only have their numbers.
    wordy = any(not _PAGE_NUMBER.fullmatch(line.text) for page in pages for line in page)
    return pages if wordy and not any(kept) else kept


def _rows(page: list[Line]) -> list[Row]:
    """The lines by their height, from the top."""
    rows: list[Row] = []
    for line in sorted(page, key=lambda line: line.down):
        if rows and line.down - rows[-1][0].down < _SAME_HEIGHT:
            rows[-1].append(line)
        else:
            rows.append([line])
    return rows


def _margin(pages: list[list[Row]], size: float) -> list[set[Line]]:
    """The lines to drop at one edge. Each page's rows are in order from that edge."""
    seen: dict[tuple[str, int], set[int]] = {}
    for number, rows in enumerate(pages):
        for line in (line for row in rows[:_MOST_ROWS] for line in row):
            for pattern in _patterns(line, number, size):
                for height in range(round(line.down) - 1, round(line.down) + 2):
                    seen.setdefault((pattern, height), set()).add(number)
    # Facing pages have a header each, and a first page often has none.
    enough = 2 if len(pages) < 8 else 3

    def recurs(line: Line, number: int) -> bool:
        found = (seen.get((x, round(line.down)), ()) for x in _patterns(line, number, size))
        return any(len(numbers) >= enough for numbers in found)

    margins = []
    for number, rows in enumerate(pages):
        count = 0
        for index, row in enumerate(rows[:_MOST_ROWS]):
            numeral = index == 0 and all(_is_page_number(line, size) for line in row)
            stamped = any(DOWNLOAD_STAMP.match(line.text) for line in row)
            if not (numeral or stamped or any(recurs(line, number) for line in row)):
                break
            if _stands_apart(rows, index):
                count = index + 1
        margins.append(rows[:count])
    # Where most pages have a header, so have the rest, though it names a short chapter.
    heights = Counter(round(rows[0][0].down) for rows in margins if rows)
    for number, rows in enumerate(pages):
        usual = rows and heights[round(rows[0][0].down)] >= max(2, len(pages) / 2)
        if usual and not margins[number] and _stands_apart(rows, 0):
            margins[number] = rows[:1] if rows[0][0].size < 1.1 * size else []
    return [{line for row in rows for line in row} for rows in margins]


def _patterns(line: Line, page: int, size: float) -> Iterator[str]:
    """The text, and the text with each of its numbers as a distance from the page's own."""
    yield line.text
    # Headings such as "Chapter 2" may keep step with the pages too, but are larger.
    if line.size < 1.1 * size and len(line.text) < 300:
        for number in re.finditer(r"(?<!\d)\d{1,5}(?!\d)", line.text):
            before, after = line.text[: number.start()], line.text[number.end() :]
            yield f"{before}\0{int(number[0]) - page}\0{after}"
            # The rest may name the section, or change sides, while the number counts on.
            if line.size < 0.95 * size and (not before or not after):
                yield f"\0{int(number[0]) - page}"


def _is_page_number(line: Line, size: float) -> bool:
    return line.size < 1.3 * size and bool(_PAGE_NUMBER.fullmatch(line.text))


def _stands_apart(rows: list[Row], index: int) -> bool:
    if index + 1 == len(rows):
        return True
    line, inner = rows[index][0], rows[index + 1][0]
    return abs(inner.down - line.down) > _APART * min(line.size, inner.size)
