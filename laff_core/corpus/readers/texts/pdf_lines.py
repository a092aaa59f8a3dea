"""The lines of a PDF's pages, by PDFium. This is the program that `pdf_process` runs.

It reads a line of JSON and then a file's bytes, and writes a line of JSON for each page.
"""

import ctypes
import json
import math
import os
import re
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import closing
from itertools import pairwise
from typing import IO, Any

import psutil
import pypdfium2 as pdfium
from pypdfium2 import raw

from laff_core.corpus.readers.source import spooled
from laff_core.corpus.readers.texts.pdf_glyphs import Characters
from laff_core.corpus.readers.texts.pdf_margins import Line
from laff_core.corpus.readers.texts.pdf_process import BLOCK, STAMP, TOO_BIG, TOO_SLOW, Request

# PDFium marks a hyphen at the end of a line with \x02, and gives no line break after that.
_LINE = re.compile(r"[^\r\n\x02]+\x02?")
_CLOSING = ".,:;!?)]-\x02"
# In font sizes.
_NO_GAP, _WORD_GAP = 0.03, 0.18
_WATCH_SECONDS = 0.05


def main() -> None:
    while header := sys.stdin.buffer.readline():
        request = Request(*json.loads(header))
        with spooled(_blocks(request.size)) as file, closing(_Watchdog(request)) as watch:
            for reply in _replies(file, request):
                watch.next_page()
                print(json.dumps(reply), flush=True)


class _Watchdog:
    """Ends the process when it is past a limit, since a call into PDFium cannot be interrupted.

    It counts processor time, so that a busy machine refuses no more files than an idle one.
    """

    def __init__(self, request: Request) -> None:
        self._request, self._over = request, threading.Event()
        self._file_started = self._page_started = time.process_time()
        threading.Thread(target=self._watch, daemon=True).start()

    def next_page(self) -> None:
        self._page_started = time.process_time()

    def close(self) -> None:
        self._over.set()

    def _watch(self) -> None:
        request, process = self._request, psutil.Process()
        while not self._over.wait(_WATCH_SECONDS):
            now = time.process_time()
            if process.memory_info().rss > request.memory:
                os._exit(TOO_BIG)
            if now - self._page_started > request.page_seconds:
                os._exit(TOO_SLOW)
            if now - self._file_started > request.file_seconds:
                os._exit(TOO_SLOW)


def _blocks(size: int) -> Iterator[bytes]:
    for start in range(0, size, BLOCK):
        yield sys.stdin.buffer.read(min(BLOCK, size - start))


def _replies(file: IO[bytes], request: Request) -> Iterator[dict[str, Any]]:
    """One for each page, and a last one that says how it ended."""
    length = 0
    try:
        with closing(pdfium.PdfDocument(file)) as document:
            if len(document) > request.pages:
                yield {"end": "pages"}
                return
            for index in range(len(document)):
                with closing(document[index]) as page, closing(page.get_textpage()) as text:
                    if (length := length + text.count_chars()) > request.characters:
                        yield {"end": "characters"}
                        return
                    lines = list(_lines(text))
                    pictured = text.count_chars() < 20 * STAMP and _is_picture(page, bool(lines))
                    yield {"lines": lines, "pictured": pictured, "height": page.get_height()}
    except pdfium.PdfiumError as error:
        yield {"end": "locked" if re.search("password|security", str(error), re.I) else "damaged"}
    else:
        yield {"end": "whole"}


def _is_picture(page: Any, has_text: bool) -> bool:
    width, height = page.get_size()
    boxes = [image.get_bounds() for image in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE])]
    area = sum((right - left) * (top - bottom) for left, bottom, right, top in boxes)
    return area > width * height / 2 if has_text else bool(boxes)


def _lines(page: Any) -> Iterator[Line]:
    handle, x, y, matrix = page.raw, ctypes.c_double(), ctypes.c_double(), raw.FS_MATRIX()

    def place(index: int) -> tuple[float, float, float]:
        """Along the line, down the page and the font's size, whichever way the text is turned."""
        raw.FPDFText_GetCharOrigin(handle, index, x, y)
        raw.FPDFText_GetMatrix(handle, index, matrix)
        scale = math.hypot(matrix.a, matrix.b) or 1.0
        cos, sin = matrix.a / scale, matrix.b / scale
        size = abs(raw.FPDFText_GetFontSize(handle, index)) * math.hypot(matrix.c, matrix.d)
        found = (x.value * cos + y.value * sin, x.value * sin - y.value * cos, size)
        return found if math.isfinite(sum(found)) else (0.0, 0.0, 0.0)

    text = Characters(page).texts
    for match in _LINE.finditer("".join(x[:1] or "\0" for x in text)):
        shown = [index for index in range(*match.span()) if text[index].strip()]
        if shown:
            places = [place(shown[(len(shown) - 1) * step // 4]) for step in range(5)]
            # The median passes over footnote marks and drop capitals.
            _, down, size = (sorted(values)[2] for values in zip(*places, strict=True))
            upright = matrix.a > 0 and not matrix.b
            left, right = sorted((places[0][0], places[-1][0]))
            words = (
                _spaced(handle, text, shown, size)
                if upright
                else "".join(text[slice(*match.span())])
            )
            parts = words.split()
            inner = (
                shown[min(len(parts[0]), len(shown) - 1)],
                shown[max(-len(parts[-1]) - 1, -len(shown))],
            )
            second, last = (place(index)[0] for index in inner)
            yield Line(words, left, right + size / 2, down, max(size, 1.0), second, last + size / 2)


def _spaced(handle: Any, text: list[str], shown: list[int], size: float) -> str:
    """The line, with spaces where the gaps are. Ghostscript's files have them elsewhere."""
    box, edges = raw.FS_RECTF(), []
    for index in shown:
        raw.FPDFText_GetLooseCharBox(handle, index, box)
        edges.append((box.left, box.right))
    gaps = [after[0] - before[1] for before, after in pairwise(edges)]
    # Headings may be set with room between all their letters.
    usual = max(sorted(gaps)[len(gaps) // 2], 0) if gaps else 0
    parts = [text[shown[0]]]
    for (before, index), gap in zip(pairwise(shown), gaps, strict=True):
        pair = text[before][-1] + text[index][0]
        if any(text[before + 1 : index]):
            apart = abs(gap) > _NO_GAP * size or not pair.islower()
        else:
            apart = gap - usual > _WORD_GAP * size and pair.isascii() and pair[1] not in _CLOSING
        parts.append(f" {text[index]}" if apart else text[index])
    return "".join(parts)


if __name__ == "__main__":
    main()
