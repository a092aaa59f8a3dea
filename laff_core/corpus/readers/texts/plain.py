"""Plain text, exactly as it is in the file, so that offsets point into the file."""

import re
from collections.abc import Iterator

from laff_core.corpus.readers import unread_formats
from laff_core.corpus.readers.source import Entry, Source
from laff_core.corpus.readers.texts import whole_file

# Formats whose markup or remains would be taken for the document's words.
_OTHER_SUFFIXES = (".xml", ".nbib", ".docx", ".xlsx", ".parquet", ".zip", ".svg")
_OTHER_OPENING = re.compile(r"\{\\rtf|<\?xml|<!doctype|TY  - ", re.I)


def recognises(source: Source) -> bool:
    """Anything that is neither binary nor markup nor records."""
    other = source.suffix in _OTHER_SUFFIXES or _OTHER_OPENING.match(source.opening)
    return not other and not source.binary and not unread_formats.refusal(source)


def read(source: Source) -> Iterator[Entry]:
    yield from whole_file(source, "plain text", "", source.text())
