"""The neighbours signal: the votes of the k nearest training documents, by their heaviest terms."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from laff_core.engine import spill
from laff_core.engine.arrays import (
    Array,
    Csr,
    best,
    best_of_many,
    indptr_of,
    kernel,
    look_up,
    row_ids,
)
from laff_core.engine.batch import Batch
from laff_core.engine.evidence import Explanation, Shown, named_tuples
from laff_core.engine.files import NamedArrays, StoredModel, csr_arrays
from laff_core.engine.lexicon import Lexicon
from laff_core.engine.proposals import summed
from laff_core.engine.results import Neighbour
from laff_core.engine.scores import Scores, link_slots
from laff_core.engine.signals.base import (
    Columns,
    TrainableSignal,
    TrainingData,
    TrainingDocuments,
    UpdateData,
)
from laff_core.progress import Listener

KEPT_TERMS = 128
NEIGHBOURS = 30
# Among more documents than this, a term lists only those where it weighs most. A search then
# takes about the same time however many there are.
EXACT_UP_TO, MOST_HOLDERS = 100_000, 2_000
VOTES = ("vote", "close vote", "sharp vote", "nearest with", "nearest without", "first place")
_NEAREST_WITH, _NEAREST_WITHOUT, _FIRST_PLACE = range(3, len(VOTES))
NEIGHBOURS_SHOWN = 3


class NearestDocuments(NamedTuple):
    """[documents, NEIGHBOURS] rows of the index, nearest first. Similarity 0 marks no neighbour."""

    rows: Array
    similarities: Array


@dataclass(frozen=True, eq=False)
class NeighboursSignal(TrainableSignal):
    """k nearest neighbours over an inverted index, which lists documents by term."""

    documents: TrainingDocuments
    index: Csr

    leave_one_out_sources = ("neighbours",)

    @classmethod
    def fit(cls, data: TrainingData, listener: Listener) -> Self:
        terms, voters = len(data.documents.terms.idf), data.targets.documents.complete
        return cls(data.documents, index_documents(data.tfidf, terms, voters, data.scratch))

    def update(self, data: UpdateData, listener: Listener) -> Self:
        """Each term lists its documents that were kept, numbered anew, and then the changed."""
        kept, added = len(data.kept), data.changed
        vectors, voters = spill.between(data.tfidf, 0, added), data.targets.documents.complete
        fresh = index_documents(vectors, self.index.height, voters[:added], data.scratch)
        numbers = np.full(len(self.documents.ids), -1, np.int32)
        numbers[data.kept] = np.arange(kept)

        def merged(first: int, end: int) -> Csr:
            old = spill.between(self.index, first, end)
            renumbered = old._replace(columns=numbers[old.columns])
            left = _only(renumbered, renumbered.columns >= 0)
            parts = [left.matrix(kept), spill.between(fresh, first, end).matrix(added)]
            return trimmed(Csr.of(sparse.hstack(parts)), kept + added)

        blocks = (merged(*run) for run in spill.ranges(self.index.indptr + fresh.indptr))
        index = spill.stacked(blocks, data.scratch, spill.MODEL_IN_MEMORY)
        return replace(self, documents=data.documents, index=index)

    def nearest(self, batch: Batch) -> NearestDocuments:
        """Each document's neighbours."""
        rows = self._rows if batch.leave_one_out else {}
        skipped = np.array([rows.get(example.id, -1) for example in batch.examples])
        return find_nearest(self.index, len(self.documents.ids), batch.tfidf, skipped)

    def propose(self, batch: Batch) -> Csr:
        nearest, documents = batch.cached(self.nearest), self.documents
        weights = nearest.similarities**2
        known = weights > 0
        shares = (weights / np.maximum(weights.sum(1, keepdims=True), 1e-30))[known]
        starts, labels, _ = documents.labels.take(nearest.rows[known])
        votes = Csr(starts[indptr_of(known.sum(1))], labels, np.repeat(shares, np.diff(starts)))
        votes = summed(votes, documents.label_count)
        return votes._replace(values=np.log1p(40 * votes.values))

    def features(self, batch: Batch, scores: Scores, earlier: Mapping[str, Array]) -> Columns:
        nearest = batch.cached(self.nearest)
        relative = nearest.similarities / (nearest.similarities[:, :1] + 1e-9)
        weights = np.stack([relative, relative**4, relative**16])
        weights /= weights.sum(2, keepdims=True) + 1e-9
        labels, width = self.documents.labels, self.documents.label_count
        votes = _votes(nearest, weights, labels, scores.candidates, width)
        return {
            **{f"neighbours: {name}": votes[at] for at, name in enumerate(VOTES)},
            "neighbours: nearest": nearest.similarities[:, :1],
            "neighbours: tenth nearest": nearest.similarities[:, 9:10],
        }

    def explain(self, batch: Batch, scores: Scores, shown: Shown) -> Explanation:
        """The nearest documents that have the label."""
        nearest, labels = batch.cached(self.nearest), self.documents.labels
        found, similarities = _supporters(nearest, labels, shown.documents, shown.labels)
        ids = list(map(self.documents.ids.__getitem__, found[:, 1].tolist()))
        neighbours = named_tuples(Neighbour, ids, similarities)
        return {"neighbours": shown.grouped(found[:, 0], neighbours)}

    def save(self) -> NamedArrays:
        return csr_arrays("index", self.index)

    @classmethod
    def load(cls, stored: StoredModel, lexicon: Lexicon, documents: TrainingDocuments) -> Self:
        return cls(documents, stored.csr("index", len(documents.terms.idf), len(documents.ids)))

    @cached_property
    def _rows(self) -> dict[str, int]:
        return {id: row for row, id in enumerate(self.documents.ids)}


