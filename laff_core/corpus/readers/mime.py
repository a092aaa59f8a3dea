"""MIME messages: a web page that a browser saved as one file (MHTML, RFC 2557), or an email."""

import io
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from email import message_from_bytes, policy
from email.errors import MessageError
from email.message import MIMEPart
from functools import partial

from laff_core.corpus.readers import html_table, limits
from laff_core.corpus.readers.source import Entry, Member, Source
from laff_core.corpus.readers.texts import html, whole_file
from laff_core.corpus.records import Note
from laff_core.errors import InputError

SUFFIXES = (".mhtml", ".mht", ".eml")
_HEADERS = re.compile(r"(?:[\w-]++:[^\n]*+\n(?:[ \t][^\n]*+\n)*+)++")
_MULTIPART = re.compile(r"^content-type:\s*multipart/", re.I | re.M)


def recognises(source: Source) -> bool:
    headers = _HEADERS.match(source.opening)
    return bool(headers and (source.suffix in SUFFIXES or _MULTIPART.search(headers[0])))


def read(source: Source) -> Iterator[Entry]:
    try:
        message = message_from_bytes(_bytes(source), policy=policy.default)
        body = message.get_body(("html", "plain"))
        subject = " ".join(str(message.get("subject", "")).split())
        attached = sum(part.is_attachment() for part in message.walk())
        cut = any("CloseBoundary" in type(defect).__name__ for defect in message.defects)
    except RecursionError:
        raise source.error("its parts are nested too deeply. Save it as HTML or PDF.") from None
    # The parser of headers meets broken ones with whatever exception it runs into.
    except (MessageError, ValueError, LookupError, AttributeError, TypeError) as error:
        raise source.error("it is damaged. Save it again, as HTML or PDF.") from error
    if body is None or cut:
        raise source.error("it has no text, or is cut short. Save it again, as HTML or PDF.")
    page = _part(source, body)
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


def _bytes(source: Source) -> bytes:
    data = bytearray()
    for block in source.blocks():
        data += block
        if len(data) > limits.LONGEST_RECORD:
            raise source.error(limits.too_long(limits.LONGEST_RECORD))
    return bytes(data).removeprefix(b"\xef\xbb\xbf").lstrip()


def _part(source: Source, part: MIMEPart) -> Source:
    """A part as a file of its own, in the encoding that its header states, if any."""
    data = part.get_payload(decode=True)
    data = data if isinstance(data, bytes) else b""
    options = source.options
    # Word writes us-ascii and unicode, and browsers read Latin-1 as cp1252. Detection knows both.
    stated = part.get_content_charset("")
    if not options.encoding and stated not in ("", "us-ascii", "unicode", "iso-8859-1"):
        with suppress(InputError):
            options = replace(options, encoding=stated)
    member = Member(partial(io.BytesIO, data), len(data), source.allowance)
    return Source(member, source.name, source.wanted, options, str(source.key))
