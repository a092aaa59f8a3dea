"""The adapter between the readers and an import."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from laff_core.corpus.readers import Entry, LayoutError, ReadOptions
from laff_core.corpus.records import Deletion, Document, Label, Layout, Note, Rejected
from laff_core.errors import InputError
from laff_core.progress import Listener, Progress
from laff_core.services.imports.report import Preview
from laff_core.services.imports.run import SHOWN, ImportRun, Incoming

BATCH_DOCUMENTS = 500
BATCH_CHARACTERS = 3_000_000
# A preview that takes longer than this, in seconds, shows its first rows ahead of the rest.
PATIENCE = 0.5
_LABELS_A_REPORT = 5000
_MOST_NOTES = 20

FirstRows = Callable[[Preview], object]
Layouts = list[tuple[str, Layout]]


class Feed:
    """An adapter that hands an import the records that are read from files."""

    def __init__(self, run: ImportRun, first_rows: FirstRows | None = None) -> None:
        self._run, self._first_rows = run, first_rows
        self._first_rows_at = time.monotonic() + PATIENCE
        self._notes: set[str] = set()

    def vocabulary(self, path: Path, options: ReadOptions, listener: Listener) -> None:
        layouts = self._run.preview.vocabulary_layouts
        listener(Progress("Reading the vocabulary", 0))
        entries = _keeping_layouts(self._run.cache.entries([path], "labels", options), layouts)
        for number, entry in enumerate(entries, 1):
            if entry.brought and isinstance(entry.record, Label):
                self._run.labels.defined.setdefault(entry.record.id, entry.record)
            else:
                self._take(entry)
            if number % _LABELS_A_REPORT == 0:
                listener(Progress(f"Reading the vocabulary: {number:,}", entry.fraction))
        if not self._run.labels.defined and not self._run.report.rejected:
            raise InputError(
                f"{path.name} holds documents, not a vocabulary. A vocabulary is SKOS, MeSH, or a "
                "table with the columns id and name, and perhaps parents and synonyms."
            )

    def files(
        self,
        paths: Sequence[Path],
        text_only: bool,
        options: ReadOptions,
        revision: int,
        listener: Listener,
    ) -> None:
        self._run.from_files = True
        entries = self._run.cache.entries(
            paths, "text" if text_only else "anything", options, revision
        )
        self.entries(_keeping_layouts(entries, self._run.preview.layouts), listener)

    def entries(self, entries: Iterable[Entry], listener: Listener) -> None:
        listener(Progress("Reading documents", 0))
        batch: list[Incoming] = []
        characters = total = 0
        for entry in entries:
            record = entry.record
            if isinstance(record, Document):
                batch.append(
                    Incoming(
                        record, entry.place, entry.id_origin, entry.source_record, entry.repeats
                    )
                )
                characters, total = characters + len(record.text), total + 1
            # A deletion applies to what came before it.
            due = len(batch) == (BATCH_DOCUMENTS // 10 if self._first_rows else BATCH_DOCUMENTS)
            due = due or characters > BATCH_CHARACTERS
            late = self._first_rows and total >= SHOWN and time.monotonic() >= self._first_rows_at
            if batch and (due or late or isinstance(record, Deletion)):
                self._run.stage(batch)
                batch, characters = [], 0
                if late and self._first_rows:
                    self._first_rows(self._run.first_rows())
                    self._first_rows = None
                listener(Progress(f"Reading documents: {total:,}", entry.fraction))
            self._take(entry)
        self._run.stage(batch)

    def _take(self, entry: Entry) -> None:
        run = self._run
        match entry.record:
            case Label() as label if entry.brought:
                run.labels.brought[label.id] = label
            case Label() as label:
                if run.labels.defined.get(label.id, label) != label:
                    self._note("", "Some labels are defined more than once. The last counts.")
                run.labels.defined[label.id] = label
            case Deletion(id):
                run.withdraw(id)
            case Rejected(reason, excerpt):
                run.reject(entry.place, reason, excerpt)
            case Note(text, of_language):
                said = len(run.report.notes)
                self._note(entry.place, text)
                run.language_notes += run.report.notes[said:] if of_language else ()

    def _note(self, place: str, text: str) -> None:
        if text not in self._notes:
            self._notes.add(text)
            if len(self._notes) <= _MOST_NOTES:
                self._run.report.notes.append(f"{place}: {text}" if place else text)
            elif len(self._notes) == _MOST_NOTES + 1:
                self._run.report.notes.append("Further notes on single files are left out.")


def _keeping_layouts(entries: Iterable[Entry], layouts: Layouts) -> Iterator[Entry]:
    """A preview shows how each kind of file was read, also the one that could not be."""
    try:
        for entry in entries:
            if not isinstance(entry.record, Layout):
                yield entry
            elif all(entry.record != layout for _, layout in layouts):
                layouts.append((entry.place, entry.record))
    except LayoutError as error:
        if all(error.layout != layout for _, layout in layouts):
            layouts.append((error.place, error.layout))
        raise
