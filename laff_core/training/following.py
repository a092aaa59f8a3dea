"""Makes a model follow the corrections that training alone did not get across."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from laff_core.corpus.examples import Example
from laff_core.inference.batching import batches
from laff_core.inference.beliefs import log_odds
from laff_core.inference.model import Model
from laff_core.models.arrays import owners
from laff_core.models.residual import Residual, fit_residual
from laff_core.progress import Listener, Progress
from laff_core.training.targets import RIGHT, UNKNOWN, Targets


def follow_corrections(model: Model, examples: Sequence[Example], listener: Listener) -> Model:
    """The model with a residual fitted to the examples' corrected segments."""
    model = replace(model, residual=Residual.empty(model.residual.centres.shape[1]))
    corrected = [example for example in examples if example.corrections]
    if not corrected:
        return model

    width, bar = len(model.label_ids), log_odds(np.array(model.segment_threshold))
    parts, done, kept = [], 0, 0
    for batch in batches(corrected):
        listener(Progress("Following corrections", done / len(corrected)))
        reading, targets = model.lexicon.read(batch)[1], Targets.of(batch, model.lexicon.numbers)
        vectors, starts = model.scorer.encode(reading), reading.segment_starts
        beliefs = model.believe(reading, vectors, wanted=targets.named(starts, width))
        candidates = beliefs.scores.candidates
        states = targets.segment_states(starts, candidates)
        labels = candidates[owners(starts)]
        states[:, 1:][labels[:, 1:] == labels[:, :1]] = UNKNOWN  # Spare columns repeat the first.
        gaps = log_odds(beliefs.segments) - bar
        # A right label that is not yet a candidate needs a shift to make it one.
        extra = np.s_[:, beliefs.scores.ranked :]
        gaps[extra] = np.minimum(gaps[extra], -1)

        rows = np.flatnonzero(targets.corrected >= 0)
        row, slot = np.nonzero(states[rows] != UNKNOWN)
        at = rows[row], slot
        signs = np.where(states[at] == RIGHT, 1, -1)
        parts.append((vectors.placed[rows], kept + row, labels[at], gaps[at], signs))
        done, kept = done + len(batch), kept + len(rows)
    placed, segments, labels, gaps, signs = map(np.concatenate, zip(*parts, strict=True))
    return replace(model, residual=fit_residual(placed, segments, labels, gaps, signs, width))
