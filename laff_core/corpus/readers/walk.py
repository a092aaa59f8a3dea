"""Folders and zips: which files they stand for, and what their names say."""

import os
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from laff_core.corpus.readers import archive, limits, sidecars
from laff_core.corpus.readers.formats import ZIP, format_of
from laff_core.corpus.readers.options import ReadOptions, Wanted
from laff_core.corpus.readers.rows.values import SPLITS
from laff_core.corpus.readers.source import Entry, FileError, LayoutError, Source
from laff_core.corpus.records import Deletion, Document, Label, Note, Rejected, Split
from laff_core.errors import InputError

# Shards are named such as train-00000-of-00002.
_SHARD = re.compile(r"-\d+-of-\d+.*")


class Found(NamedTuple):
    """A file, and the names from the imported folder down to it."""

    source: Source
    path: list[str]


def files_at(path: Path, wanted: Wanted, options: ReadOptions) -> list[Found]:
    if not path.is_dir():
        return [Found(Source(path, path.name, wanted, options), [path.name])]
    found = []
    for folder, folders, names in os.walk(path, onerror=_refuse_folder):
        folders[:] = [name for name in folders if not _is_clutter(name)]
        above = Path(folder).relative_to(path).parts
        for name in names:
            if not _is_clutter(name) and (file := Path(folder, name)).is_file():
                # macOS hands out accents in two pieces, and ids must not depend on the system.
                key = unicodedata.normalize("NFC", "/".join((*above, name)))
                found.append(Found(Source(file, key, wanted, options), [path.name, *above, name]))
        if len(found) > limits.MOST_FILES:
            raise limits.LimitError(
                f"The folder {path} holds more than {limits.MOST_FILES:,} files, "
                "which is the limit. Import it in parts."
            )
    if not found:
        raise InputError(f"The folder {path} holds no files. Check that it is the right one.")
    return sorted(found, key=lambda file: file.path)


def read_text(source: Source, alone: bool) -> Iterator[Entry]:
    """What `read_all` finds in one of its files, when only text is wanted."""
    entries = _read_one(source, 0, alone)
    return entries if alone else _or_rejected(entries)


def read_all(files: Sequence[Found], depth: int = 0) -> Iterator[Entry]:
    """Read each file. Among several, one that cannot be read at all is rejected."""
    aside, subjects, unread = sidecars.among([file.source for file in files])
    files = [file for file in files if file.source not in aside]
    if unread:
        text = f"{len(unread):,} of the files, such as {unread[0].name}, only accompany a text"
        yield Entry(Note(f"{text}, and were not read."), "", 0.0)
    splits = [_split_named(file.path) for file in files]
    # One such name may be chance, as with a folder called test.
    divided = len(set(splits) - {None}) > 1
    total, done = sum(file.source.size for file in files) or 1, 0
    placed: Counter[Split] = Counter()
    for (source, _), split in zip(files, splits, strict=True):
        entries = _read_one(source, depth, alone=len(files) == 1)
        if source in subjects:
            entries = sidecars.labelled(entries, subjects[source])
        for entry in entries if len(files) == 1 else _or_rejected(entries):
            record = entry.record
            labelled = isinstance(record, Document) and record.labels is not None
            if divided and split and labelled and isinstance(record, Document) and not record.split:
                record = replace(record, split=split)
                placed[split] += 1
            fraction = (done + entry.fraction * source.size) / total
            yield entry._replace(record=record, fraction=fraction)
        done += source.size
        source.release()
    if placed:
        counts = ", ".join(f"{count:,} in {split}" for split, count in placed.items())
        yield Entry(Note(f"The names of folders and files give the split: {counts}."), "", 1.0)


def _read_one(source: Source, depth: int, alone: bool) -> Iterator[Entry]:
    format_ = format_of(source)
    if format_ is ZIP:
        yield from _read_zip(source, depth + 1, alone)
        return
    empty = True
    for entry in format_.read(source):
        empty = empty and not isinstance(entry.record, Document | Label | Deletion | Rejected)
        yield entry
    if empty:
        missing = "labels" if source.wanted == "labels" else "documents or labels"
        raise source.error(f"it holds no {missing}. Check that it is the right file.")
    if source.encoding_guessed:
        yield source.entry(
            Note(
                f"Text that is not UTF-8 was read as {source.encoding}. "
                "If its letters look wrong, name the encoding (--encoding)."
            )
        )


def _read_zip(source: Source, depth: int, alone: bool) -> Iterator[Entry]:
    if depth > limits.DEEPEST_ZIP:
        raise limits.LimitError(
            f"{source.name}: zips are nested more than {limits.DEEPEST_ZIP} deep, "
            "which is the limit. Unpack the outer ones."
        )
    with archive.opened(source) as zip_:
        members = [
            (path, info)
            for info in zip_.infolist()
            if (path := archive.path_of(info))
            and not info.filename.endswith(("/", "\\"))
            and not any(map(_is_clutter, path))
        ]
        if not members:
            raise source.error("it holds no files. Check that it is the right one.")
        # A zipped folder gives the ids that the folder gives.
        wrapped = len({path[0] for path, _ in members}) == 1 and all(p[1:] for p, _ in members)
        above = [] if alone else [str(source.key.with_suffix(""))]
        files = []
        for path, info in sorted(members, key=lambda member: member[0]):
            key = unicodedata.normalize("NFC", "/".join(above + path[wrapped:]))
            name, member = "/".join([source.name, *path]), archive.member(source, zip_, info)
            files.append(Found(Source(member, name, source.wanted, source.options, key), path))
        yield from read_all(files, depth)


def _or_rejected(entries: Iterator[Entry]) -> Iterator[Entry]:
    begun = False
    try:
        for entry in entries:
            begun = begun or isinstance(entry.record, Document | Label | Deletion)
            yield entry
    except FileError as error:
        # Carrying on would import half a file.
        if begun:
            raise
        if isinstance(error, LayoutError):
            yield Entry(error.layout, error.place, 1.0)
        yield Entry(Rejected(error.reason), error.place, 1.0)


def _split_named(path: Sequence[str]) -> Split | None:
    """A file's own name counts only where no folder says, since one text may be called test."""
    *folders, name = path
    names = [*reversed(folders), _SHARD.sub("", name.partition(".")[0])]
    found = (SPLITS.get(name.lower()) for name in names)
    return next((split for split in found if split not in (None, "inbox")), None)


def _is_clutter(name: str) -> bool:
    """What operating systems and editors leave in folders."""
    return name.startswith((".", "~$", "__MACOSX")) or name.lower() in ("thumbs.db", "desktop.ini")


def _refuse_folder(error: OSError) -> None:
    raise InputError(f"The folder {error.filename} cannot be read ({error.strerror}).")
