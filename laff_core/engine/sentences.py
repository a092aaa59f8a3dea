"""Segments' labels: predicted from the scores, or assigned from what is known of a document."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from scipy import sparse

from laff_core.corpus.examples import Example, Verdict
from laff_core.engine.arrays import Array, log_odds, row_ids, sigmoid
from laff_core.engine.scores import Scores


class Probabilities(NamedTuple):
    """A batch's probabilities, before a strategy ranks them. Columns are `scores.candidates`."""

    scores: Scores
    logits: Array  # [documents, n]: the ranker's, or the network's without one
    placement: Array  # [segments, n]: the segment supports the label, if the document has it
    segments: Array  # [segments, n]: the segment has the label
    selected: Array  # [segments, n]
    thresholds: Array  # [segments, 1]

    @classmethod
    def of(
        cls,
        scores: Scores,
        logits: Array,
        weights: Array,
        threshold: float,
        shifts: sparse.csr_array | None = None,
    ) -> "Probabilities":
        """From document logits, placement weights, the segment threshold and any residual."""
        placement = scores.placement(weights)
        segments = scores.segment_probabilities(logits, placement)
        thresholds = scores.segment_thresholds(segments, threshold)
        if shifts is not None and shifts.nnz:
            rows = np.flatnonzero(np.diff(shifts.indptr))
            labels = scores.candidates[row_ids(scores.segment_starts)[rows]]
            moved = shifts[rows[:, None], labels].toarray()
            segments[rows] = sigmoid(log_odds(segments[rows]) + moved)
        selected = segments >= thresholds
        selected[:, scores.ranked :] = False
        return cls(scores, logits, placement, segments, selected, thresholds)


def assign(example: Example, placement: Array, slots: Mapping[str, int]) -> list[list[str] | None]:
    """Each segment's assigned labels: empty for NOISE, and None where too little is known.

    `placement` is [segments, candidates], and `slots` gives the column of each known label.
    """
    derived: list[list[str]] = [[] for _ in example.spans]
    for label in sorted(example.labels.accepted & slots.keys()):
        likelihood = placement[:, slots[label]].copy()
        placed = False
        for place, verdict in example.corrections.items():
            placed |= label in verdict.accepted
            if _settles(verdict, label):
                likelihood[place] = -1
        # A label that the document has must come from somewhere, unless nowhere has a chance.
        bar = 0.5 if placed or likelihood.max() <= 0 else min(0.5, likelihood.max())
        for place in np.flatnonzero(likelihood >= bar).tolist():
            derived[place].append(label)

    # A segment is NOISE only if every label of the document had its chance to land there.
    complete = example.labels.complete and example.labels.accepted <= slots.keys()
    assigned: list[list[str] | None] = []
    for place, labels in enumerate(derived):
        verdict = example.corrections.get(place, Verdict())
        labels += sorted(verdict.accepted)
        assigned.append(labels if labels or complete or verdict.complete else None)
    return assigned


def _settles(verdict: Verdict, label: str) -> bool:
    stated = label in verdict.accepted or label in verdict.rejected
    return stated or (verdict.complete and label not in verdict.later)
