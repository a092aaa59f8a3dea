"""Risk control: which documents can go out unseen at a stated precision and recall.

A rule releases the documents from some expected quality up, with their selected labels from some
score up. Each rule's micro precision and recall are estimated on calibration documents, and a rule
is allowed if its lower confidence bounds meet the target (Bates et al., 2021).

The calibration documents are post-stratified by expected quality to resemble the waiting ones.
Otherwise a bound would not hold for what an earlier release has left over.
"""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from laff_core.evaluation.rankings import Ranking

Array = NDArray[np.float64]

# Of each one-sided bound.
CONFIDENCE = 0.9
FEWEST_TO_CALIBRATE, FEWEST_BEHIND_A_RULE = 50, 20
THRESHOLDS = np.arange(100) / 100
SMALLEST_STRATUM, FEWEST_STRATA, MOST_STRATA = 10, 10, 50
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
    right: Array  # [documents, thresholds]
    true: Array  # [documents]

    @classmethod
    def of(cls, documents: Iterable[tuple[float, Ranking, Collection[str]]]) -> "Tallies":
        """From each document's expected quality, its ranking, and its true labels if known."""
        rows = list(documents)
        counts = np.zeros((2, len(rows), len(THRESHOLDS)))
        labels = [
            (row, score, id in truth)
            for row, (_, ranking, truth) in enumerate(rows)
            for id, score, selected in ranking
            if selected
        ]
        owners, scores, right = np.array(labels, float).reshape(-1, 3).T
        places = owners.astype(int), np.searchsorted(THRESHOLDS, scores, "right") - 1
        np.add.at(counts[0], places, 1)
        np.add.at(counts[1], places, right)
        counts = counts[:, :, ::-1].cumsum(2)[:, :, ::-1]
        quality, true = np.array([(x, len(y)) for x, _, y in rows], float).reshape(-1, 2).T
        return cls(quality, counts[0], counts[1], true)

    def __len__(self) -> int:
        return len(self.quality)

    def take(self, rows: NDArray[np.intp]) -> "Tallies":
        return Tallies(self.quality[rows], self.selected[rows], self.right[rows], self.true[rows])


class Frontier:
    """Every rule, with its bounds. Arrays are [cutoffs, thresholds], the strictest cutoff first."""

    def __init__(self, calibration: Tallies, waiting: Tallies) -> None:
        self._cutoffs = _cutoffs(calibration.quality, len(waiting))
        strata, places = (
            np.searchsorted(-self._cutoffs, -x.quality) for x in (calibration, waiting)
        )
        members = np.arange(len(self._cutoffs))[:, None] == strata
        arrivals = np.arange(len(self._cutoffs))[:, None] == places
        # A document with no label that is sure enough stays behind.
        self._passing = (arrivals @ (waiting.selected > 0).astype(float)).cumsum(0)
        sample = _StratifiedSample(members, arrivals.sum(1))
        true = calibration.true[:, None] * (calibration.selected > 0)
        self._precision = sample.ratio(calibration.right, calibration.selected)
        self._recall = sample.ratio(calibration.right, true)
        behind = sample.total_unweighted(calibration.selected > 0)
        self._passing[behind < FEWEST_BEHIND_A_RULE] = 0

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


def measured(counts: Sequence[tuple[int, int]]) -> Estimate:
    """A share of labels in a random sample of documents, from each one's hits and total."""
    hits, totals = np.array(counts, float).T[:, :, None]
    sample = _StratifiedSample(np.ones((1, len(counts)), bool), np.ones(1))
    return Estimate(*sample.ratio(hits, totals)[:, 0, 0].tolist())


def _cutoffs(qualities: Array, waiting: int) -> Array:
    """The least quality in each stratum, falling. Few waiting documents get wider strata."""
    count = min(len(qualities) // SMALLEST_STRATUM, max(waiting, FEWEST_STRATA), MOST_STRATA)
    lowest = np.sort(qualities)[np.arange(count) * len(qualities) // count]
    return np.unique(lowest)[::-1]


class _StratifiedSample:
    """A sample in [strata, documents] `members`, of a population with `sizes` in those strata.

    Row n of each result is about the first n + 1 strata together.
    """

    def __init__(self, members: NDArray[np.bool_], sizes: Array) -> None:
        self._members = members * (sizes[:, None] > 0).astype(float)
        self._counts = members.sum(1, keepdims=True)
        self._weights = sizes[:, None] / self._counts

    def total_unweighted(self, values: NDArray[np.bool_]) -> Array:
        return np.asarray((self._members @ values).cumsum(0))

    def ratio(self, hits: Array, totals: Array) -> Array:
        """[3, strata, columns]: an `Estimate` of all hits over all totals, for each column.

        This is Korn and Graubard's interval (1998): Clopper-Pearson's, at the effective sample
        size that is left since the labels of one document are not independent.
        """
        from scipy import special

        total = np.maximum(self._sum(totals, 1), 1e-9)
        share = np.minimum(self._sum(hits, 1) / total, 1)
        spread = (
            self._covariance(hits, hits)
            - 2 * share * self._covariance(hits, totals)
            + share**2 * self._covariance(totals, totals)
        )
        # The size is between Kish's for labels that move with their document, and independent ones.
        least, most = (total**2 / np.maximum(self._sum(x, 2), 1e-9) for x in (totals**2, totals))
        freedom = np.maximum((self._members.any(1)[:, None] * (self._counts - 1)).cumsum(0), 1)
        caution = (special.ndtri(CONFIDENCE) / special.stdtrit(freedom, CONFIDENCE)) ** 2
        # Documents that all agree say nothing of the variance.
        by_variance = (spread > 1e-6) * share * (1 - share) * total**2 / np.maximum(spread, 1e-6)
        size = np.maximum(caution * np.minimum(by_variance, most), least)
        right, wrong = size * share, size * (1 - share)
        low = special.betaincinv(np.maximum(right, 1e-9), wrong + 1, 1 - CONFIDENCE)
        high = special.betaincinv(right + 1, np.maximum(wrong, 1e-9), CONFIDENCE)
        return np.stack([np.minimum(low, share), share, np.maximum(high, share)])

    def _sum(self, values: Array, power: int) -> Array:
        return np.asarray((self._weights**power * (self._members @ values)).cumsum(0))

    def _covariance(self, one: Array, other: Array) -> Array:
        """That of two estimated totals."""
        members, counts = self._members, self._counts
        within = members @ (one * other) - (members @ one) * (members @ other) / counts
        return np.asarray(
            (self._weights**2 * within * counts / np.maximum(counts - 1, 1)).cumsum(0)
        )
