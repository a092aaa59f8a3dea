"""A batch's probabilities, before any strategy turns them into a ranking."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from laff_core.models.arrays import Array, owners, sigmoid
from laff_core.models.placement import placement_logits
from laff_core.models.scorer import Scores


class Beliefs(NamedTuple):
    """Columns are those of `scores.candidates`."""

    scores: Scores
    logits: Array  # [documents, n]: the ranker's, or the network's without one
    placement: Array  # [segments, n]: the segment supports the label, if the document has it
    segments: Array  # [segments, n]: the segment has the label
    selected: Array  # [segments, n]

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
        placement = sigmoid(placement_logits(scores, weights))
        segments = sigmoid(logits)[document] * placement
        if shifts is not None and shifts.nnz:
            rows = np.flatnonzero(np.diff(shifts.indptr))
            moved = shifts[rows[:, None], scores.candidates[document[rows]]].toarray()
            segments[rows] = sigmoid(log_odds(segments[rows]) + moved)
        selected = segments >= threshold
        selected[:, scores.ranked :] = False
        return cls(scores, logits, placement, segments, selected)


def log_odds(probabilities: Array) -> Array:
    """The inverse of the sigmoid, kept finite."""
    kept = np.clip(probabilities, 1e-7, 1 - 1e-6)
    return np.asarray(np.log(kept) - np.log1p(-kept))
