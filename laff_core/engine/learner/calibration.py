"""The sentence learner's last stage: a logistic regression that all labels share."""

from typing import NamedTuple

import numpy as np

from laff_core.engine.arrays import Array, sigmoid

# Each feature's usual weight where there is no ranker. They were fitted together to three corpora
# of different kinds, and a project's own corrections soon outweigh them. Those at zero differ from
# one project to the next.
FEATURES = {
    "first guess": 0.2,
    "prior": -0.4,
    "root of score": 4.3,
    "score behind best": 2.6,
    "residual": 3.8,
    "cue": 2.4,
    "repeated cue": 0.6,
    "shared words": -1.1,
    "shared words behind best": 1.0,
    "root of shared words": 3.1,
    "shared words, no example": 4.9,
    "share of name": 1.7,
    "examples": -0.5,
    "no example": -0.4,
    "rate": 0.4,
    "has broader": 0.0,
    "has narrower": 0.0,
    "relevance": 2.5,
    "position": 0.0,
    "length": 0.4,
    "always": -4.2,
}
# The pull towards the weights that it starts from, and that of each uncorrected segment towards
# what those say of it. People correct what is wrong, which alone would discredit a good model.
PENALTY, RANKED_ANCHORING, UNRANKED_ANCHORING = 0.1, 0.5, 0.03
# With this many right labels to check by, the calibration counts as much as the first guess.
# A label that was only added counts for less, since nothing checks the rest of its segment.
EVIDENCE, ADDED, FEWEST_ADDED = 3, 0.25, 10
# A ranker is a second opinion of about the same worth, and their mean beats both.
RANKED_SHARE = 0.6
LEAST_THRESHOLD = 0.1


class Calibration(NamedTuple):
    """The features' weights, and the threshold that suits the probabilities."""

    weights: Array
    threshold: float

    def probabilities(self, table: Array) -> Array:
        """From [..., FEATURES]. A matrix product's rounding would depend on the batch."""
        return sigmoid((table * self.weights).sum(-1)).astype(np.float32)


def calibrate(
    table: Array,
    right: Array,
    judged: Array,
    uncorrected: Array,
    labels: float,
    ranked: bool,
    prior_threshold: float,
    added: float,
) -> Calibration:
    """Fit to [segments, n, FEATURES] cross-validated features.

    `judged` has the weight of each cell that people ruled on, and `labels` the weight of all their
    right labels, those with no cell included. `added` counts the segments that only gained a
    label. `ranked` says that the priors are a ranker's.
    """
    guess = np.eye(len(FEATURES))[0]
    start = guess if ranked else np.array(list(FEATURES.values()))
    evidence, ruled = labels + ADDED * max(added - FEWEST_ADDED, 0), judged > 0
    share = evidence / (evidence + EVIDENCE) * (RANKED_SHARE if ranked else 1)
    worth = judged + uncorrected * (RANKED_ANCHORING if ranked else UNRANKED_ANCHORING)
    wanted = np.where(ruled, right, sigmoid(table @ start))
    used = worth > 0
    weights = logistic_regression(table[used], wanted[used], worth[used], start, PENALTY)
    weights = share * weights + (1 - share) * guess
    own = _best_threshold(sigmoid(table[ruled] @ weights), judged[ruled], labels)
    share = labels / (labels + EVIDENCE)
    return Calibration(weights, share * own + (1 - share) * prior_threshold)


def logistic_regression(
    table: Array, wanted: Array, worth: Array, start: Array, penalty: float
) -> Array:
    """Weights by Newton's method, held near those at the `start`."""
    weights = start

    def loss(weights: Array) -> float:
        logits = table @ weights
        fit = worth @ (np.logaddexp(0, logits) - wanted * logits)
        return float(fit + penalty * np.square(weights - start).sum())

    for _ in range(30):
        chances, before = sigmoid(table @ weights), loss(weights)
        slope = table.T @ (worth * (chances - wanted)) + 2 * penalty * (weights - start)
        curvature = (table.T * (worth * chances * (1 - chances))) @ table
        step = np.linalg.solve(curvature + 2 * penalty * np.eye(len(start)), slope)
        if slope @ step < 1e-2:
            break
        while loss(weights - step) > before:
            step /= 2
        weights = weights - step
    return weights


def _best_threshold(probabilities: Array, worth: Array, labels: float) -> float:
    """Half of the best expected F1, where calibrated scores give it (Lipton et al., 2014)."""
    order = np.argsort(-probabilities)
    hits, chosen = np.cumsum((worth * probabilities)[order]), np.cumsum(worth[order])
    total = max(labels, float(worth @ probabilities))
    return max(float(np.max(hits / (chosen + total), initial=0)), LEAST_THRESHOLD)
