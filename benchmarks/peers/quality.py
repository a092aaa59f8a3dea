"""Scores of the systems' rankings, by one scorer."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import compress
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from benchmarks.peers.measure import Ranking
from laff_core.corpus.near_duplicates import has_near_duplicate, near_duplicate_key
from laff_core.corpus.readers import read_documents
from laff_core.evaluation.metrics import Answer, Frequencies, scores

BINS = 10
TOP = 10


class Judge:
    """Knows the true labels, and which test documents nearly repeat a training document."""

    def __init__(self, train: Path, dev: Path | None, test: Path) -> None:
        trained, train_keys, _ = _describe(train)
        self.truths, test_keys, self.languages = _describe(test)
        self.dev_truths = [frozenset(d.labels or ()) for d in read_documents(dev)] if dev else []
        self.frequencies = Frequencies(Counter(x for row in trained for x in row), len(trained))
        self.novel = [not seen for seen in has_near_duplicate(test_keys, train_keys)]

    def judge(self, rankings: Sequence[Ranking], dev: Sequence[Ranking] = ()) -> dict[str, Any]:
        """A system with no threshold of its own gets the one that is best on `dev`."""
        threshold = best_threshold(self.dev_truths, dev) if dev else 0.5
        answers = [
            Answer(
                truth,
                [label for label, _, _ in ranking],
                frozenset(
                    label
                    for label, score, selected in ranking
                    if (score >= threshold if selected is None else selected)
                ),
            )
            for truth, ranking in zip(self.truths, rankings, strict=True)
        ]
        seen = self.frequencies.counts.keys()
        views = {
            "all": answers,
            "novel": list(compress(answers, self.novel)),
            "seen": [
                Answer(truth, [x for x in ranked if x in seen], frozenset(selected & seen))
                for truth, ranked, selected in answers
            ],
        }
        return {
            **{name: self._scores(view) for name, view in views.items()},
            "languages": {
                code: self._scores(list(compress(answers, (x == code for x in self.languages))))
                for code in sorted(set(self.languages) - {""})
            },
            "calibration": calibration(self.truths, rankings),
        }

    def _scores(self, answers: Sequence[Answer]) -> dict[str, float]:
        found = scores(answers, self.frequencies)
        return found and found | {"F1@5": f1_at_five(answers)}


def f1_at_five(answers: Sequence[Answer]) -> float:
    """The mean of each document's F1 of its first five suggestions, as libraries report it."""
    tops = [(x.truth, x.ranked[:5]) for x in answers if x.truth]
    return 200 * fmean(
        len(truth.intersection(top)) / (len(truth) + len(top)) for truth, top in tops
    )


def best_threshold(truths: Sequence[frozenset[str]], rankings: Sequence[Ranking]) -> float:
    """The score from which selecting labels gives the best micro-F1."""
    values, right = _outcomes(truths, rankings)
    order = np.argsort(-values, kind="stable")
    f1 = np.cumsum(right[order]) / (np.arange(1, len(order) + 1) + sum(map(len, truths)))
    return float(values[order[f1.argmax()]])


def calibration(truths: Sequence[frozenset[str]], rankings: Sequence[Ranking]) -> dict[str, Any]:
    """How often the top suggestions in each tenth of the scale were right, and the mean gap."""
    values, right = _outcomes(truths, (ranking[:TOP] for ranking in rankings))
    places = np.clip((values * BINS).astype(int), 0, BINS - 1)
    bins = [
        {
            "suggestions": int((places == place).sum()),
            "score": float(values[places == place].mean()),
            "right": float(right[places == place].mean()),
        }
        for place in np.unique(places)
    ]
    gap = sum(row["suggestions"] * abs(row["score"] - row["right"]) for row in bins)
    return {"error": 100 * gap / max(len(values), 1), "bins": bins}


def _outcomes(
    truths: Sequence[frozenset[str]], rankings: Iterable[Ranking]
) -> tuple[np.ndarray, np.ndarray]:
    pairs = [
        (score, label in truth)
        for truth, ranking in zip(truths, rankings, strict=True)
        if truth
        for label, score, _ in ranking
    ]
    values, right = np.array(pairs, float).reshape(-1, 2).T
    return values, right


def _describe(path: Path) -> tuple[list[frozenset[str]], list[bytes], list[str]]:
    """Each document's labels, its key for finding near-duplicates, and its stated language."""
    labels, keys, languages = [], [], []
    for document in read_documents(path):
        labels.append(frozenset(document.labels or ()))
        keys.append(near_duplicate_key(document.title, document.text))
        languages.append(document.language or "")
    return labels, keys, languages
