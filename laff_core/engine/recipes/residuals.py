"""Fits a model's residuals, to the corrections that training alone did not get across."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from laff_core.corpus.examples import Example, Trait, having, where
from laff_core.engine.arrays import Array, log_odds, row_ids
from laff_core.engine.batch import Batch, batches
from laff_core.engine.model import Model
from laff_core.engine.residual import Residual, fit_residual
from laff_core.engine.sentences import Probabilities
from laff_core.engine.strategies import VOTING_STRATEGIES
from laff_core.engine.training.targets import RIGHT, UNKNOWN, Targets
from laff_core.progress import Listener, Progress, portion


class Margins(NamedTuple):
    """Some documents or segments: their vectors, and [rows, candidates] of the rest."""

    vectors: Array
    labels: Array
    states: Array
    gaps: Array  # above the threshold, in log odds


Measure = Callable[[Model, Batch, Targets, Probabilities], Margins]


def fit_residuals(model: Model, examples: Sequence[Example], listener: Listener) -> Model:
    """The model with fresh residuals. Documents come first, since segments build on them.

    Segments need one only in the papers' models, which have no sentence learner.
    """
    model = replace(model, document_residual=None, segment_residual=None)
    # Where segments vote, a document has no score of its own to adjust.
    voted = model.default_strategy in VOTING_STRATEGIES
    touched = having(examples, Trait.CORRECTED)
    edited = where(touched, lambda example: example.edited and not voted)
    corrected = where(touched, lambda example: example.corrections and not model.learns_at_once)
    with model.scorer.encoder.running_on(model.settings["device"]):
        residual = _fit(model, edited, _documents, portion(listener, 0, 0.5))
        model = replace(model, document_residual=residual)
        residual = _fit(model, corrected, _segments, portion(listener, 0.5, 1))
    return replace(model, segment_residual=residual)


def _documents(
    model: Model, batch: Batch, targets: Targets, probabilities: Probabilities
) -> Margins:
    labels = probabilities.scores.candidates
    bar = log_odds(np.array(model.tuning.thresholds[model.default_strategy]))
    states = targets.documents.states(np.arange(len(labels)), labels)
    signatures = model.scorer.documents.terms.signatures(batch.terms)
    return Margins(signatures, labels, states, probabilities.logits - bar)


def _segments(
    model: Model, batch: Batch, targets: Targets, probabilities: Probabilities
) -> Margins:
    starts, labels = batch.segment_starts, probabilities.scores.candidates
    rows = targets.marked
    gaps = log_odds(probabilities.segments[rows]) - log_odds(probabilities.thresholds[rows])
    states = targets.segment_states(starts, labels)[rows]
    return Margins(batch.vectors[rows], labels[row_ids(starts)[rows]], states, gaps)


def _fit(
    model: Model, examples: Sequence[Example], measure: Measure, listener: Listener
) -> Residual | None:
    width = len(model.label_ids)
    parts, done, height = [], 0, 0
    for some in batches(examples, model.scorer.primary.one_at_a_time):
        listener(Progress("Following corrections", done / len(examples)))
        batch, targets = model.scorer.encode(some), Targets.of(some, model.lexicon.numbers)
        probabilities = model.probabilities(
            batch, forced=targets.named(batch.segment_starts, width)
        )
        centres, labels, states, gaps = measure(model, batch, targets, probabilities)
        states[:, 1:][labels[:, 1:] == labels[:, :1]] = UNKNOWN  # Spare columns repeat the first.
        # A right label that is not yet a candidate needs a shift to make it one.
        extra = np.s_[:, probabilities.scores.ranked :]
        gaps[extra] = np.minimum(gaps[extra], -1)
        at = np.nonzero(states != UNKNOWN)
        signs = np.where(states[at] == RIGHT, 1, -1)
        parts.append((centres, height + at[0], labels[at], gaps[at], signs))
        done, height = done + len(some), height + len(centres)
    if not parts:
        return None
    centres, rows, labels, gaps, signs = map(np.concatenate, zip(*parts, strict=True))
    return fit_residual(centres, rows, labels, gaps, signs, width)
