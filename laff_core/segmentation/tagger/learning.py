"""Training a tagger on sentences that are run together."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, chain

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from laff_core.progress import Listener, Progress, ignore
from laff_core.segmentation.tagger import counts, repetition_features
from laff_core.segmentation.tagger.model import Tagger
from laff_core.segmentation.tagger.network import FIRST, INSIDE, LAST, OUTSIDE, Network
from laff_core.segmentation.tagger.record import Record
from laff_core.segmentation.tagger.spelling import EDGE, Spelling
from laff_core.segmentation.training_data import Passage, count_words

STAGE = "Learning where sentences end"
# The work is fixed in words read, not in seconds, so that any machine learns the same.
WORDS_READ, MOST_EPOCHS = 4_000_000, 2
WINDOW, BATCH, FEWEST_STEPS = 64, 32, 400
RATE, EMBEDDING_RATE = 6e-3, 1.2e-2
_FOLDS = 10
_MOST_HELD_OUT = 150
_EAGERNESS = (0.0, 0.5, 1.0, 1.5, 2.0, 3.0)


def learn(passages: Sequence[Passage], language: str, listener: Listener = ignore) -> Tagger:
    """Train a tagger. It needs at least two passages, since some are held out."""
    listener(Progress(STAGE, 0))
    shuffled = random.Random(0).sample(passages, len(passages))
    spared = min(len(passages) // 10 + 1, _MOST_HELD_OUT)
    words, tags, folds = _run_together(shuffled[spared:])
    spelling = Spelling.of(words)
    rows = spelling.rows(words)
    listener(Progress(STAGE, 0.03))
    tables, counted = counts.count(rows[:, 0], (tags == FIRST) | (tags == OUTSIDE), folds)
    clues = np.hstack([counted, repetition_features.features(words)])
    # The caller may be in the middle of predicting.
    with torch.random.fork_rng(devices=[]), torch.inference_mode(False), torch.enable_grad():
        torch.manual_seed(0)
        network = Network(len(spelling))
        _fit(network, torch.from_numpy(rows), torch.from_numpy(clues), torch.tensor(tags), listener)
    tagger = Tagger(spelling, tables, network.eval(), Record(language, count_words(passages), 0))
    tagger = _calibrated(tagger, shuffled[:spared])
    listener(Progress(STAGE, 1))
    return tagger


def _run_together(
    passages: Sequence[Passage],
) -> tuple[list[str], NDArray[np.int64], NDArray[np.int32]]:
    """All the words with an edge around each passage, their tags, and their folds."""
    words, tags, folds = [EDGE], [OUTSIDE], [0]
    for number, passage in enumerate(passages):
        for sentence in passage:
            words += sentence
            tags += [FIRST, *[INSIDE] * (len(sentence) - 2), LAST]
        words.append(EDGE)
        tags.append(OUTSIDE)
        folds += [number % _FOLDS] * (len(words) - len(folds))
    return words, np.array(tags, np.int64), np.array(folds, np.int32)


def _fit(network: Network, rows: Tensor, clues: Tensor, tags: Tensor, listener: Listener) -> None:
    window = min(WINDOW, len(tags) // 2)
    windows = min(WORDS_READ, MOST_EPOCHS * len(tags)) // window
    batch = min(max(windows // FEWEST_STEPS, 1), BATCH)
    steps = windows // batch
    dense = [value for value in network.parameters() if value is not network.embedding.weight]
    optimisers = [
        (torch.optim.Adam(dense, fused=True), RATE),
        (torch.optim.SparseAdam([network.embedding.weight]), EMBEDDING_RATE),
    ]
    for step, places in zip(range(steps), _batches(len(tags), window, batch), strict=False):
        if step % 10 == 0:
            listener(Progress(STAGE, 0.1 + 0.87 * step / steps))
        network.zero_grad()
        network.loss(rows[places], clues[places].float(), tags[places]).backward()
        torch.nn.utils.clip_grad_norm_(dense, 1.0)
        for optimiser, rate in optimisers:
            optimiser.param_groups[0]["lr"] = rate * min((step + 1) / 10, 1 - step / steps)
            optimiser.step()


def _batches(length: int, window: int, batch: int) -> Iterator[Tensor]:
    """Positions, [batch, window], without end. Each epoch cuts its windows at other places."""
    while True:
        starts = torch.arange(int(torch.randint(window, ())), length - window + 1, window)
        for chosen in starts[torch.randperm(len(starts))].split(batch):
            yield chosen[:, None] + torch.arange(window)


def _calibrated(tagger: Tagger, passages: Sequence[Passage]) -> Tagger:
    """The likeliest tags miss more ends than they invent, so lean as far as helps on new text."""
    emissions = [tagger.emissions(list(chain.from_iterable(passage))) for passage in passages]
    truths = [set(accumulate(map(len, passage[:-1]))) for passage in passages]

    def f1(eagerness: float) -> float:
        found = [set(tagger.starts(scores, eagerness)) for scores in emissions]
        hits = sum(len(truth & starts) for truth, starts in zip(truths, found, strict=True))
        return 200 * hits / max(sum(map(len, truths + found)), 1)

    score, eagerness = max((f1(value), value) for value in _EAGERNESS)
    with torch.no_grad():
        tagger.network.transitions[:, FIRST] += eagerness
    return replace(tagger, record=replace(tagger.record, score=round(score, 1)))
