"""Risk control: which documents can go out unseen at a stated precision and recall.

A rule releases the documents from some expected quality up, with their selected labels from some
score up. It is allowed if the lower confidence bounds of its micro precision and recall meet the
target (Bates et al., 2021).

The estimates are model-assisted (Särndal et al., 1992). On the calibration documents, the numbers
of right and of true labels are regressed on what the model expected, and the fit is summed over the
waiting documents that a rule releases. So overconfidence is corrected, and what an earlier release
has left over does not ride on what went. Since all rules share one smooth fit, none is lucky on its
own, and choosing among them costs the bounds little.
"""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from math import ceil
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from laff_core.evaluation.rankings import Ranking

Array = NDArray[np.float64]

# Of each one-sided bound.
CONFIDENCE = 0.9
FEWEST_TO_CALIBRATE, FEWEST_BEHIND_A_RULE = 50, 20
THRESHOLDS = np.arange(100) / 100
CUTOFFS = 100
# The fit is piecewise linear in quality. More pieces keep its bias small as its variance falls.
DOCUMENTS_A_PIECE, MOST_PIECES = 250, 10
# Among rules that release this nearly as many as the best one, that with the best F1 wins.
NEARLY = 0.99


class Estimate(NamedTuple):
    """A share from 0 to 1, between its one-sided confidence bounds."""

    low: float
    value: float
    high: float


class Rule(NamedTuple):
    """What to release, how many of the waiting documents that is, and how good they are."""

    least_quality: float
    least_score: float
    documents: int
    precision: Estimate
    recall: Estimate


@dataclass(frozen=True)
class Tallies:
    """Documents' expected qualities, and their numbers of labels at each of THRESHOLDS."""

    quality: Array  # [documents]
    selected: Array  # [documents, thresholds]
    expected: Array  # [documents, thresholds]: the sum of the selected labels' scores
    right: Array  # [documents, thresholds]
    true: Array  # [documents]

    @classmethod
    def of(cls, documents: Iterable[tuple[float, Ranking, Collection[str]]]) -> "Tallies":
        """From each document's expected quality, its ranking, and its true labels if known."""
        rows = list(documents)
        counts = np.zeros((3, len(rows), len(THRESHOLDS)))
        labels = [
            (row, score, id in truth)
            for row, (_, ranking, truth) in enumerate(rows)
            for id, score, selected in ranking
            if selected
        ]
        owners, scores, right = np.array(labels, float).reshape(-1, 3).T
        places = owners.astype(int), np.searchsorted(THRESHOLDS, scores, "right") - 1
        for count, values in zip(counts, (np.ones_like(scores), scores, right), strict=True):
            np.add.at(count, places, values)
        selected, expected, right = counts[:, :, ::-1].cumsum(2)[:, :, ::-1]
        quality, true = np.array([(x, len(y)) for x, _, y in rows], float).reshape(-1, 2).T
        return cls(quality, selected, expected, right, true)

    def __len__(self) -> int:
        return len(self.quality)

    def take(self, rows: NDArray[np.intp]) -> "Tallies":
        return Tallies(*(values[rows] for values in vars(self).values()))

    def covariates(self, column: int, knots: Array) -> Array:
        """[documents, covariates] at one threshold. The first says whether any label is left."""
        # This undoes the expected F1.
        true = 2 * self.expected[:, 0] / np.maximum(self.quality, 0.01) - self.selected[:, 0]
        own = np.ones(len(self)), self.selected[:, column], self.expected[:, column], true
        hinges = np.maximum(self.quality[:, None] - knots, 0)
        # A document with no label that is sure enough stays behind.
        return np.asarray(np.column_stack([*own, hinges]) * (self.selected[:, [column]] > 0))


