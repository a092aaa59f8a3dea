"""Strategies: rules that give each candidate label of a document a score from 0 to 1.

In those that count votes, which are the thesis's, NOISE segments have no say unless all are NOISE.
"""

from collections.abc import Callable

import numpy as np

from laff_core.engine.arrays import Array, row_ids, sigmoid
from laff_core.engine.scores import BALLOT
from laff_core.engine.sentences import Probabilities

TIE_BREAK = 1e-4


def learned(probabilities: Probabilities) -> Array:
    """The ranker's calibrated probability."""
    return sigmoid(probabilities.logits)


def attention(probabilities: Probabilities) -> Array:
    """The segment network alone, of which the heatmap is an exact account."""
    return sigmoid(probabilities.scores.document_logits)


def document(probabilities: Probabilities) -> Array:
    """The probability from a network that reads the document whole."""
    return sigmoid(probabilities.logits)


def voting(probabilities: Probabilities) -> Array:
    """The share of segments that have the label in their top nine."""
    voters, votes = _ballots(probabilities, BALLOT)
    return _ties_broken(
        probabilities, _total(probabilities, votes) / _total(probabilities, voters[:, None])
    )


def probability(probabilities: Probabilities) -> Array:
    """The label's mean probability in the segments that have it in their top nine."""
    _, votes = _ballots(probabilities, BALLOT)
    mean = _total(probabilities, votes * probabilities.segments) / np.maximum(
        _total(probabilities, votes), 1
    )
    return _ties_broken(probabilities, mean)


def first_label(probabilities: Probabilities) -> Array:
    """The label's highest probability among the segments where it comes first."""
    _, votes = _ballots(probabilities, 1)
    starts = probabilities.scores.segment_starts[:-1]
    return _ties_broken(probabilities, np.maximum.reduceat(votes * probabilities.segments, starts))


def _ballots(probabilities: Probabilities, size: int) -> tuple[Array, Array]:
    """Which segments vote, and [segments, candidates] for what."""
    starts = probabilities.scores.segment_starts
    allowed = probabilities.for_segments[row_ids(starts)]
    relevant = probabilities.selected.any(1)
    voters = relevant | ~np.logical_or.reduceat(relevant, starts[:-1])[row_ids(starts)]
    top = np.argsort(np.where(allowed, -probabilities.segments, 1), axis=1, kind="stable")[:, :size]
    votes = np.zeros(probabilities.segments.shape, bool)
    np.put_along_axis(votes, top, voters[:, None], axis=1)
    return voters, votes & allowed


def _total(probabilities: Probabilities, values: Array) -> Array:
    return np.asarray(
        np.add.reduceat(values.astype(np.float32), probabilities.scores.segment_starts[:-1])
    )


def _ties_broken(probabilities: Probabilities, scores: Array) -> Array:
    """Break ties, as between labels with no vote, by the best segment's probability."""
    strongest = np.maximum.reduceat(
        probabilities.segments, probabilities.scores.segment_starts[:-1]
    )
    return np.asarray((1 - TIE_BREAK) * scores + TIE_BREAK * strongest)


STRATEGIES: dict[str, Callable[[Probabilities], Array]] = {
    "learned": learned,
    "attention": attention,
    "document": document,
    "voting": voting,
    "probability": probability,
    "first-label": first_label,
}
# What a model offers, its default first.
VOTING_STRATEGIES = ("voting", "probability", "first-label")
DOCUMENT_STRATEGIES = ("document", *VOTING_STRATEGIES)
NETWORK_STRATEGIES = tuple(name for name in STRATEGIES if name not in ("learned", "document"))
RANKER_STRATEGIES = ("learned", *NETWORK_STRATEGIES)
