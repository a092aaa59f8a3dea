"""Readers of corpora and vocabularies, one format a file. Formats are detected; files stream."""

from collections.abc import Callable, Iterator
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from laff_core.corpus.readers import json_file, json_lines, plain_text, pubmed, table
from laff_core.corpus.readers.source import Entry, Source, Wanted
from laff_core.corpus.records import Document, Label
from laff_core.errors import InputError

__all__ = ["FORMATS", "SUFFIXES", "Entry", "read", "read_documents", "read_vocabulary"]


class Format(NamedTuple):
    """How to tell a format by its content, and how to read it."""

    name: str
    suffixes: tuple[str, ...]
    recognises: Callable[[Source], bool]
    read: Callable[[Source], Iterator[Entry]]


# The first to recognise a file reads it.
FORMATS = (
    Format("PubMed XML", (".xml",), pubmed.recognises, pubmed.read),
    Format("JSON", (".json",), json_file.recognises, json_file.read),
    Format("JSON Lines", (".jsonl", ".ndjson"), json_lines.recognises, json_lines.read),
    Format("TSV or CSV", (".tsv", ".csv"), table.recognises, table.read),
    Format("plain text", (".txt", ".md"), plain_text.recognises, plain_text.read),
)
SUFFIXES = (*(suffix for format_ in FORMATS for suffix in format_.suffixes), ".gz")


def read(path: str | PathLike[str], wanted: Wanted = "anything") -> Iterator[Entry]:
    """Every document and label in a file, or in a folder and those below it.

    A label that a document brings with it comes once, before that document.
    """
    sources = _sources(Path(path), wanted)
    total = sum(source.size for source in sources) or 1
    done = 0
    for source in sources:
        entry = None
        for entry in _format_of(source).read(source):
            yield entry._replace(fraction=(done + entry.fraction * source.size) / total)
        if entry is None:
            missing = "labels" if wanted == "labels" else "documents or labels"
            raise source.error(f"it holds no {missing}. Check that it is the right file.")
        done += source.size


def read_documents(path: str | PathLike[str], text_only: bool = False) -> Iterator[Document]:
    """The documents in a file or folder, in order. With `text_only`, bad labels stop nothing."""
    found = False
    for entry in read(path, "text" if text_only else "anything"):
        if isinstance(entry.record, Document):
            found = True
            yield entry.record
    if not found:
        raise InputError(
            f"{Path(path).name} holds labels but no documents. Give it as the vocabulary."
        )


def read_vocabulary(path: str | PathLike[str]) -> list[Label]:
    """The labels in a file or folder, in order. An exact repeat is read once."""
    entries: dict[str, tuple[Label, str]] = {}
    for record, place, _ in read(path, "labels"):
        if isinstance(record, Label):
            first, first_place = entries.setdefault(record.id, (record, place))
            if first != record:
                raise InputError(
                    f"{place}: the id {record.id!r} is also used at {first_place}. "
                    "Give each label its own id."
                )
    if not entries:
        raise InputError(
            f"{Path(path).name} holds documents, not a vocabulary. A vocabulary is a table with "
            "the columns id and name, and perhaps parents and synonyms."
        )
    return [label for label, _ in entries.values()]


def _sources(path: Path, wanted: Wanted) -> list[Source]:
    if not path.is_dir():
        return [Source(path, path.name, wanted)]
    names = sorted(
        file.relative_to(path)
        for file in path.rglob("*")
        if file.is_file() and not _is_clutter(file.relative_to(path))
    )
    if not names:
        raise InputError(f"The folder {path} holds no files. Check that it is the right one.")
    return [Source(path / name, name.as_posix(), wanted) for name in names]


def _is_clutter(name: Path) -> bool:
    """What operating systems and editors leave in folders."""
    hidden = any(part.startswith((".", "~$", "__MACOSX")) for part in name.parts)
    return hidden or name.name.lower() in ("thumbs.db", "desktop.ini")


def _format_of(source: Source) -> Format:
    if not source.opening:
        raise source.error("it is empty. Check that it is the right file.")
    for format_ in FORMATS:
        if format_.recognises(source):
            return format_
    names = ", ".join(format_.name for format_ in FORMATS)
    raise source.error(f"LAFF does not read this format. Save it as one of: {names}.")
