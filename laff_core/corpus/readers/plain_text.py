"""Plain text: one unlabelled document a file, named after the file."""

import re
from collections.abc import Iterator

from laff_core.corpus.readers.source import Entry, Source
from laff_core.corpus.records import Document

# Text formats whose markup would be taken for the document's words.
_OTHER_SUFFIXES = frozenset((".html", ".htm", ".rtf", ".ttl", ".rdf", ".nbib", ".ris", ".bib"))
_OTHER_OPENING = re.compile(r"%PDF-|\{\\rtf|<\?xml|<!doctype|<html|PMID- |\*NEWRECORD", re.I)


def recognises(source: Source) -> bool:
    """Anything that is neither binary nor markup."""
    other = source.suffix in _OTHER_SUFFIXES or _OTHER_OPENING.match(source.opening)
    return not other and not source.binary


def read(source: Source) -> Iterator[Entry]:
    """The text exactly as it is in the file, so that offsets point into the file."""
    id_ = re.sub(r"(\.txt|\.md)?(\.gz)?$", "", source.name, count=1, flags=re.I) or source.name
    yield source.entry(Document(id_, "", source.text()))
