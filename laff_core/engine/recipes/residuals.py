"""Fits a model's residual, to the documents' corrections that training alone did not get across."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from laff_core.corpus.examples import Example, Trait, having, where
from laff_core.engine.arrays import Array, log_odds
from laff_core.engine.batch import batches
from laff_core.engine.model import Model
from laff_core.engine.residual import fit_residual
from laff_core.engine.strategies import VOTING_STRATEGIES
from laff_core.engine.training.targets import RIGHT, UNKNOWN, Targets
from laff_core.progress import Listener, Progress


def with_residual(model: Model, examples: Sequence[Example], listener: Listener) -> Model:
    """The model with a fresh residual for the edited documents."""
    model = replace(model, document_residual=None, segment_residual=None)
    edited = where(having(examples, Trait.CORRECTED), lambda example: example.edited)
    # Where segments vote, a document has no score of its own to adjust.
    if not edited or model.default_strategy in VOTING_STRATEGIES:
        return model
    parts, done = [], 0
    with model.scorer.encoder.running_on(model.settings["device"]):
        for some in batches(edited, model.scorer.primary.one_at_a_time):
            listener(Progress("Following corrections", done / len(edited)))
            parts.append(_constraints(model, some, done))
            done += len(some)
    centres, rows, labels, gaps, signs = map(np.concatenate, zip(*parts, strict=True))
    residual = fit_residual(centres, rows, labels, gaps, signs, len(model.label_ids))
    return replace(model, document_residual=residual)


def _constraints(model: Model, examples: Sequence[Example], first: int) -> tuple[Array, ...]:
    """A batch's arguments for `fit_residual`. Its rows are numbered from `first`."""
    batch, targets = model.scorer.encode(examples), Targets.of(examples, model.lexicon.numbers)
    named = targets.named(batch.segment_starts, len(model.label_ids))
    probabilities = model.probabilities(batch, forced=named)
    labels = probabilities.scores.candidates
    states = targets.documents.states(np.arange(len(labels)), labels)
    states[:, 1:][labels[:, 1:] == labels[:, :1]] = UNKNOWN  # Spare columns repeat the first.
    threshold = model.tuning.thresholds[model.default_strategy]
    gaps = probabilities.logits - log_odds(np.array(threshold))
    # A right label that is not yet a candidate needs a shift to make it one.
    extra = np.s_[:, probabilities.scores.ranked :]
    gaps[extra] = np.minimum(gaps[extra], -1)
    at = np.nonzero(states != UNKNOWN)
    signatures = model.scorer.documents.terms.signatures(batch.terms)
    return signatures, first + at[0], labels[at], gaps[at], np.where(states[at] == RIGHT, 1, -1)
