"""Given that a document has a label, how likely is each segment to be a reason for it?"""

import numpy as np

from laff_core.models.arrays import Array, owners
from laff_core.models.names import ABBREVIATED
from laff_core.models.scorer import Scores

# Weights for `placement_cues`, until a project has enough corrections to fit its own.
DEFAULT_WEIGHTS = np.array([2.0, 0.7, 0.0, 2.0, -2.0], np.float32)


def placement_cues(scores: Scores) -> list[Array]:
    """Cues, each [segments, candidates]."""
    starts, logits = scores.segment_starts, scores.segment_logits
    document = owners(starts)
    behind = np.maximum(logits - np.maximum.reduceat(logits, starts[:-1])[document], -12)
    named = (scores.kinds >= 0) & (scores.kinds <= ABBREVIATED)
    elsewhere = np.logical_or.reduceat(named, starts[:-1])[document] & ~named
    return [np.ones_like(logits), behind, np.clip(logits, -10, 10), named, elsewhere]


def placement_logits(scores: Scores, weights: Array) -> Array:
    """[segments, candidates] log odds."""
    total = np.zeros_like(scores.segment_logits)
    for weight, cue in zip(weights, placement_cues(scores), strict=True):
        total += weight * cue
    return total
