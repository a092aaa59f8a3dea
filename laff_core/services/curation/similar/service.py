"""Sentences like a given one."""

import random
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

from laff_core.corpus.examples import Verdict
from laff_core.corpus.records import Span, Split
from laff_core.progress import Listener, Progress, portion, reported
from laff_core.roles import allow
from laff_core.services.curation.similar.segment_index import Place, SegmentIndex, text_vectors
from laff_core.services.documents import Documents, current_states
from laff_core.services.models import derived
from laff_core.services.models.service import Models
from laff_core.services.wording import wording_key, words_of
from laff_core.store import freshness
from laff_core.store.project_store import ProjectStore

NAME = "similar"
# This many documents are indexed on the spot, so small projects and new arrivals need no job.
ON_THE_SPOT = 2000
# The most wordings to look through for those of a few documents.
_WIDEST = 50_000


@dataclass(frozen=True, slots=True)
class SimilarSegment:
    """A nearest neighbour. `verdict` is its own correction; `repeats` counts those worded alike."""

    document: str
    title: str
    span: Span
    position: int
    text: str
    similarity: float
    split: Split
    verdict: Verdict | None
    repeats: int


class Similar:
    """The service that finds similar sentences."""

    def __init__(self, store: ProjectStore) -> None:
        self._store = store

    @allow("viewer")
    def neighbours(self, document: str, span: Span, limit: int = 10) -> list[SimilarSegment]:
        """The nearest other segments, nearest first. No wording fills more than half the list."""
        text = Documents(self._store).get(document).example.quote(span)
        return self.nearest(text, limit, besides=Place(document, span))

    def nearest(
        self,
        text: str,
        limit: int,
        among: Collection[str] | None = None,
        besides: Place | None = None,
    ) -> list[SimilarSegment]:
        """Like `neighbours`, for any text, and perhaps `among` some documents only."""
        number, stored, newer = self._coverage()
        model = Models(self._store).load(number)
        indexes = [stored] if stored else []
        if 0 < len(newer) <= ON_THE_SPOT:
            indexes.append(self._on_the_spot(number, newer))
        [vector], key = text_vectors(model, [text]), wording_key(words_of(text))

        share, allowed = max(limit // 2, 1), None if among is None else set(among)
        keys: dict[Place, int] = {}
        repeats: dict[int, int] = {}
        for index in indexes:
            wanted = len(keys) + 4 * limit
            count = 3 * limit if allowed is None else min(len(index.keys), _WIDEST)
            for wording in index.nearest(vector, key, count):
                found = int(index.keys[wording])
                repeats[found] = repeats.get(found, 0) + index.uses(wording)
                if len(keys) < wanted:
                    keys |= dict.fromkeys(index.places_of(wording, share + 1, allowed), found)
        if besides:
            keys.pop(besides, None)

        # An index may be old and is approximate, so text and similarity are taken afresh.
        segments = self._as_they_are(keys, repeats)
        if not segments:
            return []
        scores = (text_vectors(model, [segment.text for segment in segments]) @ vector).tolist()
        result: list[SimilarSegment] = []
        shown: Counter[int] = Counter()
        for score, segment in sorted(zip(scores, segments, strict=True), key=lambda x: -x[0]):
            wording = keys[Place(segment.document, segment.span)]
            if shown[wording] < share:
                shown[wording] += 1
                result.append(replace(segment, similarity=min(round(score, 4), 1.0)))
        return result[:limit]

    @allow("viewer")
    def unindexed(self) -> int:
        """How many documents `neighbours` cannot see until a "similar" job has run."""
        waiting = len(self._coverage()[2]) if Models(self._store).active() else 0
        return waiting if waiting > ON_THE_SPOT else 0

    def _coverage(self) -> tuple[int, SegmentIndex | None, list[str]]:
        """The model to search with, its stored index, and the documents that this lacks.

        An older model's index goes on serving, since retraining hardly changes which sentences
        are alike, and a large index takes longer to build than a quick update.
        """
        store = self._store
        found = derived.newest(store, NAME)
        index = derived.loaded(store, NAME, found[1], SegmentIndex.load) if found else None
        with store.read() as db:
            newer = freshness.newer_than(db, store.id, index.content if index else 0)
        return found[0] if found else Models(store).get().number, index, newer

    def _on_the_spot(self, number: int, ids: list[str]) -> SegmentIndex:
        store = self._store
        with store.read() as db:
            content = freshness.newest_content(db, store.id)

        def build() -> SegmentIndex:
            examples = Documents(store).examples(ids=ids)
            return SegmentIndex.build(Models(store).load(number), examples, content)

        return store.cached("newer segments", (number, content, tuple(ids)), build)

    def _as_they_are(self, keys: dict[Place, int], repeats: dict[int, int]) -> list[SimilarSegment]:
        """Those places that are still segments with the same wording."""
        states = current_states(self._store, [place.document for place in keys])
        positions = {
            (id, span): position
            for id, state in states.items()
            for position, span in enumerate(state.example.spans)
        }
        segments = []
        for (id, span), key in keys.items():
            if (position := positions.get((id, span))) is not None:
                text = (example := states[id].example).quote(span)
                if wording_key(words_of(text)) == key:
                    verdict, split = example.corrections.get(position), states[id].split
                    segments.append(
                        SimilarSegment(
                            id, example.title, span, position, text, 0, split, verdict, repeats[key]
                        )
                    )
        return segments


def run_job(store: ProjectStore, params: dict[str, Any], listener: Listener) -> dict[str, Any]:
    """Index every segment with the active model."""
    models = Models(store)
    number = models.get().number
    with store.read() as db:
        content, ids = freshness.newest_content(db, store.id), freshness.newer_than(db, store.id, 0)
    random.Random(0).shuffle(ids)
    examples = reported(
        Documents(store).examples(ids=ids),
        len(ids),
        "Indexing sentences",
        portion(listener, 0, 0.97),
    )
    index = SegmentIndex.build(models.load(number), examples, content)
    listener(Progress("Saving the index", 0.97))
    with models.deriving(NAME, number) as folder:
        index.save(folder)
    return {"model": number, "segments": len(index.places), "wordings": len(index.keys)}
