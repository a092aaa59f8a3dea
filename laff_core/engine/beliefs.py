"""A batch's probabilities, before any strategy turns them into a ranking."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from laff_core.engine.arrays import Array, owners, sigmoid
from laff_core.engine.placement import placement_logits
from laff_core.engine.scores import Scores


class Beliefs(NamedTuple):
    """Columns are those of `scores.candidates`."""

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
    ) -> "Beliefs":
        """From document logits, placement weights, the segment threshold and any residual."""
        document = owners(scores.segment_starts)
        derived = len(scores.derived) > 0
        placement = scores.derived if derived else sigmoid(placement_logits(scores, weights))
        if scores.direct:
            segments = sigmoid(scores.segment_logits)
        else:
            segments = sigmoid(logits)[document] * placement
        thresholds = _thresholds(scores, segments, threshold)
        if shifts is not None and shifts.nnz:
            rows = np.flatnonzero(np.diff(shifts.indptr))
            moved = shifts[rows[:, None], scores.candidates[document[rows]]].toarray()
            segments[rows] = sigmoid(log_odds(segments[rows]) + moved)
        selected = segments >= thresholds
        selected[:, scores.ranked :] = False
        return cls(scores, logits, placement, segments, selected, thresholds)


def _thresholds(scores: Scores, segments: Array, usual: float) -> Array:
    """In the thesis a segment is NOISE exactly if NOISE is its top label, whatever the odds."""
    if not len(scores.noise_logits):
        return np.full((len(segments), 1), usual, np.float32)
    top = segments[:, : scores.ranked].max(1)
    noisy = scores.noise_logits > scores.segment_logits[:, : scores.ranked].max(1)
    return np.where(noisy, np.maximum(usual, 1.001 * top), np.minimum(usual, 0.999 * top))[:, None]


def log_odds(probabilities: Array) -> Array:
    """The inverse of the sigmoid, kept finite."""
    kept = np.clip(probabilities, 1e-7, 1 - 1e-6)
    return np.asarray(np.log(kept) - np.log1p(-kept))
