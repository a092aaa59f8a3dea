"""The thesis's three strategies. NOISE segments have no say, unless all are NOISE."""

import numpy as np

from laff_core.engine.arrays import Array, owners
from laff_core.engine.beliefs import Beliefs
from laff_core.engine.scores import BALLOT

TIE_BREAK = 1e-4


def voting(beliefs: Beliefs) -> Array:
    """The share of segments that have the label in their top nine."""
    voters, votes = _ballots(beliefs, BALLOT)
    return _settled(beliefs, _total(beliefs, votes) / _total(beliefs, voters[:, None]))


def probability(beliefs: Beliefs) -> Array:
    """The label's mean probability in the segments that have it in their top nine."""
    _, votes = _ballots(beliefs, BALLOT)
    mean = _total(beliefs, votes * beliefs.segments) / np.maximum(_total(beliefs, votes), 1)
    return _settled(beliefs, mean)


def first_label(beliefs: Beliefs) -> Array:
    """The label's highest probability among the segments where it comes first."""
    _, votes = _ballots(beliefs, 1)
    starts = beliefs.scores.segment_starts[:-1]
    return _settled(beliefs, np.maximum.reduceat(votes * beliefs.segments, starts))


def _ballots(beliefs: Beliefs, size: int) -> tuple[Array, Array]:
    """Which segments vote, and [segments, candidates] for what."""
    starts, ranked = beliefs.scores.segment_starts, beliefs.scores.ranked
    relevant = beliefs.selected.any(1)
    voters = relevant | ~np.logical_or.reduceat(relevant, starts[:-1])[owners(starts)]
    top = np.argsort(-beliefs.segments[:, :ranked], axis=1, kind="stable")[:, :size]
    votes = np.zeros(beliefs.segments.shape, bool)
    np.put_along_axis(votes, top, voters[:, None], axis=1)
    return voters, votes


def _total(beliefs: Beliefs, values: Array) -> Array:
    return np.asarray(
        np.add.reduceat(values.astype(np.float32), beliefs.scores.segment_starts[:-1])
    )


def _settled(beliefs: Beliefs, scores: Array) -> Array:
    """Break ties, as between labels with no vote, by the best segment's probability."""
    strongest = np.maximum.reduceat(beliefs.segments, beliefs.scores.segment_starts[:-1])
    return np.asarray((1 - TIE_BREAK) * scores + TIE_BREAK * strongest)
