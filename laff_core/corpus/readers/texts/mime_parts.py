"""Parsing a MIME message, which may be a file of its own or inserted into a Word document."""

import io
from codecs import BOM_UTF8
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from email import message_from_bytes, policy
from email.errors import MessageError
from email.message import MIMEPart
from functools import partial

from laff_core.corpus.readers import limits
from laff_core.corpus.readers.source import FileError, Member, Source
from laff_core.errors import InputError


def web_page(source: Source) -> str:
    """The markup of the page in an MHTML file, or nothing if that cannot be read."""
    with suppress(FileError), explained(source):
        if (body := parse(source).get_body(("html",))) is not None:
            return as_source(source, body).text(limits.LONGEST_RECORD)
    return ""


@contextmanager
def explained(source: Source) -> Iterator[None]:
    """The parser of headers meets broken ones with whatever exception it runs into."""
    try:
        yield
    except RecursionError:
        raise source.error("its parts are nested too deeply. Save it as HTML or PDF.") from None
    except (MessageError, ValueError, LookupError, AttributeError, TypeError) as error:
        raise source.error("it is damaged. Save it again, as HTML or PDF.") from error


def parse(source: Source) -> MIMEPart:
    data = bytearray()
    for block in source.blocks():
        data += block
        if len(data) > limits.LONGEST_RECORD:
            raise source.error(limits.too_long(limits.LONGEST_RECORD))
    return message_from_bytes(bytes(data).removeprefix(BOM_UTF8).lstrip(), policy=policy.default)


def as_source(source: Source, part: MIMEPart) -> Source:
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
