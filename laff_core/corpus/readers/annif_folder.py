"""Annif's full-text corpora, where a text such as a.txt has its subjects in a.tsv or a.key."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from laff_core.corpus.readers import limits
from laff_core.corpus.readers.rows.fields import header_strength
from laff_core.corpus.readers.side_files import TEXT_SUFFIXES
from laff_core.corpus.readers.source import Entry, FileError, Source
from laff_core.corpus.records import Document, Label

_URI = re.compile(r"<(\S+)>|(https?://\S+)")


def pair(sources: Sequence[Source]) -> dict[Source, list[Source]]:
    """Each text that has subject files, and those files. As in Annif, a.tsv goes before a.key."""
    texts = [source for source in sources if source.suffix in TEXT_SUFFIXES]
    found: dict[object, list[Source]] = {source.key.with_suffix(""): [] for source in texts}
    for suffix in (".tsv", ".key"):
        for source in (source for source in sources if source.suffix == suffix):
            if (stem := source.key.with_suffix("")) in found and _lists(source):
                found[stem].append(source)
    return {text: files for text in texts if (files := found[text.key.with_suffix("")])}


def labelled(entries: Iterator[Entry], subjects: Source) -> Iterator[Entry]:
    """Give a text's document the subjects, each a URI with its name, or a name alone."""
    ids = []
    for number, line in subjects.lines() if subjects.wanted != "text" else ():
        cells = [cell.strip() for cell in line.split("\t") if cell.strip()]
        if any(map(limits.is_long_name, cells)):
            raise subjects.error("it is too long for a subject.", f"line {number}")
        uri = next(filter(None, map(_URI.fullmatch, cells)), None)
        name = next((cell for cell in cells if not _URI.fullmatch(cell)), None)
        if id_ := (uri[1] or uri[2]) if uri else name:
            ids.append((id_, name if uri else None))
    subjects.release()
    for entry in entries:
        if isinstance(entry.record, Document) and subjects.wanted != "text":
            for id_, name in ids:
                if name:
                    yield entry._replace(record=Label(id_, name), brought=True)
            labels = tuple(dict.fromkeys(id_ for id_, _ in ids))
            entry = entry._replace(record=replace(entry.record, labels=labels))
        yield entry


def _lists(source: Source) -> bool:
    """A table that happens to share a text's name has a header, and Keynote's .key is binary."""
    try:
        first = source.opening.partition("\n")[0].split("\t")
        return header_strength(first, source.options) < 2 and not source.binary
    except FileError:
        return True
    finally:
        source.release()