class Frontier:
    """Every rule, with its bounds. Arrays are [cutoffs, thresholds], the strictest cutoff first."""

    def __init__(self, calibration: Tallies, waiting: Tallies) -> None:
        pieces = min(ceil(len(calibration) / DOCUMENTS_A_PIECE), MOST_PIECES)
        knots, cutoffs = (_quantiles(calibration.quality, x) for x in (pieces, CUTOFFS))
        self._cutoffs = cutoffs[::-1]
        sampled, released = (
            (self._cutoffs[:, None] <= x.quality).astype(float) for x in (calibration, waiting)
        )
        shape = len(cutoffs), len(THRESHOLDS)
        self._passing, (self._precision, self._recall) = np.zeros(shape), np.zeros((2, 3, *shape))
        for column in range(len(THRESHOLDS)):
            known, unknown = (x.covariates(column, knots) for x in (calibration, waiting))
            sums, right = released @ unknown, calibration.right[:, column]
            self._passing[:, column] = sums[:, 0] * (sampled @ known[:, 0] >= FEWEST_BEHIND_A_RULE)
            fit = _Regression(known, sums)
            self._precision[:, :, column] = fit.ratio(right, calibration.selected[:, column])
            self._recall[:, :, column] = fit.ratio(right, calibration.true)

    def rule(self, precision: float, recall: float = 0) -> Rule | None:
        """The rule that releases most, of those whose lower bounds meet the target."""
        passing = self._allowed(precision, recall, 0)
        if not passing.any():
            return None
        p, r = self._precision[1], self._recall[1]
        f1 = np.where(passing >= NEARLY * passing.max(), p * r / np.maximum(p + r, 1e-9), -1)
        row, column = np.unravel_index(f1.argmax(), f1.shape)
        return Rule(
            float(self._cutoffs[row]),
            float(THRESHOLDS[column]),
            int(passing[row, column]),
            Estimate(*self._precision[:, row, column].tolist()),
            Estimate(*self._recall[:, row, column].tolist()),
        )

    def reach(self, precision: float, recall: float = 0) -> tuple[int, int]:
        """How many documents meet the target by the estimates, and by the upper bounds."""
        likely, most = (int(self._allowed(precision, recall, side).max()) for side in (1, 2))
        return likely, most

    def _allowed(self, precision: float, recall: float, side: int) -> Array:
        met = (self._precision[side] >= precision) & (self._recall[side] >= recall)
        return np.asarray(self._passing * met)


def measured(counts: Sequence[tuple[int, int]], confidence: float = CONFIDENCE) -> Estimate:
    """A share of labels in a random sample of documents, from each one's hits and total."""
    fit = _Regression(np.ones((len(counts), 1)), np.ones((1, 1)))
    hits, totals = np.array(counts, float).T
    return Estimate(*fit.ratio(hits, totals, confidence)[:, 0].tolist())


def _quantiles(values: Array, count: int) -> Array:
    """The least value in each of `count` equal parts, rising, without repeats."""
    return np.unique(np.sort(values)[np.arange(count) * len(values) // count])


class _Regression:
    """A sample's [documents, covariates], and the [sets, covariates] sums of unlabelled sets."""

    def __init__(self, covariates: Array, sums: Array) -> None:
        self._covariates, self._solve = covariates, np.linalg.pinv(covariates, 1e-6)
        # [sets, documents]: a least-squares fit's sum over a set is a weighted sum of the sample.
        self._weights = sums @ self._solve

    def ratio(self, hits: Array, totals: Array, confidence: float = CONFIDENCE) -> Array:
        """[3, sets]: an `Estimate` of each set's hits over its total.

        This is Korn and Graubard's interval (1998): Clopper-Pearson's, at the effective sample
        size that is left since the labels of one document are not independent.
        """
        from scipy import special

        total = np.maximum(self._weights @ totals, 1e-9)
        share = np.clip(self._weights @ hits / total, 0, 1)
        x, y = self._residuals(hits), self._residuals(totals)
        moments = np.stack([x * x, x * y, y * y, totals**2, totals]) @ self._weights.T**2
        spread = moments[0] - 2 * share * moments[1] + share**2 * moments[2]
        # The size is between Kish's for labels that move with their document, and independent ones.
        least, most = total**2 / np.maximum(moments[3:], 1e-9)
        # Documents that all agree say nothing of the variance.
        by_variance = (spread > 1e-6) * share * (1 - share) * total**2 / np.maximum(spread, 1e-6)
        size = np.clip(by_variance, least, most)
        right, wrong = size * share, size * (1 - share)
        low = special.betaincinv(np.maximum(right, 1e-9), wrong + 1, 1 - confidence)
        high = special.betaincinv(right + 1, np.maximum(wrong, 1e-9), confidence)
        return np.stack([np.minimum(low, share), share, np.maximum(high, share)])

    def _residuals(self, values: Array) -> Array:
        """Each from a fit that left its document out, as in the HC3 variance."""
        leverage = (self._covariates * self._solve.T).sum(1)
        fitted = self._covariates @ (self._solve @ values)
        return np.asarray((values - fitted) / np.maximum(1 - leverage, 0.01))
