"""Fits the ranker, placement and thresholds, on documents that the scorer never saw."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy import optimize

from laff_core.corpus.examples import Example
from laff_core.inference.batching import batches
from laff_core.inference.beliefs import Beliefs
from laff_core.inference.model import Tuning
from laff_core.inference.strategies import STRATEGIES
from laff_core.models.arrays import Array, owners, sigmoid
from laff_core.models.features import Features, describe
from laff_core.models.lexicon import Lexicon
from laff_core.models.placement import DEFAULT_WEIGHTS, placement_cues
from laff_core.models.ranker import fit_ranker
from laff_core.models.scorer import Scorer, Scores
from laff_core.training.targets import RIGHT, UNKNOWN, Targets

FEWEST_FOR_A_RANKER = 30
FEWEST_TO_FIT_PLACEMENT = 100  # Of both right and wrong places for a label.
DEFAULT_THRESHOLD = 0.3
UNMEMORISED = ("names", "neighbours", "label")


class HeldOut(NamedTuple):
    """A batch of completely labelled documents, as a scorer that had not seen them saw them."""

    scores: Scores
    features: Features
    right: Array  # [documents, candidates]
    labels: int  # True labels in all, candidates or not.
    corrected: Array  # [segments, candidates]: RIGHT, WRONG or UNKNOWN


def hold_out(lexicon: Lexicon, scorer: Scorer, examples: Sequence[Example]) -> Iterator[HeldOut]:
    """Score documents that the scorer did not train on."""
    for batch in batches(example for example in examples if example.labels.complete):
        reading = lexicon.read(batch)[1]
        scores = scorer.score(reading, scorer.encode(reading))
        targets = Targets.of(batch, lexicon.numbers)
        right = targets.documents.states(np.arange(len(batch)), scores.candidates) == RIGHT
        labels = len(targets.documents.accepted().columns)
        corrected = targets.segment_states(scores.segment_starts, scores.candidates)
        yield HeldOut(scores, describe(scorer, scores), right, labels, corrected)


def tune(held_out: Sequence[HeldOut], seed: int, without: Sequence[str] = ()) -> Tuning:
    """`without` names sources of features to leave out of the ranker, for ablations."""
    if sum(int(part.right.any(1).sum()) for part in held_out) < FEWEST_FOR_A_RANKER:
        thresholds = dict.fromkeys(STRATEGIES, DEFAULT_THRESHOLD)
        return Tuning(None, None, DEFAULT_WEIGHTS, DEFAULT_THRESHOLD, thresholds)

    right = np.concatenate([part.right for part in held_out])
    sources = {name: name.partition(":")[0] for name in held_out[0].features.columns}
    ranker, referee = (
        fit_ranker(np.concatenate([p.features.table(names) for p in held_out]), right, names, seed)
        for names in (
            [name for name, source in sources.items() if source not in without],
            [name for name, source in sources.items() if source in UNMEMORISED],
        )
    )
    placement = _fit_placement(held_out)
    logits = [ranker.logits(part.features) for part in held_out]

    def believe(threshold: float) -> list[Beliefs]:
        pairs = zip(held_out, logits, strict=True)
        return [Beliefs.of(part.scores, own, placement, threshold) for part, own in pairs]

    segment_threshold = _segment_threshold(held_out, believe(DEFAULT_THRESHOLD))
    beliefs, labels = believe(segment_threshold), sum(part.labels for part in held_out)
    thresholds = {
        name: best_threshold(np.concatenate(list(map(strategy, beliefs))), right, labels)
        for name, strategy in STRATEGIES.items()
    }
    return Tuning(ranker, referee, placement, segment_threshold, thresholds)


def best_threshold(scores: Array, right: Array, labels: float) -> float:
    """The middle of the range of thresholds that give about the best micro-F1.

    `right` may hold probabilities, and `labels` is its sum plus the labels that were not scored.
    """
    steps = np.minimum(100 * scores.ravel(), 99).astype(np.int64)
    chosen, hits = (
        np.bincount(steps, weights, 100)[::-1].cumsum()[::-1] for weights in (None, right.ravel())
    )
    f1 = (2 * hits / np.maximum(chosen + labels, 1))[1:]
    return float(np.median(1 + np.flatnonzero(f1 >= f1.max() - 0.002))) / 100


def _fit_placement(held_out: Sequence[HeldOut]) -> Array:
    """Logistic regression on where people put documents' labels, held near the default."""
    cues, placed = [np.zeros((0, len(DEFAULT_WEIGHTS)))], [np.zeros(0, bool)]
    for part in held_out:
        kept = part.right[owners(part.scores.segment_starts)] & (part.corrected != UNKNOWN)
        if kept.any():
            cues.append(placement_cues(part.scores)[kept])
            placed.append(part.corrected[kept] == RIGHT)
    table, right = np.concatenate(cues).astype(np.float64), np.concatenate(placed)
    if min(right.sum(), (~right).sum()) < FEWEST_TO_FIT_PLACEMENT:
        return DEFAULT_WEIGHTS

    def loss(weights: Array) -> tuple[float, Array]:
        logits, drift = table @ weights, weights - DEFAULT_WEIGHTS
        value = np.logaddexp(0, np.where(right, -logits, logits)).sum() + drift @ drift
        return float(value), table.T @ (sigmoid(logits) - right) + 2 * drift

    return np.asarray(
        optimize.minimize(loss, DEFAULT_WEIGHTS, jac=True, method="L-BFGS-B").x, np.float32
    )


def _segment_threshold(held_out: Sequence[HeldOut], beliefs: Sequence[Beliefs]) -> float:
    """Tuned on every segment: against its correction, or else against its derived labels.

    Corrected segments alone would mislead, because people review the doubtful ones.
    """
    right = []
    for part, belief in zip(held_out, beliefs, strict=True):
        derived = part.right[owners(part.scores.segment_starts)] * belief.placement
        right.append(np.where(part.corrected == UNKNOWN, derived, part.corrected == RIGHT))
    truth = np.concatenate(right)
    return best_threshold(np.concatenate([x.segments for x in beliefs]), truth, float(truth.sum()))
