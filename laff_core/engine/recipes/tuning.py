"""Fits the ranker, placement and thresholds, on documents that the scorer never saw."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from scipy import optimize

from laff_core.corpus.examples import Example, where
from laff_core.engine import spill
from laff_core.engine.arrays import Array, Csr, row_ids, sigmoid
from laff_core.engine.batch import batches
from laff_core.engine.learner.segments import EncodedSegments
from laff_core.engine.placement import DEFAULT_WEIGHTS, placement_features
from laff_core.engine.ranker import Features, fit_ranker
from laff_core.engine.scorer import Scorer
from laff_core.engine.scores import Scores
from laff_core.engine.sentences import Probabilities
from laff_core.engine.signals.fields import sometimes_without_fields
from laff_core.engine.strategies import NETWORK_STRATEGIES, RANKER_STRATEGIES, STRATEGIES
from laff_core.engine.training.setup import TrainingSetup
from laff_core.engine.training.targets import RIGHT, UNKNOWN, Targets
from laff_core.engine.tuning import Tuning
from laff_core.progress import Listener, Progress, ignore

FEWEST_FOR_A_RANKER = 30
FEWEST_TO_FIT_PLACEMENT = 100  # Of both right and wrong places for a label.
DEFAULT_THRESHOLD = 0.3
STEPS = 100  # Thresholds that are tried.


class HeldOut(NamedTuple):
    """A batch of completely labelled documents, as a scorer that had not seen them saw them."""

    scores: Scores
    features: Features
    right: Array  # [documents, candidates]
    labels: int  # True labels in all, candidates or not.
    corrected: Array  # [segments, candidates]: RIGHT, WRONG or UNKNOWN
    # Its segments, if some are corrected. Their priors have to wait for the ranker.
    segments: EncodedSegments | None


def hold_out(
    scorer: Scorer, examples: Sequence[Example], setup: TrainingSetup, listener: Listener = ignore
) -> list[HeldOut]:
    """Score documents that the scorer did not train on, on the device that trained it."""
    complete, done = where(examples, lambda example: example.labels.complete), 0
    arena, held_out = spill.Arena(setup.context.scratch), []
    with scorer.encoder.running_on(setup.settings.device):
        for some in map(sometimes_without_fields, batches(complete, scorer.primary.one_at_a_time)):
            listener(Progress("Scoring held-out documents", done / len(complete)))
            done += len(some)
            batch, targets = scorer.encode(some), Targets.of(some, scorer.lexicon.numbers)
            # To force labels, even none, says that placement will be needed.
            scores = scorer.score(batch, forced=Csr.marking([()] * len(some)))
            right = targets.documents.states(np.arange(len(some)), scores.candidates) == RIGHT
            labels = len(targets.documents.accepted().columns)
            corrected = arena.put(targets.segment_states(scores.segment_starts, scores.candidates))
            features = scorer.features(batch, scores)
            learns, no_priors = len(targets.marked), Csr.marking([]).padded(len(batch.vectors))
            held_out.append(
                HeldOut(
                    _spilled(scores, arena),
                    features,
                    right,
                    labels,
                    corrected,
                    EncodedSegments.of(batch, no_priors, [True] * len(some)) if learns else None,
                )
            )
    return held_out


def _spilled(scores: Scores, arena: spill.Arena) -> Scores:
    """Scores in files. They take a kilobyte a segment, and are needed until all have been made."""
    arrays: dict[str, Any] = {
        name: arena.put(x) for name, x in vars(scores).items() if isinstance(x, np.ndarray)
    }
    return replace(scores, **arrays)


def tune(scorer: Scorer, held_out: Sequence[HeldOut], seed: int) -> Tuning:
    """The rankers, placement and thresholds."""
    if not _enough(held_out):
        return Tuning(None, None, DEFAULT_WEIGHTS, *_untuned(NETWORK_STRATEGIES))

    right = np.concatenate([part.right for part in held_out])
    features = [part.features for part in held_out]
    every = list(features[0].columns)
    honest = [name for name in every if name.partition(":")[0] in scorer.leave_one_out_sources]
    ranker, leave_one_out_ranker = (
        fit_ranker(np.concatenate([part.table(names) for part in features]), right, names, seed)
        for names in (every, honest)
    )
    placement, logits = _fit_placement(held_out), list(map(ranker.logits, features))
    thresholds = tune_thresholds(held_out, logits, placement, RANKER_STRATEGIES)
    recall = int(right.sum()) / sum(part.labels for part in held_out)
    return Tuning(ranker, leave_one_out_ranker, placement, *thresholds, recall)


def out_of_fold_segments(held_out: Sequence[HeldOut], tuning: Tuning) -> Iterator[EncodedSegments]:
    """Corrected documents' segments, as a scorer that had not seen them read and scored them.

    A scorer that had would make them look far easier than new text is.
    """
    for part in held_out:
        if tuning.ranker and part.segments:
            logits = tuning.ranker.logits(part.features)
            priors = Probabilities.of(part.scores, logits, tuning.placement, 0).priors()
            yield replace(part.segments, priors=priors, absorbed=part.segments.unseen).to_learn()


def tune_thresholds(
    held_out: Sequence[HeldOut],
    logits: Sequence[Array],
    placement: Array,
    strategies: Sequence[str],
) -> tuple[float, dict[str, float]]:
    """The segments' threshold and each strategy's, given each batch's document logits."""
    if not _enough(held_out):
        return _untuned(strategies)

    def at_threshold(threshold: float) -> Iterator[tuple[HeldOut, Probabilities]]:
        for part, own in zip(held_out, logits, strict=True):
            yield part, Probabilities.of(part.scores, own, placement, threshold)

    segment_threshold = _segment_threshold(at_threshold(DEFAULT_THRESHOLD))
    tallies = {name: np.zeros((2, STEPS)) for name in strategies}
    for part, probabilities in at_threshold(segment_threshold):
        for name, tally in tallies.items():
            tally += _tally(STRATEGIES[name](probabilities), part.right)
    labels = sum(part.labels for part in held_out)
    return segment_threshold, {name: _best_threshold(x, labels) for name, x in tallies.items()}


