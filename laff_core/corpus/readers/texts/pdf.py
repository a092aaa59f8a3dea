"""PDF. PDFium gives the lines of each page, and the modules beside this one make prose of them."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator

from laff_core.corpus.readers.source import Entry, Source
from laff_core.corpus.readers.texts import pdf_margins, pdf_paragraphs, whole_file
from laff_core.corpus.readers.texts.pdf_line_numbers import without_line_numbers
from laff_core.corpus.readers.texts.pdf_margins import Line
from laff_core.corpus.readers.texts.pdf_process import STAMP, Page, pages_of
from laff_core.corpus.records import Note

# With the forms that Arabic letters take beside each other.
_LIGATURE = re.compile("[\ufb00-\ufb06\ufb50-\ufdf9\ufe70-\ufefc]")
_UNMAPPED = re.compile("[\x00\x01\x03-\x08\x0b-\x1f\ufffd-\uffff\ue000-\uf8ff]")
# As a share of the page's height.
_EDGE = 0.08
_OCR = "Run text recognition (OCR) on it first."


def recognises(source: Source) -> bool:
    return source.head.startswith(b"%PDF-") or (source.suffix == ".pdf" and b"%PDF-" in source.head)


def read(source: Source) -> Iterator[Entry]:
    found = pages_of(source)
    pages = [page.lines for page in found]
    pictured = [number for number, page in enumerate(found, 1) if page.pictured]
    raw = "".join(line.text for page in pages for line in page)
    if len(_UNMAPPED.findall(raw)) > len(raw) / 3:
        raise source.error(f"its fonts do not say which letters they show. {_OCR}")
    pages = without_line_numbers(_without_stamps(found))
    pages = pdf_margins.without_margins(pages)
    scanned = [number for number in pictured if sum(len(x.text) for x in pages[number - 1]) < STAMP]
    if scanned and not any(page for number, page in enumerate(pages, 1) if number not in scanned):
        raise source.error(f"it is a scan: its pages are images, with no text to read. {_OCR}")
    yield from whole_file(source, "PDF", *pdf_paragraphs.title_and_text(pages))
    if scanned:
        numbers = ", ".join(map(str, scanned[:10])) + (", ..." if scanned[10:] else "")
        yield source.entry(
            Note(f"In {source.name}, some pages are images without text: {numbers}.")
        )


def _without_stamps(found: list[Page]) -> list[list[Line]]:
    """A scanned page has no text but what was stamped on it: at its edge, or on other pages too."""
    pages = [_cleaned(page.lines) for page in found]
    uses = Counter(text for lines in pages for text in {line.text for line in lines})

    def is_stamp(line: Line, page: Page) -> bool:
        at_edge = not _EDGE < abs(line.down) / (page.height or 1) < 1 - _EDGE
        return at_edge or uses[line.text] > 1 or bool(pdf_margins.DOWNLOAD_STAMP.match(line.text))

    return [
        [] if page.pictured and all(is_stamp(line, page) for line in lines) else lines
        for page, lines in zip(found, pages, strict=True)
    ]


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
