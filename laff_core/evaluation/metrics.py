"""Scores of ranked labels against true ones, in percent."""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from laff_core.engine.results import Suggestion

RANKS = (1, 3, 5, 7)
GROUPS = ("frequent", "few-shot", "unseen")
# Training documents that make a label frequent.
FREQUENT = 50
# The propensity model of Jain, Prabhu and Varma (KDD 2016), with their default constants.
_A, _B = 0.55, 1.5
_DEPTH = max(RANKS)
_DISCOUNTS = 1 / np.log2(np.arange(_DEPTH) + 2)

Floats = NDArray[np.float64]


class Answer(NamedTuple):
    """One document's true labels, its ranked suggestions, and those over the threshold."""

    truth: frozenset[str]
    ranked: Sequence[str]
    selected: frozenset[str]

    @classmethod
    def of(cls, truth: Iterable[str], suggestions: Sequence[Suggestion]) -> "Answer":
        """From a prediction's `labels`."""
        ranked = list(dict.fromkeys(suggestion.id for suggestion in suggestions))
        return cls(frozenset(truth), ranked, frozenset(s.id for s in suggestions if s.selected))


class Frequencies(NamedTuple):
    """How many of `documents` training documents have each label."""

    counts: Mapping[str, int]
    documents: int

    def weight(self, label: str) -> float:
        """The inverse propensity: at least 1, and greater for rarer labels."""
        # The model needs log(documents) > 1. Below that, all labels weigh the same.
        scale = max(math.log(max(self.documents, 1)) - 1, 0) * (_B + 1) ** _A
        return 1 + scale * (self.counts.get(label, 0) + _B) ** -_A

    def group(self, label: str) -> str:
        """One of GROUPS."""
        return frequency_group(self.counts.get(label, 0))


def frequency_group(count: int) -> str:
    """The one of GROUPS that a label with so many training documents is in."""
    return "frequent" if count >= FREQUENT else "few-shot" if count else "unseen"


class Tally(NamedTuple):
    """One label's documents: those that have it, those it was selected for, and those in both."""

    true: int
    selected: int
    right: int

    @property
    def precision(self) -> float:
        return _percent(self.right, self.selected)

    @property
    def recall(self) -> float:
        return _percent(self.right, self.true)

    @property
    def f1(self) -> float:
        return _percent(2 * self.right, self.true + self.selected)


def scores(answers: Iterable[Answer], frequencies: Frequencies) -> dict[str, float]:
    """P, RP, nDCG, PSP, PSnDCG, Cov and C at each of RANKS, microF1 and macroF1.

    Documents without true labels are left out. If none remains, the result is empty.
    """
    scored = [answer for answer in answers if answer.truth]
    if not scored:
        return {}
    result = {
        name: _percent(earned.sum(), possible.sum())
        for name, (earned, possible) in terms(scored, frequencies).items()
    }
    true_labels = set(chain.from_iterable(answer.truth for answer in scored))
    for k in RANKS:
        found = set(chain.from_iterable(a.truth.intersection(a.ranked[:k]) for a in scored))
        offered = set(chain.from_iterable(answer.ranked[:k] for answer in scored))
        result[f"Cov@{k}"] = _percent(len(found), len(true_labels))
        result[f"C@{k}"] = _percent(len(offered), len(true_labels))
    tallies = label_tallies(scored)
    result["macroF1"] = math.fsum(tallies[label].f1 for label in true_labels) / len(true_labels)
    return {name: round(value, 2) for name, value in sorted(result.items())}


def scores_by_group(
    answers: Sequence[Answer], frequencies: Frequencies
) -> dict[str, dict[str, float]]:
    """`scores` within each of GROUPS, plus how many `labels` and `documents` it was scored on.

    Both the truth and the ranking are cut down to the group's labels, so give deep rankings.
    F1 also counts wrong selections on documents that have no true label in the group.
    """
    scored = [answer for answer in answers if answer.truth]
    tallies = label_tallies(scored)
    labels = set(chain(tallies, *(answer.ranked for answer in scored)))
    result = {}
    for group in GROUPS:
        members = frozenset(label for label in labels if frequencies.group(label) == group)
        within = [_within(answer, members) for answer in scored if answer.truth & members]
        if within:
            own = [tally for label, tally in tallies.items() if label in members]
            true = [tally for tally in own if tally.true]
            result[group] = scores(within, frequencies) | {
                "microF1": round(Tally(*map(sum, zip(*own, strict=True))).f1, 2),
                "macroF1": round(math.fsum(tally.f1 for tally in true) / len(true), 2),
                "labels": len(true),
                "documents": len(within),
            }
    return result


def terms(answers: Sequence[Answer], frequencies: Frequencies) -> dict[str, tuple[Floats, Floats]]:
    """For each metric that sums over documents, what each one earned and could have earned.

    A metric is the ratio of the two sums, which is what resampling needs.
    Every answer must have a true label.
    """
    weights = {label: frequencies.weight(label) for answer in answers for label in answer.truth}
    gains = np.zeros((len(answers), _DEPTH))  # the weight of the label at each rank, if it is true
    ideal = np.zeros((len(answers), _DEPTH))  # the same for the best possible ranking
    for row, (truth, ranked, _) in enumerate(answers):
        top = [weights[label] if label in truth else 0.0 for label in ranked[:_DEPTH]]
        best = sorted((weights[label] for label in truth), reverse=True)[:_DEPTH]
        gains[row, : len(top)] = top
        ideal[row, : len(best)] = best

    ones = np.ones(len(answers))
    result = {}
    for k in RANKS:
        hits, reachable, discounts = gains[:, :k] > 0, ideal[:, :k] > 0, _DISCOUNTS[:k]
        best_dcg = reachable @ discounts
        result[f"P@{k}"] = (hits.sum(axis=1) / k, ones)
        result[f"RP@{k}"] = (hits.sum(axis=1) / reachable.sum(axis=1), ones)
        result[f"nDCG@{k}"] = (hits @ discounts / best_dcg, ones)
        result[f"PSP@{k}"] = (gains[:, :k].sum(axis=1), ideal[:, :k].sum(axis=1))
        result[f"PSnDCG@{k}"] = (
            gains[:, :k] @ discounts / best_dcg,
            ideal[:, :k] @ discounts / best_dcg,
        )
    result["microF1"] = (
        np.array([2.0 * len(answer.truth & answer.selected) for answer in answers]),
        np.array([float(len(answer.truth) + len(answer.selected)) for answer in answers]),
    )
    return result


def label_tallies(answers: Iterable[Answer]) -> dict[str, Tally]:
    """The tally of every label that is true or selected anywhere."""
    counts: dict[str, list[int]] = {}
    for truth, _, selected in answers:
        for column, labels in enumerate((truth, selected, truth & selected)):
            for label in labels:
                counts.setdefault(label, [0, 0, 0])[column] += 1
    return {label: Tally(*row) for label, row in counts.items()}


def micro_f1(pairs: Iterable[tuple[Collection[str], Collection[str]]]) -> float:
    """F1 over pairs of true and given labels, such as those of segments."""
    right = total = 0
    for truth, given in pairs:
        right += len(set(truth).intersection(given))
        total += len(truth) + len(given)
    return _percent(2 * right, total)


def _within(answer: Answer, labels: frozenset[str]) -> Answer:
    ranked = [label for label in answer.ranked if label in labels]
    return Answer(answer.truth & labels, ranked, answer.selected & labels)


def _percent(part: float, whole: float) -> float:
    return float(100 * part / whole) if whole else 0.0
