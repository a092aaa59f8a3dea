"""MIME messages: a web page that a browser saved as one file (MHTML, RFC 2557), or an email."""

import re
from collections.abc import Iterator

from laff_core.corpus.readers import html_table, limits
from laff_core.corpus.readers.source import Entry, Source
from laff_core.corpus.readers.texts import html, mime_parts, whole_file
from laff_core.corpus.records import Note

SUFFIXES = (".mhtml", ".mht", ".eml")
_HEADERS = re.compile(r"(?>(?:[\w-]++:[^\n]*+\n(?>(?:[ \t][^\n]*+\n)*))+)")
_MULTIPART = re.compile(r"^content-type:\s*multipart/", re.I | re.M)


def recognises(source: Source) -> bool:
    headers = _HEADERS.match(source.opening)
    return bool(headers and (source.suffix in SUFFIXES or _MULTIPART.search(headers[0])))


def read(source: Source) -> Iterator[Entry]:
    with mime_parts.explained(source):
        message = mime_parts.parse(source)
        body = message.get_body(("html", "plain"))
        subject = " ".join(str(message.get("subject", "")).split())
        attached = sum(part.is_attachment() for part in message.walk())
        cut = any("CloseBoundary" in type(defect).__name__ for defect in message.defects)
    if body is None or cut:
        raise source.error("it has no text, or is cut short. Save it again, as HTML or PDF.")
    page = mime_parts.as_source(source, body)
    if source.suffix in html_table.SPREADSHEET_SUFFIXES:
        yield from html_table.read(page)
        return
    title, text = subject.encode(errors="replace").decode(), page.text(limits.LONGEST_RECORD)
    source.encoding, source.encoding_guessed = page.encoding, page.encoding_guessed
    is_page = message.get_content_type() == "multipart/related" and "to" not in message
    if body.get_content_subtype() == "html":
        heading, text = html.title_and_text(source, text, "" if is_page else title, not is_page)
        title = heading or title
    yield from whole_file(source, "MHTML" if is_page else "email", title, text)
    if attached:
        yield source.entry(Note("Attachments were not read. Save them, and import the files."))
