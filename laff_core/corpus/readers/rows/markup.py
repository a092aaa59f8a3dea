"""HTML and JATS in a cell of text, as publishers' abstracts have them."""

import html
import re

from laff_core.corpus.readers.source import FileError, Source
from laff_core.corpus.readers.texts.html import title_and_text

_TAG = re.compile(
    r"</(?:\w+:\w+|p|div|span|i|b|u|a|em|strong|su[bp]|inf|italic|bold|sc|li|h[1-6]|td)>|<br ?/?>",
    re.I,
)
_ENTITY = re.compile(r"&(?:amp|lt|gt|quot|apos|nbsp|[a-z]{1,2}(?:uml|acute|dash|quo)|#x?\w{2,5});")
_PREFIX = re.compile(r"(</?)\w+:(?=[\w-]+[\s/>])")
_BLOCK = re.compile(r"<(?:p|br|div|li)[\s/>]", re.I)


def found_in(text: str) -> str | None:
    """The first piece of markup. A lone < or & is none."""
    found = ("<" in text and _TAG.search(text)) or ("&" in text and _ENTITY.search(text))
    return found[0] if found else None


def stripped(source: Source, text: str) -> str:
    """The words that a reader would see. Some exports escape their markup once more."""
    if not found_in(text):
        return text
    text = text if _TAG.search(text) else html.unescape(text)
    if not _TAG.search(text):
        return text
    # To a browser, these headings would be hidden or the page's title.
    text = re.sub(r"(</?)(?:title|h1)\b", r"\1h2", _PREFIX.sub(r"\1", text), flags=re.I)
    text = text if _BLOCK.search(text) else text.replace("\n", "<br>")
    try:
        return title_and_text(source, f"<div>{text}</div>", whole=True)[1]
    except FileError:
        return text