def index_documents(documents: Csr, width: int, voters: Array, scratch: Path | None) -> Csr:
    """For each term, the documents where it is among the heaviest.

    Only `voters` are listed: a neighbour votes against every label that it lacks, so its list
    must be complete.
    """

    def listed(first: int, end: int) -> Csr:
        heaviest = Csr(*_heaviest(spill.between(documents, first, end)))
        return _only(heaviest, voters[first + row_ids(heaviest.indptr)])

    by_document = spill.stacked((listed(*run) for run in spill.ranges(documents.indptr)), scratch)
    index = spill.transposed(by_document, width, scratch)
    blocks = (trimmed(block, len(voters)) for block in spill.blocks(index))
    return spill.stacked(blocks, scratch, spill.MODEL_IN_MEMORY)


def trimmed(terms: Csr, size: int) -> Csr:
    """Some rows of an index of `size` documents, with no more holders than they may list."""
    if size <= EXACT_UP_TO:
        return terms
    kept = np.ones(len(terms.columns), bool)
    for term in np.flatnonzero(np.diff(terms.indptr) > MOST_HOLDERS):
        low, high = terms.indptr[term : term + 2]
        kept[low + np.argsort(-terms.values[low:high], kind="stable")[MOST_HOLDERS:]] = False
    return _only(terms, kept)


def find_nearest(index: Csr, size: int, documents: Csr, skipped: Array) -> NearestDocuments:
    """Each document's neighbours among `size` indexed ones, leaving out its row in `skipped`."""
    queries = Csr(*_heaviest(documents))
    if size <= EXACT_UP_TO:
        return NearestDocuments(*_search(index, size, queries, skipped))
    # Unlike a kernel's, NumPy's zeros cost nothing until they are touched.
    return NearestDocuments(*_search_touched(index, np.zeros(size, np.float32), queries, skipped))


def _only(rows: Csr, kept: Array) -> Csr:
    return Csr(indptr_of(kept)[rows.indptr], rows.columns[kept], rows.values[kept])


@kernel
def _heaviest(documents: Csr) -> tuple[Array, Array, Array]:
    starts = np.zeros_like(documents.indptr)
    columns = np.empty((len(starts) - 1) * KEPT_TERMS, np.int32)
    values = np.empty(len(columns), np.float32)
    for row in range(len(starts) - 1):
        low, size = documents.indptr[row], starts[row]
        for at in best(documents.values[low : documents.indptr[row + 1]], KEPT_TERMS):
            columns[size], values[size] = documents.columns[low + at], documents.values[low + at]
            size += 1
        kept = values[starts[row] : size]
        kept /= np.sqrt((kept * kept).sum()) + np.float32(1e-12)
        starts[row + 1] = size
    return starts, columns[: starts[-1]], values[: starts[-1]]


