"""Segments' labels: predicted from the scores, or assigned from what is known of a document."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import sparse

from laff_core.corpus.examples import Example, Verdict
from laff_core.engine.arrays import Array, Csr, kernel, log_odds, row_ids, sigmoid
from laff_core.engine.learner.segments import top_priors
from laff_core.engine.learner.stack import LEAST_PRIOR, Estimates
from laff_core.engine.scores import Scores, pool

# How far a label's placement follows the sentence learner, where that differs from the network.
PLACEMENT_GAIN = 0.5


class Probabilities(NamedTuple):
    """A batch's probabilities, before a strategy ranks them. Columns are `scores.candidates`."""

    scores: Scores
    logits: Array  # [documents, n]: the ranker's, or the network's without one
    placement: Array  # [segments, n]: the segment supports the label, if the document has it
    segments: Array  # [segments, n]: the segment has the label
    thresholds: Array  # [segments, 1]
    # [documents, n]: the columns that may be suggested for the document, and for its segments.
    # The others were only asked about.
    for_document: Array
    for_segments: Array
    # What strategies rank by, if the sentence learner has revised the segments alone.
    unrevised: "Probabilities | None" = None

    @classmethod
    def of(cls, scores: Scores, logits: Array, weights: Array, threshold: float) -> "Probabilities":
        """From document logits, placement weights and the segment threshold."""
        placement = scores.placement(weights)
        segments = scores.segment_probabilities(logits, placement)
        thresholds = scores.segment_thresholds(segments, threshold)
        return cls.of_documents(scores, logits)._replace(
            placement=placement, segments=segments, thresholds=thresholds
        )

    @classmethod
    def of_documents(cls, scores: Scores, logits: Array) -> "Probabilities":
        """From document logits alone. The arrays for segments have no rows."""
        ranked = np.broadcast_to(np.arange(logits.shape[1]) < scores.ranked, logits.shape)
        return cls(scores, logits, logits[:0], logits[:0], logits[:0, :1], ranked, ranked)

    @property
    def selected(self) -> Array:
        """[segments, n]: the labels that each segment is predicted to have."""
        allowed = self.for_segments[row_ids(self.scores.segment_starts)]
        return np.asarray(allowed & (self.segments >= self.thresholds))

    def priors(self) -> Csr:
        """Each segment's likeliest labels, for the sentence learner to build on."""
        scores = self.scores
        labels = scores.candidates[row_ids(scores.segment_starts), : scores.ranked]
        return top_priors(self.segments[:, : scores.ranked], labels)

    def revised(self, estimates: Estimates, threshold: float, documents: bool) -> "Probabilities":
        """With the sentence learner's estimates, whose labels must all be candidates.

        With `documents`, a document's score and attention move as its segments' scores do.
        """
        scores, starts = self.scores, self.scores.segment_starts
        document, segments = row_ids(starts), np.minimum(self.segments, LEAST_PRIOR)
        estimated = _enter(estimates, scores.candidates, document, segments)
        allowed = self.for_segments | np.logical_or.reduceat(estimated, starts[:-1])
        before, after = (np.clip(x, LEAST_PRIOR, 0.99) for x in (self.segments, segments))
        best_before, best_after = (np.maximum.reduceat(x, starts[:-1]) for x in (before, after))
        moves = log_odds(best_after) - log_odds(best_before)
        relative = log_odds(after) - log_odds(before) - moves[document]
        revised = self._replace(
            placement=sigmoid(log_odds(self.placement) + PLACEMENT_GAIN * relative),
            segments=segments,
            thresholds=np.full_like(self.thresholds, threshold),
            for_segments=allowed,
        )
        if not documents:
            return revised._replace(unrevised=self)
        # A document is at least as likely to have a label as any of its segments.
        logits = np.where(
            moves > 0, np.maximum(self.logits, log_odds(best_after)), self.logits + moves
        )
        attention = pool(log_odds(segments) + 1e-3 * scores.segment_logits, starts)[1]
        attention = np.where((best_after > LEAST_PRIOR)[document], attention, scores.attention)
        scores = replace(scores, document_logits=logits, attention=attention)
        return revised._replace(scores=scores, logits=logits, for_document=allowed)

    def shifted(self, shifts: sparse.csr_array) -> "Probabilities":
        """With [segments, labels] shifts added to the segments' log odds."""
        segments, rows = self.segments.copy(), np.flatnonzero(np.diff(shifts.indptr))
        labels = self.scores.candidates[row_ids(self.scores.segment_starts)[rows]]
        segments[rows] = sigmoid(log_odds(segments[rows]) + shifts[rows[:, None], labels].toarray())
        return self._replace(segments=segments)


@kernel
def _enter(estimates: Estimates, candidates: Array, document: Array, segments: Array) -> Array:
    """Write estimates into the first column of each one's label, and mark those cells."""
    entered = np.zeros(segments.shape, np.bool_)
    for segment in range(len(segments)):
        labels = candidates[document[segment]]
        for at, label in enumerate(estimates.labels[segment]):
            for slot in range(len(labels)):
                if labels[slot] == label:
                    segments[segment, slot] = estimates.probabilities[segment, at]
                    entered[segment, slot] = True
                    break
    return entered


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
        if placed and not example.labels.complete:
            continue  # Its source is known, and elsewhere it is a prediction like any other.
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
