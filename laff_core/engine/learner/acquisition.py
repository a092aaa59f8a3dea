"""Active learning: which segments would teach the sentence learner most."""

import numpy as np

from laff_core.engine.arrays import Array
from laff_core.engine.learner.segments import EncodedSegments
from laff_core.engine.learner.stack import RIDGE, Estimates, SentenceLearner

SHORTLIST = 1_400
# What the chance of some label that has not been thought of counts for, beside doubt of the others.
UNKNOWN_LABEL = 0.5


def doubt(estimates: Estimates) -> Array:
    """For each segment, how likely it is to carry a label that is not yet sure."""
    chances = estimates.probabilities
    unexplained = np.maximum(estimates.relevance - chances.max(1), 0)
    return np.asarray((chances * (1 - chances)).sum(1) + UNKNOWN_LABEL * unexplained)


def most_informative(
    learner: SentenceLearner, pool: EncodedSegments, weights: Array, count: int
) -> Array:
    """Up to `count` rows of those with a weight, best first.

    Each is the one that most reduces the weighted predictive variance of the others, given those
    before it (Cohn et al., 1996). So it is typical, and unlike what is corrected or chosen already.
    """
    rows = np.argsort(-weights, kind="stable")[: max(SHORTLIST, 2 * count)]
    rows = rows[weights[rows] > 0]
    if not len(rows):
        return rows
    # By their roots, or the choice would keep to the few labels that the model doubts most.
    weights = np.sqrt(weights[rows]).astype(np.float32)
    covariance = learner.covariance(pool.take(rows))
    chosen: list[int] = []
    for _ in range(min(count, len(rows))):
        noisy = covariance.diagonal() + RIDGE
        gains = weights @ np.square(covariance) / noisy
        gains[chosen] = -1
        chosen.append(at := int(gains.argmax()))
        covariance -= np.outer(covariance[at], covariance[at] / noisy[at])
    return np.asarray(rows[chosen])
