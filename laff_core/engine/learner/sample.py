"""What the sentence learner is fitted to: a sample of the segments, and what each counts for."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from laff_core.corpus.examples import evenly_spaced
from laff_core.engine.arrays import Array, row_ids
from laff_core.engine.learner.segments import EncodedSegments
from laff_core.engine.training.targets import RIGHT, WRONG, Verdicts

# Fitting grows with the cube of the first two, and must keep up with a person.
MOST_CORRECTED, MOST_BACKGROUND, MOST_CHECKED = 2_400, 300, 1_300
# The background's weight in all for each segment with an added label, and each one's bounds.
OTHERS_AN_ADDED, BACKGROUND_WEIGHTS = 1.5, (0.1, 3.0)
# How much a segment counts against a cue for a label that nobody ruled out there.
PARTIAL_MISS, BACKGROUND_MISS = 0.5, 0.25
LEAST_RESIDUAL = 0.02


@dataclass(frozen=True)
class Sample:
    """Corrected segments, and uncorrected ones as their background."""

    segments: EncodedSegments
    weights: Array  # How many each stands for.
    verdicts: Verdicts
    accepted: sparse.csr_array  # [segments, labels]

    @classmethod
    def of(cls, segments: EncodedSegments, numbers: Mapping[str, int]) -> Self:
        rows, weights = _sample(segments)
        segments = segments.take(rows)
        verdicts = Verdicts.of(segments.verdicts, numbers)
        return cls(segments, weights, verdicts, verdicts.accepted().matrix(len(numbers)))

    @cached_property
    def added(self) -> float:
        """How many segments only gained a label."""
        return float(self.weights @ (~self.verdicts.complete & (np.diff(self.accepted.indptr) > 0)))

    @cached_property
    def background(self) -> float:
        """An uncorrected segment's weight. It stands in for what added labels lack: a contrast."""
        others = max((~self.segments.corrected).sum(), 1)
        return float(np.clip(OTHERS_AN_ADDED * self.added / others, *BACKGROUND_WEIGHTS))

    @cached_property
    def checkable(self) -> Array:
        """Whether each shows how far the scores can be trusted."""
        return np.asarray(self.verdicts.complete & self.segments.unseen)

    def misses(self) -> Array:
        """How much each counts against a cue of a label that it was not given."""
        kinds = [self.verdicts.complete, self.segments.corrected]
        misses = np.select(kinds, [1, PARTIAL_MISS], max(BACKGROUND_MISS, self.background))
        return np.asarray(misses * self.weights, np.float32)

    def residuals(self) -> sparse.csr_array:
        """[segments, labels]: what each verdict says, less the prior. It is zero where unknown."""
        priors, rows = self.segments.priors, row_ids(self.segments.priors.indptr)
        states = self.verdicts.states(rows, priors.columns[:, None].astype(np.int64))[:, 0]
        known = (states == RIGHT) | ((states == WRONG) & (priors.values >= LEAST_RESIDUAL))
        entries = priors.values[known], (rows[known], priors.columns[known])
        residuals = self.accepted - sparse.csr_array(entries, self.accepted.shape)
        residuals = sparse.csr_array(residuals * ~self.segments.absorbed[:, None])
        residuals.eliminate_zeros()
        return residuals

    def to_check(self) -> Array:
        """The rows of an even sample of the documents that can calibrate. There is at least one."""
        starts = self.segments.document_starts()
        useful = np.logical_or.reduceat(self.checkable | ~self.segments.corrected, starts[:-1])
        useful[0] |= not useful.any()
        documents = np.flatnonzero(useful)
        count = np.ceil(len(documents) * min(MOST_CHECKED / np.diff(starts)[useful].sum(), 1))
        return np.flatnonzero(np.isin(row_ids(starts), _spread(documents, int(count))))


def _sample(segments: EncodedSegments) -> tuple[Array, Array]:
    """The rows of an even sample that favours segments with a label, and their weights."""
    about_labels = np.array([bool(x.accepted or x.rejected) for x in segments.verdicts], int)
    kinds = segments.corrected + about_labels
    background, noise, labelled = (np.flatnonzero(kinds == kind) for kind in range(3))
    most_labelled = min(len(labelled), max(MOST_CORRECTED - len(noise), 3 * MOST_CORRECTED // 4))
    weights = np.zeros(len(segments))
    for found, limit in ((noise, MOST_CORRECTED - most_labelled), (labelled, most_labelled)):
        # The newest are always among them, so that a correction is learned at once.
        older, newest = np.split(found, [max(len(found) - limit // 8, 0)])
        kept = _spread(older, limit - len(newest))
        weights[kept], weights[newest] = len(older) / max(len(kept), 1), 1
    weights[_spread(background, MOST_BACKGROUND)] = 1
    return np.flatnonzero(weights), weights[weights > 0]


def _spread(values: Array, most: int) -> Array:
    return values[evenly_spaced(len(values), most)]
