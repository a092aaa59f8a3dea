"""Scores of the systems' rankings, by one scorer."""

from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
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
        trained, train_keys = _labels_and_keys(train)
        self.truths, test_keys = _labels_and_keys(test)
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
        novel = [answer for answer, novel in zip(answers, self.novel, strict=True) if novel]
        return {
            "all": scores(answers, self.frequencies),
            "novel": scores(novel, self.frequencies),
            "calibration": calibration(self.truths, rankings),
        }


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


def _labels_and_keys(path: Path) -> tuple[list[frozenset[str]], list[bytes]]:
    labels, keys = [], []
    for document in read_documents(path):
        labels.append(frozenset(document.labels or ()))
        keys.append(near_duplicate_key(document.title, document.text))
    return labels, keys
