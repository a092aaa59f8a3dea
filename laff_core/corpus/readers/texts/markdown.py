"""Markdown, as the text that it shows."""

import re
from collections.abc import Iterator

from laff_core.corpus.readers.source import Entry, Source
from laff_core.corpus.readers.texts import html, whole_file

_FRONT_MATTER = re.compile(
    r"(---|\+\+\+)[ \t]*\r?\n(\w+ *[:=].{0,10000}?)\n\1[ \t]*(?:\r?\n|\Z)", re.S
)
_TITLE = re.compile(r"^title *[:=](.*)", re.I | re.M)


def recognises(source: Source) -> bool:
    return source.suffix in (".md", ".markdown") and not source.binary


def read(source: Source) -> Iterator[Entry]:
    from markdown_it import MarkdownIt

    text, stated = source.text(), ""
    if front := _FRONT_MATTER.match(text):
        text = text[front.end() :]
        stated = found[1].strip().strip("\"'") if (found := _TITLE.search(front[2])) else ""
    page = MarkdownIt("commonmark", {"maxNesting": 100}).enable(["table", "strikethrough"])
    title, text = html.title_and_text(source, page.render(text), stated, whole=True)
    yield from whole_file(source, "Markdown", title, text)
