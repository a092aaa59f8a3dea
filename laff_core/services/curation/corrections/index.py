"""The index of corrections, by document and by wording, so that Review asks nothing twice.

It follows the log. Dev and test documents never enter it.
"""

import threading
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from laff_core.corpus.examples import Verdict
from laff_core.corpus.records import Span
from laff_core.services import wording
from laff_core.services.state.document import TRAINING_SPLITS, DocumentState, load_states
from laff_core.services.state.edition import Edition, current_edition
from laff_core.store import freshness, log
from laff_core.store.log_entries import Correction
from laff_core.store.paging import batches
from laff_core.store.project_store import ProjectStore

_CANDIDATES = 16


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


class CorrectionIndex:
    """One unchanging view of the corrections. `documents` are given most recent first."""

    def __init__(self, documents: Iterable[CorrectedDocument]) -> None:
        self.documents = {document.id: document for document in documents}
        self.by_wording: dict[int, list[CorrectedSegment]] = {}
        for document in self.documents.values():
            for judged in document.segments:
                self.by_wording.setdefault(judged.key, []).append(judged)
        self._groups = list(self.by_wording.values())
        packed = b"".join(group[0].sketch for group in self._groups)
        self._sketches = np.frombuffer(packed, np.uint8).reshape(-1, wording.SKETCH_BYTES)

    def knows(self, texts: list[str], settles: Callable[[Verdict], bool]) -> list[bool]:
        """For each text, whether a near-identical sentence has a verdict that settles it."""
        sentences = [wording.words_of(text) for text in texts]
        nearest = wording.candidates(wording.sketches_of(sentences), self._sketches, _CANDIDATES)
        return [
            any(
                settles(judged.verdict)
                for row in rows
                if wording.likeness(words, self._groups[row][0].words)
                for judged in self._groups[row]
            )
            for words, rows in zip(sentences, nearest, strict=True)
        ]


class _IndexCache:
    """A cache of the index, which reads again only the documents that changed."""

    def __init__(self, store: ProjectStore) -> None:
        self._store = store
        self._lock = threading.Lock()
        self._read: dict[int, tuple[tuple[int, int], CorrectedDocument]] = {}
        self._latest: tuple[int, CorrectionIndex] | None = None

    def index(self) -> CorrectionIndex:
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
                self._latest = revision, CorrectionIndex(item[1] for item in recent_first)
            return self._latest[1]


def correction_index(store: ProjectStore) -> CorrectionIndex:
    """The index as of the last stored correction."""
    version = store.settings().vocabulary_revision
    return store.cached("correction index", version, lambda: _IndexCache(store)).index()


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
