"""The correction memory: what people said of a sentence, offered again for its near-repeats.

It follows the log with no training in between. Dev and test documents never enter it.
"""

import re
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from laff_core.corpus.examples import Example, Verdict
from laff_core.corpus.records import Label, Span
from laff_core.corpus.translations import all_names
from laff_core.services.curation.similar import wording
from laff_core.services.state.document import TRAINING_SPLITS, DocumentState, load_states
from laff_core.services.state.edition import Edition, current_edition
from laff_core.store import freshness, log
from laff_core.store.log_entries import Correction
from laff_core.store.paging import batches
from laff_core.store.project_store import ProjectStore

_CANDIDATES = 16
# Words that begin alike count as the same word, which is stemming enough to compare two sentences.
_STEM = 5


@dataclass(frozen=True, slots=True)
class Remembered:
    """A verdict on a near-identical sentence, and that sentence."""

    verdict: Verdict
    document: str
    span: Span
    text: str
    similarity: float


class CorrectedSegment(NamedTuple):
    """A corrected segment."""

    document: str
    span: Span
    text: str
    verdict: Verdict
    key: int
    words: wording.Words
    sketch: bytes
    position: int
    entry: int  # The first log entry about it.


class CorrectedDocument(NamedTuple):
    """What people have said of one document. `settled` are the labels that they ruled on."""

    id: str
    segments: list[CorrectedSegment]
    settled: frozenset[str]
    confirmed: bool


class CorrectionMemory:
    """One unchanging view of the corrections. `documents` are given most recent first."""

    def __init__(self, documents: Iterable[CorrectedDocument], edition: Edition) -> None:
        self.documents = {document.id: document for document in documents}
        self.by_wording: dict[int, list[CorrectedSegment]] = {}
        for document in self.documents.values():
            for judged in document.segments:
                self.by_wording.setdefault(judged.key, []).append(judged)
        self._groups = list(self.by_wording.values())
        packed = b"".join(group[0].sketch for group in self._groups)
        self._sketches = np.frombuffer(packed, np.uint8).reshape(-1, wording.SKETCH_BYTES)
        self._labels = edition.by_id

    def recall(self, example: Example) -> dict[int, Remembered]:
        """The remembered verdicts, by position, for the segments that nobody has confirmed."""
        own = example.corrections
        positions = [at for at in range(len(example.spans)) if not own.get(at, Verdict()).complete]
        if not self._groups:
            return {}
        spans = list(example.spans)
        texts = [example.quote(spans[at]) for at in positions]
        found = {}
        for at, text, groups in zip(positions, texts, self._near(texts), strict=True):
            others = (
                (likeness, judged.text == text, judged)
                for likeness, group in groups
                for judged in group
                if (judged.document, judged.span) != (example.id, spans[at])
            )
            if best := max(others, key=lambda other: other[:2], default=None):
                likeness, _, judged = best
                verdict = self._carried(judged, text, own.get(at, Verdict()))
                if verdict.complete or verdict.accepted or verdict.rejected:
                    found[at] = Remembered(
                        verdict, judged.document, judged.span, judged.text, likeness
                    )
        return found

    def knows(self, texts: list[str], settles: Callable[[Verdict], bool]) -> list[bool]:
        """For each text, whether a near-identical sentence has a verdict that settles it."""
        return [
            any(settles(judged.verdict) for _, group in groups for judged in group)
            for groups in self._near(texts)
        ]

    def _near(self, texts: list[str]) -> Iterator[list[tuple[float, list[CorrectedSegment]]]]:
        sentences = [wording.words_of(text) for text in texts]
        nearest = wording.candidates(wording.sketches_of(sentences), self._sketches, _CANDIDATES)
        for words, rows in zip(sentences, nearest, strict=True):
            yield [
                (likeness, self._groups[row])
                for row in sorted(rows)
                if (likeness := wording.likeness(words, self._groups[row][0].words))
            ]

    def _carried(self, judged: CorrectedSegment, text: str, own: Verdict) -> Verdict:
        """Leave out labels that are named where the sentences differ, and any ruled on here."""
        verdict = judged.verdict
        differing = _stems(judged.text) ^ _stems(text)
        doubtful = {
            id
            for id in verdict.accepted | verdict.rejected
            if id in self._labels and not differing.isdisjoint(_name_stems(self._labels[id]))
        }
        left_out = doubtful | own.accepted | own.rejected
        return replace(
            verdict,
            accepted=verdict.accepted - left_out,
            rejected=verdict.rejected - left_out,
            complete=verdict.complete and not (verdict.accepted & left_out or own.accepted),
        )


class _MemoryCache:
    """A cache of the correction memory, which reads again only the documents that changed."""

    def __init__(self, store: ProjectStore) -> None:
        self._store = store
        self._lock = threading.Lock()
        self._read: dict[int, tuple[tuple[int, int], CorrectedDocument]] = {}
        self._latest: tuple[int, CorrectionMemory] | None = None

    def memory(self) -> CorrectionMemory:
        store = self._store
        with self._lock, store.read() as db:
            revision = store.settings(db).revision
            if self._latest is None or self._latest[0] != revision:
                edition = current_edition(store, db)
                versions = freshness.corrected_versions(db, store.id, TRAINING_SPLITS)
                read = {key: old for key, old in self._read.items() if versions.get(key) == old[0]}
                for keys in batches(versions.keys() - read.keys()):
                    entries = log.of_documents(db, keys)
                    for state in load_states(db, keys, edition):
                        key = state.header.key
                        read[key] = (versions[key], _corrected(state, entries[key], edition))
                recent_first = sorted(read.values(), key=lambda item: item[0], reverse=True)
                self._read = read
                self._latest = (
                    revision,
                    CorrectionMemory((item[1] for item in recent_first), edition),
                )
            return self._latest[1]


def current_memory(store: ProjectStore) -> CorrectionMemory:
    """The memory as of the last stored correction."""
    version = store.settings().vocabulary_revision
    return store.cached("correction memory", version, lambda: _MemoryCache(store)).memory()


def _corrected(
    state: DocumentState, entries: Sequence[Correction], edition: Edition
) -> CorrectedDocument:
    example, segments = state.example, []
    firsts = {entry.span: entry.id for entry in reversed(entries)}
    for position, verdict in example.corrections.items():
        span = example.spans[position]
        words = wording.words_of(text := example.quote(span))
        key, sketch = wording.wording_key(words), wording.sketches_of([words]).tobytes()
        when = position, firsts.get(span, state.last_correction)
        segments.append(
            CorrectedSegment(example.id, span, text, verdict, key, words, sketch, *when)
        )
    # Accepting a label that the document has already changes no verdict, so only the log shows it.
    upheld = (
        label
        for entry in entries
        if entry.span is None and entry.action in ("accept", "add") and not entry.undone
        for label in entry.labels
    )
    settled = (example.labels.accepted ^ state.imported.accepted).union(
        example.labels.rejected,
        edition.current(upheld),
        *(judged.verdict.accepted for judged in segments),
    )
    return CorrectedDocument(example.id, segments, settled, state.review == "confirmed")


def _stems(text: str) -> set[str]:
    return {word[:_STEM] for word in re.findall(r"\w+", text.casefold())}


def _name_stems(label: Label) -> set[str]:
    return _stems(" ".join(all_names(label)))
