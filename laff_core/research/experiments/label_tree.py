"""The stand-in for PfastreXML: napkinXC's label tree, reranked by inverse propensity."""

import os
import time
from collections import Counter
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import numpy as np

from laff_core.corpus.examples import Example, TrainingSet
from laff_core.errors import InputError
from laff_core.evaluation.metrics import Frequencies
from laff_core.isolation import call_isolated
from laff_core.progress import Listener, Progress
from laff_core.research.experiments.catalogue import PLAIN, RERANKED

CANDIDATES = 100
MOST_FEATURES = 300_000


class Ranked(NamedTuple):
    """Each document's labels, best first, by strategy."""

    rankings: dict[str, list[list[str]]]
    seconds: float
    figures: dict[str, float]


def require() -> None:
    if find_spec("napkinxc") is None:
        raise InputError(
            "The stand-in for PfastreXML needs napkinXC, which is not installed. Add LAFF's "
            "label-tree extra, as in: pip install '.[label-tree]'"
        )


def rank(
    data: TrainingSet, scored: Sequence[Example], seed: int, folder: Path, listener: Listener
) -> Ranked:
    """Train a tree in `folder`, and rank labels for `scored`."""
    require()
    listener(Progress("Growing the tree", 0))
    train = [example for example in data.train if example.labels.accepted]
    counts = Counter(label for example in train for label in example.labels.accepted)
    labels = sorted(counts)
    numbers = {label: number for number, label in enumerate(labels)}
    targets = [sorted(numbers[id] for id in x.labels.accepted) for x in train]
    texts, unseen = (list(map(_text, examples)) for examples in (train, scored))
    top = min(CANDIDATES, len(labels))
    found, seconds, features = call_isolated(_fit, texts, targets, unseen, top, seed, str(folder))

    listener(Progress("Scoring", 0.9))
    candidates = [{labels[number]: chance for number, chance in row} for row in found]
    own = Frequencies(counts, len(data.train))
    rankings = {
        PLAIN: [sorted(row, key=row.__getitem__, reverse=True) for row in candidates],
        RERANKED: [reranked(row, own) for row in candidates],
    }
    return Ranked(rankings, seconds, {"features": features})


def _fit(
    texts: list[str], targets: list[list[int]], unseen: list[str], top: int, seed: int, folder: str
) -> tuple[list[list[tuple[int, float]]], float, int]:
    """The top labels of the unseen texts, the seconds of training, and the number of features."""
    from napkinxc.models import PLT
    from sklearn.feature_extraction.text import TfidfVectorizer

    started = time.monotonic()
    vectorizer = TfidfVectorizer(
        ngram_range=(1, 2),
        min_df=min(3, len(texts)),
        max_features=MOST_FEATURES,
        sublinear_tf=True,
        dtype=np.float32,
    )
    try:
        features = vectorizer.fit_transform(texts).sorted_indices()
    except ValueError:
        raise InputError("The training documents share too few words for a label tree.") from None
    tree = PLT(folder, seed=seed, threads=_threads())
    tree.fit(features, targets)
    seconds = time.monotonic() - started
    found = tree.predict_proba(vectorizer.transform(unseen).sorted_indices(), top_k=top)
    return found, seconds, features.shape[1]


def reranked(chances: dict[str, float], frequencies: Frequencies) -> list[str]:
    """By probability over propensity, which is the order that maximises expected PSP."""
    return sorted(chances, key=lambda label: -chances[label] * frequencies.weight(label))


def _text(example: Example) -> str:
    return f"{example.title}\n{example.text}"


def _threads() -> int:
    """As many as torch would take, so that training times compare. 0 means every core."""
    given = os.environ.get("OMP_NUM_THREADS", "")
    return int(given) if given.isdecimal() else 0
