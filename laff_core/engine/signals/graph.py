"""The graph signal: how a candidate relates to the others, by hierarchy and by co-occurrence."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from laff_core.corpus.records import Label
from laff_core.engine import spill
from laff_core.engine.arrays import Array, Csr, best, kernel, sigmoid
from laff_core.engine.batch import Batch
from laff_core.engine.files import NamedArrays, StoredModel
from laff_core.engine.lexicon import Lexicon
from laff_core.engine.scores import Scores
from laff_core.engine.signals.base import (
    Columns,
    TrainableSignal,
    TrainingData,
    TrainingDocuments,
    UpdateData,
)
from laff_core.progress import Listener

LEADERS = 12
RELATIONS = (
    "follows leaders",
    "follows one leader",
    "implies leaders",
    "lift with leaders",
    "parent",
    "child",
    "sibling",
    "grandparent",
    "grandchild",
)
(_FOLLOWS, _FOLLOWS_ONE, _IMPLIES, _LIFT, _PARENT, _CHILD, _SIBLING, _GRANDPARENT, _GRANDCHILD) = (
    range(len(RELATIONS))
)


class LabelGraph(NamedTuple):
    """Each label's training documents, parents, grandparents and co-occurring labels."""

    counts: Array
    parents: Csr
    grandparents: Csr
    children: Array
    co_occurrences: Csr
    documents: int

    @classmethod
    def of(cls, labels: Sequence[Label], documents: Csr, scratch: Path | None) -> "LabelGraph":
        """From the vocabulary, and each training document's labels."""
        numbers = {label.id: number for number, label in enumerate(labels)}
        parents = Csr.marking(
            [[numbers[id] for id in set(label.parents) if id in numbers] for label in labels]
        )
        up = parents.matrix(len(labels))
        return cls(
            spill.column_counts(documents, len(labels)),
            parents,
            Csr.of(up @ up),
            np.bincount(parents.columns, minlength=len(labels)),
            _co_occurrences(documents, len(labels), scratch),
            documents.height,
        )


@dataclass(frozen=True)
class GraphSignal(TrainableSignal):
    """Label correlations. All of it follows from the vocabulary and the documents' labels."""

    graph: LabelGraph

    leave_one_out_sources = ("label",)

    @classmethod
    def fit(cls, data: TrainingData, listener: Listener) -> Self:
        return cls(LabelGraph.of(data.setup.lexicon.labels, data.documents.labels, data.scratch))

    def update(self, data: UpdateData, listener: Listener) -> Self:
        return self.fit(data, listener)

    def features(self, batch: Batch, scores: Scores, earlier: Mapping[str, Array]) -> Columns:
        network, linear = sigmoid(earlier["network: logit"]), sigmoid(4 * earlier["linear: margin"])
        rough = (2 * network + linear + earlier["neighbours: close vote"])[:, : scores.usual] / 4
        related = relations(self.graph, scores.candidates, rough)
        return {
            **{f"graph: {name}": related[:, :, at] for at, name in enumerate(RELATIONS)},
            "graph: expected labels": rough.sum(1, keepdims=True),
            "label: documents": np.log1p(self.graph.counts[scores.candidates]),
            "label: children": np.log1p(self.graph.children[scores.candidates]),
            "label: segments": np.log(np.diff(scores.segment_starts))[:, None],
        }

    def save(self) -> NamedArrays:
        return {}

    @classmethod
    def load(cls, stored: StoredModel, lexicon: Lexicon, documents: TrainingDocuments) -> Self:
        return cls(LabelGraph.of(lexicon.labels, documents.labels, stored.context.scratch))


def _co_occurrences(documents: Csr, labels: int, scratch: Path | None) -> Csr:
    """How many documents each two labels share. It is the one part that can near labels²."""
    used = documents.matrix(labels)
    holders = Csr.of(used.T)
    typical = len(documents.columns) // max(documents.height, 1) + 1
    parts = (
        Csr.of(spill.between(holders, first, end).matrix(documents.height) @ used)
        for first, end in spill.ranges(holders.indptr, typical)
    )
    return spill.stacked(parts, scratch, spill.MODEL_IN_MEMORY)


