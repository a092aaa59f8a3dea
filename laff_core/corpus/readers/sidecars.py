"""Sidecar files, which belong to a text beside them and are no documents themselves.

In Annif's full-text corpora, a text such as a.txt has its subjects in a.tsv or a.key.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import PurePosixPath
from typing import NamedTuple

from laff_core.corpus.readers import limits
from laff_core.corpus.readers.rows.fields import header_strength
from laff_core.corpus.readers.source import Entry, FileError, Source
from laff_core.corpus.records import Document, Label

_TEXT_SUFFIXES = (".txt", ".md", ".markdown", ".html", ".htm", ".xhtml", ".mhtml", ".pdf", ".docx")
# Annif's suggestions, brat's annotations, checksums and metadata.
_SUFFIXES = (".annif", ".ann", ".md5", ".sha1", ".sha256", ".xmp")
# What a browser calls the folder of a saved page's images and scripts, after the page's name.
_PAGE_FOLDERS = ("_files", "-Dateien", "_fichiers", "_archivos", "_tiedostot", "_bestanden")
# Beside an item's dublin_core.xml, in DSpace's Simple Archive Format.
_OF_AN_ITEM = ("contents", "handle", "collections", "license.txt", "license_rdf", "license_text")
_URI = re.compile(r"<(\S+)>|(https?://\S+)")


class Sidecars(NamedTuple):
    """All the sidecars among some files, each text's subject file, and those that are not read."""

    every: set[Source]
    subjects: dict[Source, Source]
    unread: list[Source]


def among(sources: Sequence[Source]) -> Sidecars:
    subjects, unread = _subject_files(sources), _others(sources)
    paired = {source for each in subjects.values() for source in each}
    # Where subjects come in such files, one whose text is missing is no text itself.
    if any(source.suffix == ".key" for source in paired):
        unread += [x for x in sources if x.suffix == ".key" and x not in paired]
    first = {text: each[0] for text, each in subjects.items()}
    return Sidecars(paired.union(unread), first, unread)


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


def _subject_files(sources: Sequence[Source]) -> dict[Source, list[Source]]:
    """Each text that has subject files, and those files. As in Annif, a.tsv goes before a.key."""
    texts = [source for source in sources if source.suffix in _TEXT_SUFFIXES]
    found: dict[object, list[Source]] = {source.key.with_suffix(""): [] for source in texts}
    for suffix in (".tsv", ".key"):
        for source in (source for source in sources if source.suffix == suffix):
            if (stem := source.key.with_suffix("")) in found and _lists(source):
                found[stem].append(source)
    return {text: files for text in texts if (files := found[text.key.with_suffix("")])}


def _others(sources: Sequence[Source]) -> list[Source]:
    texts = {source.key for source in sources if source.suffix in _TEXT_SUFFIXES}
    owners = texts | {key.with_suffix("") for key in texts}
    pages = [key for key in texts if key.suffix.lower() in (".html", ".htm")]
    folders = {key.with_name(key.stem + ending) for key in pages for ending in _PAGE_FOLDERS}
    items = {source.key.parent for source in sources if source.key.name == "dublin_core.xml"}

    def belongs(key: PurePosixPath) -> bool:
        return (
            (key.suffix.lower() in _SUFFIXES and key.with_suffix("") in owners)
            or (key.name in _OF_AN_ITEM and key.parent in items)
            or bool(folders and not folders.isdisjoint(key.parents))
        )

    return [source for source in sources if belongs(source.key)]


def _lists(source: Source) -> bool:
    """A table that happens to share a text's name has a header, and Keynote's .key is binary."""
    try:
        first = source.opening.partition("\n")[0].split("\t")
        return header_strength(first, source.options) < 2 and not source.binary
    except FileError:
        return True
    finally:
        source.release()
