"""How labels relate: in the vocabulary's hierarchy, and by sharing training documents."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from laff_core.corpus.records import Label
from laff_core.engine import spill
from laff_core.engine.arrays import Array, Rows, best, kernel, look_up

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


class LabelGraph(NamedTuple):
    """Each label's training documents, parents, grandparents and companions."""

    counts: Array
    parents: Rows
    grandparents: Rows
    children: Array
    together: Rows
    documents: int

    @classmethod
    def of(cls, labels: Sequence[Label], documents: Rows) -> "LabelGraph":
        """From the vocabulary, and each training document's labels."""
        numbers = {label.id: number for number, label in enumerate(labels)}
        parents = Rows.marking(
            [[numbers[id] for id in set(label.parents) if id in numbers] for label in labels]
        )
        up = parents.matrix(len(labels))
        return cls(
            spill.column_counts(documents, len(labels)),
            parents,
            Rows.of(up @ up),
            np.bincount(parents.columns, minlength=len(labels)),
            _together(documents, len(labels)),
            documents.height,
        )


def _together(documents: Rows, labels: int) -> Rows:
    """How many documents each two labels share. It is the one part that can near labels²."""
    used = documents.matrix(labels)
    holders = Rows.of(used.T)
    typical = len(documents.columns) // max(documents.height, 1) + 1
    parts = (
        Rows.of(spill.between(holders, first, end).matrix(documents.height) @ used)
        for first, end in spill.ranges(holders.starts, typical)
    )
    return spill.stacked(parts, spill.MODEL_ROOM)


def inverse_propensities(counts: Array, documents: int) -> Array:
    """How much more a label is worth for being rare (Jain et al., 2016)."""
    scale = max(np.log(max(documents, 1)) - 1, 0) * 2.5**0.55
    return np.asarray(1 + scale * (counts + 1.5) ** -0.55)


@kernel
def relations(graph: LabelGraph, candidates: Array, beliefs: Array) -> Array:
    """[documents, candidates, RELATIONS]: how each candidate stands to the others.

    `beliefs` gives a rough probability for each document's first candidates.
    """
    found = np.zeros((candidates.shape[0], candidates.shape[1], len(RELATIONS)), np.float32)
    # For every label, the belief in it, in its likeliest two children and in a grandchild.
    own, child, second, grandchild = np.zeros((4, len(graph.counts)), np.float32)
    for document in range(len(candidates)):
        labels, belief = candidates[document], beliefs[document]
        for slot in range(len(belief)):
            own[labels[slot]] = belief[slot]
            for parent in _row(graph.parents, labels[slot]):
                second[parent] = max(second[parent], min(child[parent], belief[slot]))
                child[parent] = max(child[parent], belief[slot])
            for ancestor in _row(graph.grandparents, labels[slot]):
                grandchild[ancestor] = max(grandchild[ancestor], belief[slot])

        leaders = best(belief, LEADERS)
        for slot, label in enumerate(labels):
            row, total = found[document, slot], 1e-6
            for leader in leaders:
                if leader != slot:
                    other, weight = labels[leader], belief[leader]
                    both = look_up(graph.together, label, other)
                    follows = both / (graph.counts[other] + 2)
                    expected = graph.counts[label] * graph.counts[other] / (graph.documents + 1)
                    row[0] += weight * follows
                    row[1] = max(row[1], weight * follows)
                    row[2] += weight * both / (graph.counts[label] + 2)
                    row[3] += weight * np.log(np.float32((both + 0.5) / (expected + 0.5)))
                    total += weight
            row[0] /= total
            row[3] /= total
            for parent in _row(graph.parents, label):
                row[4] = max(row[4], own[parent])
                row[6] = max(
                    row[6], second[parent] if child[parent] == own[label] else child[parent]
                )
            for ancestor in _row(graph.grandparents, label):
                row[7] = max(row[7], own[ancestor])
            row[5], row[8] = child[label], grandchild[label]

        for label in labels:
            own[label] = 0
            for parent in _row(graph.parents, label):
                child[parent] = second[parent] = 0
            for ancestor in _row(graph.grandparents, label):
                grandchild[ancestor] = 0
    return found


@kernel
def _row(rows: Rows, row: int) -> Array:
    return rows.columns[rows.starts[row] : rows.starts[row + 1]]
