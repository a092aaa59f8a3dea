"""PDF. PDFium gives the lines of each page, and the modules beside this one make prose of them."""

import ctypes
import math
import re
import threading
import unicodedata
from collections.abc import Iterator
from contextlib import closing
from itertools import pairwise
from typing import Any

from laff_core.corpus.readers import limits
from laff_core.corpus.readers.source import Entry, Source
from laff_core.corpus.readers.texts import pdf_margins, pdf_paragraphs, whole_file
from laff_core.corpus.readers.texts.pdf_margins import Line
from laff_core.corpus.records import Note

# PDFium must not be entered by two threads, even for different files.
_PDFIUM = threading.Lock()
# It marks a hyphen at the end of a line with \x02, and gives no line break after that.
_LINE = re.compile(r"[^\r\n\x02]+\x02?")
_LIGATURE = re.compile("[\ufb00-\ufb06]")
_UNMAPPED = re.compile("[\x00\x01\x03-\x08\x0b-\x1f\ufffd-\uffff\ue000-\uf8ff]")
_OCR = "Run text recognition (OCR) on it first."
# A scanner's stamp or a page number is not the text of a page.
_STAMP = 30
_CLOSING = ".,:;!?)]-\x02"
# In font sizes.
_NO_GAP, _WORD_GAP = 0.03, 0.18


def recognises(source: Source) -> bool:
    return source.head.startswith(b"%PDF-") or (source.suffix == ".pdf" and b"%PDF-" in source.head)


def read(source: Source) -> Iterator[Entry]:
    with _PDFIUM:
        pages, pictured = _pages(source)
    raw = "".join(line.text for page in pages for line in page)
    if len(_UNMAPPED.findall(raw)) > len(raw) / 3:
        raise source.error(f"its fonts do not say which letters they show. {_OCR}")
    pages = pdf_margins.without_margins([_cleaned(page) for page in pages])
    scanned = [
        number for number in pictured if sum(len(x.text) for x in pages[number - 1]) < _STAMP
    ]
    if scanned and not any(page for number, page in enumerate(pages, 1) if number not in scanned):
        raise source.error(f"it is a scan: its pages are images, with no text to read. {_OCR}")
    yield from whole_file(source, "PDF", *pdf_paragraphs.title_and_text(pages))
    if scanned:
        numbers = ", ".join(map(str, scanned[:10])) + (", ..." if scanned[10:] else "")
        yield source.entry(
            Note(f"In {source.name}, some pages are images without text: {numbers}.")
        )


def _pages(source: Source) -> tuple[list[list[Line]], list[int]]:
    """Each page's lines, and the numbers of the pages that are mostly an image."""
    import pypdfium2 as pdfium

    pages, pictured, length = [], [], 0
    try:
        with source.seekable() as file, closing(pdfium.PdfDocument(file)) as document:
            if len(document) > limits.MOST_PAGES:
                message = f"it has more than {limits.MOST_PAGES:,} pages, which is the limit."
                raise source.error(f"{message} Divide it into parts.")
            for index in range(len(document)):
                with closing(document[index]) as page, closing(page.get_textpage()) as text:
                    if (length := length + text.count_chars()) > limits.LONGEST_DOCUMENT:
                        raise source.error(limits.too_long())
                    pages.append(list(_lines(text)))
                    if text.count_chars() < 10 * _STAMP and _is_picture(page, bool(pages[-1])):
                        pictured.append(index + 1)
    except pdfium.PdfiumError as error:
        if re.search("password|security", str(error), re.I):
            raise source.error("it is locked with a password. Save a copy without one.") from None
        raise source.error("it is damaged or cut short. Copy or export it again.") from None
    return pages, pictured


def _is_picture(page: Any, has_text: bool) -> bool:
    from pypdfium2 import raw

    width, height = page.get_size()
    boxes = [image.get_bounds() for image in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE])]
    area = sum((right - left) * (top - bottom) for left, bottom, right, top in boxes)
    return area > width * height / 2 if has_text else bool(boxes)


def _lines(page: Any) -> Iterator[Line]:
    from pypdfium2 import raw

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

    # Asking for each character keeps its index, which the page's text as a whole does not.
    codes = (raw.FPDFText_GetUnicode(handle, index) for index in range(page.count_chars()))
    text = "".join(chr(code) if code < 0x110000 else "\ufffd" for code in codes)
    for match in _LINE.finditer(text):
        shown = [index for index in range(*match.span()) if not text[index].isspace()]
        if shown:
            places = [place(shown[(len(shown) - 1) * step // 4]) for step in range(5)]
            # The median passes over footnote marks and drop capitals.
            _, down, size = (sorted(values)[2] for values in zip(*places, strict=True))
            upright = matrix.a > 0 and not matrix.b
            left, right = sorted((places[0][0], places[-1][0]))
            words = _spaced(handle, text, shown, size) if upright else match[0]
            yield Line(words, left, right + size / 2, down, max(size, 1.0))


def _spaced(handle: Any, text: str, shown: list[int], size: float) -> str:
    """The line, with spaces where the gaps are. Ghostscript's files have them elsewhere."""
    from pypdfium2 import raw

    box, edges = raw.FS_RECTF(), []
    for index in shown:
        raw.FPDFText_GetLooseCharBox(handle, index, box)
        edges.append((box.left, box.right))
    gaps = [after[0] - before[1] for before, after in pairwise(edges)]
    # Headings may be set with room between all their letters.
    usual = max(sorted(gaps)[len(gaps) // 2], 0) if gaps else 0
    parts = [text[shown[0]]]
    for (before, index), gap in zip(pairwise(shown), gaps, strict=True):
        pair = text[before] + text[index]
        if index > before + 1:
            apart = abs(gap) > _NO_GAP * size or not pair.islower()
        else:
            apart = gap - usual > _WORD_GAP * size and pair.isascii() and pair[1] not in _CLOSING
        parts.append(f" {pair[1]}" if apart else pair[1])
    return "".join(parts)


def _cleaned(page: list[Line]) -> list[Line]:
    lines = []
    for line in page:
        text = line.text.encode("utf-16", "surrogatepass").decode("utf-16", "ignore")
        # Word draws its bullets from a private area of the Symbol font.
        text = re.sub("^[\uf0a7\uf0b7]", "•", text.replace("\x02", "-"))
        text = _LIGATURE.sub(lambda found: unicodedata.normalize("NFKC", found[0]), text)
        if text := " ".join(_UNMAPPED.sub("", text).split()):
            lines.append(line._replace(text=text))
    return lines