@kernel
def relations(graph: LabelGraph, candidates: Array, probabilities: Array) -> Array:
    """[documents, candidates, RELATIONS]: how each candidate stands to the others.

    `probabilities` gives a rough probability for each document's first candidates.
    """
    found = np.zeros((candidates.shape[0], candidates.shape[1], len(RELATIONS)), np.float32)
    # For every label, the chance in it, in its likeliest two children and in a grandchild.
    own, child, second, grandchild = np.zeros((4, len(graph.counts)), np.float32)
    counts, totals, shared = np.zeros((3, candidates.shape[1]), np.float32)
    places = np.zeros(candidates.shape[1], np.uint64)
    for document in range(len(candidates)):
        labels, chance, rows = candidates[document], probabilities[document], found[document]
        for slot in range(len(chance)):
            own[labels[slot]] = chance[slot]
            for parent in _row(graph.parents, labels[slot]):
                second[parent] = max(second[parent], min(child[parent], chance[slot]))
                child[parent] = max(child[parent], chance[slot])
            for ancestor in _row(graph.grandparents, labels[slot]):
                grandchild[ancestor] = max(grandchild[ancestor], chance[slot])

        for slot, label in enumerate(labels):
            counts[slot], totals[slot] = graph.counts[label], 1e-6
        for leader in best(chance, LEADERS):
            _shared(graph.co_occurrences, labels[leader], labels, places, shared)
            for slot in range(len(labels)):
                weight, both = chance[leader] * np.float32(leader != slot), shared[slot]
                follows = weight * both / (counts[leader] + np.float32(2))
                expected = counts[slot] * counts[leader] / np.float32(graph.documents + 1)
                lift = np.log((both + np.float32(0.5)) / (expected + np.float32(0.5)))
                rows[slot, _FOLLOWS] += follows
                rows[slot, _FOLLOWS_ONE] = max(rows[slot, _FOLLOWS_ONE], follows)
                rows[slot, _IMPLIES] += weight * both
                rows[slot, _LIFT] += weight * lift
                totals[slot] += weight
        for slot, label in enumerate(labels):
            row = rows[slot]
            row[_FOLLOWS] /= totals[slot]
            row[_IMPLIES] /= counts[slot] + 2
            row[_LIFT] /= totals[slot]
            for parent in _row(graph.parents, label):
                row[_PARENT] = max(row[_PARENT], own[parent])
                row[_SIBLING] = max(
                    row[_SIBLING], second[parent] if child[parent] == own[label] else child[parent]
                )
            for ancestor in _row(graph.grandparents, label):
                row[_GRANDPARENT] = max(row[_GRANDPARENT], own[ancestor])
            row[_CHILD], row[_GRANDCHILD] = child[label], grandchild[label]

        for label in labels:
            own[label] = 0
            for parent in _row(graph.parents, label):
                child[parent] = second[parent] = 0
            for ancestor in _row(graph.grandparents, label):
                grandchild[ancestor] = 0
    return found


@kernel
def _shared(co_occurrences: Csr, leader: int, labels: Array, places: Array, found: Array) -> None:
    """Fill in how many documents a leader shares with each label.

    The binary searches go in step and do not branch, so none waits for memory on its own.
    """
    indptr, columns, values = co_occurrences
    size = indptr[leader + 1] - indptr[leader]
    for slot in range(len(labels)):
        places[slot], found[slot] = indptr[leader], 0
    while size > 1:
        half = np.uint64(size // 2)
        for slot in range(len(labels)):
            places[slot] += half * np.uint64(columns[places[slot] + half] <= labels[slot])
        size -= size // 2
    for slot in range(len(labels) if size else 0):
        found[slot] = values[places[slot]] * np.float32(columns[places[slot]] == labels[slot])


@kernel
def _row(rows: Csr, row: int) -> Array:
    return rows.columns[rows.indptr[row] : rows.indptr[row + 1]]