def _tally(scores: Array, right: Array) -> Array:
    """[2, STEPS]: how many scores are on each step, and how many of them are likely right."""
    steps = np.minimum(STEPS * scores.ravel(), STEPS - 1).astype(np.int64)
    return np.stack([np.bincount(steps, weights, STEPS) for weights in (None, right.ravel())])


def _best_threshold(tally: Array, labels: float) -> float:
    """The middle of the range of thresholds that give about the best micro-F1.

    `labels` counts the right ones, those that were not scored included.
    """
    chosen, hits = tally[:, ::-1].cumsum(1)[:, ::-1]
    f1 = (2 * hits / np.maximum(chosen + labels, 1))[1:]
    return float(np.median(1 + np.flatnonzero(f1 >= f1.max() - 0.002))) / STEPS


def _enough(held_out: Sequence[HeldOut]) -> bool:
    return sum(int(part.right.any(1).sum()) for part in held_out) >= FEWEST_FOR_A_RANKER


def _untuned(strategies: Sequence[str]) -> tuple[float, dict[str, float]]:
    return DEFAULT_THRESHOLD, dict.fromkeys(strategies, DEFAULT_THRESHOLD)


def _fit_placement(held_out: Sequence[HeldOut]) -> Array:
    """Logistic regression on where people put documents' labels, held near the default."""
    shifts = [np.zeros(0)]
    features, placed = [np.zeros((0, len(DEFAULT_WEIGHTS)))], [np.zeros(0, bool)]
    for part in held_out:
        kept = part.right[row_ids(part.scores.segment_starts)] & (part.corrected != UNKNOWN)
        if kept.any():
            scores = part.scores
            inputs = scores.segment_starts, scores.segment_logits, scores.mention_kinds
            features.append(placement_features(*inputs)[kept])
            shifts.append(np.broadcast_to(scores.placement_shifts, kept.shape)[kept])
            placed.append(part.corrected[kept] == RIGHT)
    table, right = np.concatenate(features).astype(np.float64), np.concatenate(placed)
    if min(right.sum(), (~right).sum()) < FEWEST_TO_FIT_PLACEMENT:
        return DEFAULT_WEIGHTS

    offsets = np.concatenate(shifts)

    def loss(weights: Array) -> tuple[float, Array]:
        logits, drift = table @ weights + offsets, weights - DEFAULT_WEIGHTS
        value = np.logaddexp(0, np.where(right, -logits, logits)).sum() + drift @ drift
        return float(value), table.T @ (sigmoid(logits) - right) + 2 * drift

    return np.asarray(
        optimize.minimize(loss, DEFAULT_WEIGHTS, jac=True, method="L-BFGS-B").x, np.float32
    )


def _segment_threshold(predicted: Iterator[tuple[HeldOut, Probabilities]]) -> float:
    """The threshold that suits every segment: by its correction, or else by its derived labels.

    Corrected segments alone would mislead, because people review the doubtful ones.
    """
    tally = np.zeros((2, STEPS))
    for part, probabilities in predicted:
        derived = part.right[row_ids(part.scores.segment_starts)] * probabilities.placement
        right = np.where(part.corrected == UNKNOWN, derived, part.corrected == RIGHT)
        tally += _tally(probabilities.segments, right)
    return _best_threshold(tally, float(tally[1].sum()))
