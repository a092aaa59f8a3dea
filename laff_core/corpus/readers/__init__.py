"""Readers of documents, corpora and vocabularies. Formats are detected, and large files stream."""

from collections.abc import Callable, Iterator, Sequence
from os import PathLike
from pathlib import Path

from laff_core.corpus.readers import walk
from laff_core.corpus.readers.formats import FORMATS, SUFFIXES, raw_rows
from laff_core.corpus.readers.options import AUTOMATIC, FIELDS, ReadOptions, Wanted
from laff_core.corpus.readers.source import Entry, IdOrigin, LayoutError, Repeats
from laff_core.corpus.records import Document, Label, Layout, Note, Rejected
from laff_core.errors import InputError

__all__ = [
    "FIELDS",
    "FORMATS",
    "SUFFIXES",
    "Entry",
    "IdOrigin",
    "LayoutError",
    "ReadOptions",
    "Repeats",
    "raw_rows",
    "read",
    "read_documents",
    "read_vocabulary",
]

Paths = str | PathLike[str] | Sequence[str | PathLike[str]]
OnRejected = Callable[[Entry], object] | None


def read(
    path: Paths, wanted: Wanted = "anything", options: ReadOptions = AUTOMATIC
) -> Iterator[Entry]:
    """Every record in a file, folder or zip, or in several.

    A layout comes before the records that it describes, unless it is the same as the last. A note
    comes once. A label that a document brings with it comes once, before that document.
    """
    files = [file for each in _listed(path) for file in walk.files_at(each, wanted, options)]
    layout, notes, brought = None, set(), set()
    for entry in walk.read_all(files):
        record = entry.record
        if isinstance(record, Layout):
            if record == layout:
                continue
            layout = record
        elif isinstance(record, Note):
            if record in notes:
                continue
            notes.add(record)
        elif isinstance(record, Label) and entry.brought:
            if record.id in brought:
                continue
            brought.add(record.id)
        yield entry


def read_documents(
    path: Paths,
    text_only: bool = False,
    options: ReadOptions = AUTOMATIC,
    rejected: OnRejected = None,
) -> Iterator[Document]:
    """The documents, in order. With `text_only`, bad labels stop nothing.

    A rejected row is an error, unless `rejected` takes it.
    """
    kinds = set()
    for entry in read(path, "text" if text_only else "anything", options):
        kinds.add(type(entry.record))
        if isinstance(entry.record, Document):
            yield entry.record
        elif isinstance(entry.record, Rejected):
            _reject(entry, entry.record, rejected)
    if Label in kinds and Document not in kinds:
        raise only_labels(path)


def only_labels(path: Paths) -> InputError:
    """The error for a vocabulary that was given in place of documents."""
    return InputError(f"{_named(path)} holds labels but no documents. Give it as the vocabulary.")


def read_vocabulary(path: Paths, options: ReadOptions = AUTOMATIC) -> list[Label]:
    """The labels, in order. A rejected row is an error."""
    labels: dict[str, Label] = {}
    documents = False
    for entry in read(path, "labels", options):
        record = entry.record
        documents = documents or isinstance(record, Document)
        if isinstance(record, Label) and not (entry.brought and record.id in labels):
            labels[record.id] = record
        elif isinstance(record, Rejected):
            _reject(entry, record, None)
    if documents and not labels:
        raise InputError(
            f"{_named(path)} holds documents, not a vocabulary. A vocabulary is a SKOS or MeSH "
            "file, or a table with the columns id and name, and perhaps parents and synonyms."
        )
    return list(labels.values())


def _listed(path: Paths) -> list[Path]:
    return [Path(path)] if isinstance(path, str | PathLike) else [Path(each) for each in path]


def _named(path: Paths) -> str:
    return ", ".join(each.name for each in _listed(path))


def _reject(entry: Entry, record: Rejected, rejected: OnRejected) -> None:
    if rejected is None:
        raise InputError(f"{entry.place}: {record.reason}")
    rejected(entry)