@kernel
def _search(index: Csr, size: int, queries: Csr, skipped: Array) -> tuple[Array, Array]:
    rows = np.zeros((len(skipped), NEIGHBOURS), np.int64)
    similarities = np.zeros(rows.shape, np.float32)
    scores = np.zeros(size, np.float32)
    for query in range(len(skipped)):
        scores[:] = 0
        for at in range(queries.indptr[query], queries.indptr[query + 1]):
            term, weight = queries.columns[at], queries.values[at]
            holders = index.columns[index.indptr[term] : index.indptr[term + 1]]
            weights = index.values[index.indptr[term] : index.indptr[term + 1]]
            for entry in range(len(holders)):
                scores[np.uint32(holders[entry])] += weight * weights[entry]
        if skipped[query] >= 0:
            scores[skipped[query]] = 0
        for place, row in enumerate(best_of_many(scores, NEIGHBOURS)):
            rows[query, place], similarities[query, place] = row, scores[row]
    return rows, similarities


@kernel
def _search_touched(index: Csr, scores: Array, queries: Csr, skipped: Array) -> tuple[Array, Array]:
    """The same search, looking only at the documents that share a term with the query."""
    rows = np.zeros((len(skipped), NEIGHBOURS), np.int64)
    similarities = np.zeros(rows.shape, np.float32)
    for query in range(len(skipped)):
        postings = count = 0
        for term in queries.columns[queries.indptr[query] : queries.indptr[query + 1]]:
            postings += index.indptr[term + 1] - index.indptr[term]
        touched = np.empty(postings, np.uint32)
        for at in range(queries.indptr[query], queries.indptr[query + 1]):
            term, weight = queries.columns[at], queries.values[at]
            for entry in range(index.indptr[term], index.indptr[term + 1]):
                row = touched[count] = np.uint32(index.columns[entry])
                count += scores[row] == 0
                scores[row] += weight * index.values[entry]
        if skipped[query] >= 0:
            scores[skipped[query]] = 0
        found = np.empty(count, np.float32)
        for at in range(count):
            found[at], scores[touched[at]] = scores[touched[at]], 0
        for place, top in enumerate(best(found, NEIGHBOURS)):
            rows[query, place], similarities[query, place] = touched[top], found[top]
    return rows, similarities


@kernel
def _votes(
    nearest: NearestDocuments, weights: Array, labels: Csr, candidates: Array, width: int
) -> Array:
    """[VOTES, documents, candidates], where each neighbour has a weight in the first three."""
    votes = np.zeros((len(VOTES), candidates.shape[0], candidates.shape[1]), np.float32)
    slots, repeats = np.full(width, -1, np.int32), np.empty(candidates.shape[1], np.int32)
    for document in range(len(candidates)):
        link_slots(candidates[document], slots, repeats)
        similarities = nearest.similarities[document]
        # How many of the nearest, without a gap, have each label.
        runs = np.zeros(len(repeats), np.int32)
        votes[_FIRST_PLACE, document] = NEIGHBOURS
        for place in range(NEIGHBOURS):
            if similarities[place] <= 0:
                break
            row = nearest.rows[document, place]
            for at in range(labels.indptr[row], labels.indptr[row + 1]):
                slot = slots[labels.columns[at]]
                while slot >= 0:
                    for kind in range(len(weights)):
                        votes[kind, document, slot] += weights[kind, document, place]
                    if votes[_FIRST_PLACE, document, slot] == NEIGHBOURS:
                        votes[_FIRST_PLACE, document, slot] = place
                        votes[_NEAREST_WITH, document, slot] = similarities[place]
                    runs[slot] += runs[slot] == place
                    slot = repeats[slot]
        for slot, label in enumerate(candidates[document]):
            slots[label] = -1
            if runs[slot] < NEIGHBOURS:
                votes[_NEAREST_WITHOUT, document, slot] = similarities[runs[slot]]
    return votes


@kernel
def _supporters(
    nearest: NearestDocuments, document_labels: Csr, documents: Array, labels: Array
) -> tuple[Array, Array]:
    found = np.empty((len(labels) * NEIGHBOURS_SHOWN, 2), np.int64)
    similarities = np.empty(len(found))
    count = 0
    for item, document in enumerate(documents):
        limit = count + NEIGHBOURS_SHOWN
        for place, row in enumerate(nearest.rows[document]):
            similarity = nearest.similarities[document, place]
            if count < limit and similarity > 0 and look_up(document_labels, row, labels[item]):
                found[count], similarities[count] = (item, row), min(similarity, 1.0)
                count += 1
    return found[:count], similarities[:count]
