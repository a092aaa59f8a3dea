"""The records that documents came as, written back with the subjects that they lack."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from importlib.metadata import version
from typing import IO

from laff_core.corpus.catalogue.descriptions import (
    KEYWORDS,
    UNSTATED,
    Heading,
    Outgoing,
    Provenance,
    Subject,
)
from laff_core.corpus.catalogue.formats import RECORD_FORMATS
from laff_core.corpus.records import Document, SourceRecord
from laff_core.corpus.uris import as_uri
from laff_core.errors import InputError
from laff_core.services.phrases import counted
from laff_core.services.state.document import DocumentState
from laff_core.services.state.edition import current_edition
from laff_core.services.state.verdicts import rules_out
from laff_core.services.vocabulary.matching import LabelMatcher
from laff_core.store import releases, source_records
from laff_core.store.paging import batches
from laff_core.store.project_store import ProjectStore

# From the Library of Congress's list of subject source codes, with the ids that give each away.
_SCHEMES = {
    "mesh": r"nlm\.nih\.gov/mesh/|^D\d{6}(\d{3})?$",
    "lcsh": r"id\.loc\.gov/authorities/subjects/",
    "fast": r"id\.worldcat\.org/fast/",
    "gnd": r"d-nb\.info/gnd/",
    "yso": r"yso\.fi/onto/yso/",
    "eurovoc": r"eurovoc\.europa\.eu/",
    "agrovoc": r"aims\.fao\.org/aos/agrovoc/",
    "stw": r"zbw\.eu/stw/",
    "aat": r"vocab\.getty\.edu/aat/",
}
_LOCAL = "local"
# How many indexed records show which code the catalogue itself uses.
_SAMPLE = 200


class RecordExport:
    """One file of records. Nothing is ever taken out of a record."""

    def __init__(self, store: ProjectStore, format: str) -> None:
        if format not in RECORD_FORMATS:
            raise InputError(
                f"Records are not written as {format!r}. Use: {', '.join(RECORD_FORMATS)}."
            )
        self._store, self._format = store, RECORD_FORMATS[format]
        self._settings, self._edition = store.settings(), current_edition(store).original
        self._matcher = LabelMatcher(self._edition.stored.values())
        self._program = f"LAFF {version('laff')}"
        self._made: list[str] = []
        self._overruled: list[str] = []

    def write(self, stream: IO[bytes], states: Iterable[DocumentState]) -> list[str]:
        """Write the file, and return notes for the user."""
        notes = self._format.write(stream, self._records(states)) or []
        if self._made:
            notes.append(
                f"{counted(len(self._made), 'document')} did not come as {self._format.family}, "
                f"starting with {self._made[0]!r}. Each got a brief record of its id and text."
            )
        if self._overruled:
            notes.append(
                f"{counted(len(self._overruled), 'record')} came with a subject that a person has "
                f"rejected, starting with {self._overruled[0]!r}. Remove it in the catalogue."
            )
        return notes

    def _records(self, states: Iterable[DocumentState]) -> Iterator[Outgoing]:
        for batch in batches(states):
            with self._store.read() as db:
                keys = (state.header.key for state in batch)
                sources = source_records.of_family(db, keys, self._format.family)
                made = releases.by_number(db, self._store.id)
            for state in batch:
                header, example = state.header, state.example
                source, release = sources.get(header.key), made.get(header.release or 0)
                self._made += [] if source else [header.id]
                present = self._present(source, state) if source else set()
                subjects = [self._subject(id) for id in state.label_ids if id not in present]
                for id, score in state.machine_labels.items():
                    if release and id not in present:
                        process = f"{self._program}, model {release.model}"
                        machine = Provenance(process, release.created_at.date(), score)
                        subjects.append(self._subject(id)._replace(machine=machine))
                language = example.language or self._settings.language
                document = Document(
                    header.id, example.title, example.text, date=header.date, language=language
                )
                yield Outgoing(document, source, subjects)

    def _present(self, source: SourceRecord, state: DocumentState) -> set[str]:
        """The labels that a record has. The same word in another vocabulary is another subject."""
        present: set[str] = set()
        by_machine: set[str] = set()
        for heading in self._headings(source):
            present.update(self._meant(heading.ids))
            if heading.by_machine:
                by_machine.update(self._meant((*heading.ids, *heading.names)))
            for id in self._meant(heading.names):
                own = (UNSTATED, self._scheme(id)) if self._format.family == "MARC" else None
                if own is None or heading.scheme in own or id in state.imported.accepted:
                    present.add(id)
        labels = state.example.labels
        wrong = labels.rejected | (state.imported.accepted - labels.accepted)
        if present & wrong or any(rules_out(labels, id) for id in by_machine):
            self._overruled.append(state.header.id)
        return present

    def _headings(self, source: SourceRecord) -> Sequence[Heading]:
        describe = self._format.describe
        headings = describe(source).headings if describe else ()
        is_marc = self._format.family == "MARC"
        return [x for x in headings if not (is_marc and x.scheme == KEYWORDS)]

    def _meant(self, references: Iterable[str]) -> list[str]:
        """The label in use that the first known reference means, if any."""
        found = next(filter(None, map(self._matcher.find, references)), None)
        return self._edition.current([found] if found else [])

    def _subject(self, id: str) -> Subject:
        label, uri = self._edition.label(id), as_uri(id, self._settings.uri_prefix)
        return Subject(label.name, uri, self._scheme(id), label.language)

    def _scheme(self, id: str) -> str:
        """A label that a person added is in no published vocabulary."""
        if self._edition.stored[id].origin == "person":
            return _LOCAL
        uri = as_uri(id, self._settings.uri_prefix)
        known = (code for code, pattern in _SCHEMES.items() if re.search(pattern, uri))
        return self._settings.subject_scheme or self._usual_scheme or next(known, _LOCAL)

    @cached_property
    def _usual_scheme(self) -> str | None:
        if self._format.family != "MARC":
            return None
        with self._store.read() as db:
            sample = source_records.indexed(db, self._store.id, "MARC", _SAMPLE)
        schemes = Counter(
            heading.scheme
            for source, labels in sample
            for heading in self._headings(source)
            if heading.scheme != UNSTATED
            and not {*labels}.isdisjoint(self._meant([*heading.ids, *heading.names]))
        )
        return max(schemes, key=schemes.__getitem__, default=None)
