"""Gets enough held-out scores to fit a ranker, whatever the size of the dev split."""

from collections.abc import Sequence
from itertools import islice

import numpy as np

from laff_core.corpus.examples import Example, TrainingSet, pick
from laff_core.engine.arrays import Array
from laff_core.engine.scorer import Scorer
from laff_core.engine.training.groundwork import Groundwork
from laff_core.engine.training.scoring import train_scorer
from laff_core.engine.training.settings import Settings
from laff_core.engine.training.tuning import FEWEST_FOR_A_RANKER, HeldOut, hold_out
from laff_core.progress import Listener, Progress, portion

FOLDS = 3
AMPLE_FIT, ADEQUATE_FIT = 1_000, 200
MOST_TO_CROSS_FIT = 4_000


def fit_scorer(
    work: Groundwork, data: TrainingSet, listener: Listener
) -> tuple[Scorer, list[HeldOut]]:
    """The scorer, and its view (or a sibling's) of documents that it did not train on."""
    hidden = folds(data, work.settings)
    share = 1 / (1 + 0.7 * len(hidden))
    scorer = train_scorer(work, data.train, data.fit, portion(listener, 0, 0.95 * share))
    held_out = _held_out(work, scorer, data.fit, portion(listener, 0.95 * share, share))

    for number, left_out in enumerate(hidden):

        def report(progress: Progress, number: int = number) -> None:
            fraction = share + (1 - share) * (number + progress.fraction) / len(hidden)
            listener(Progress(f"Cross-checking, part {number + 1} of {len(hidden)}", fraction))

        seen, unseen = (pick(data.train, np.flatnonzero(x).tolist()) for x in (~left_out, left_out))
        sibling = train_scorer(work, seen, (), portion(report, 0, 0.9))
        held_out += _held_out(work, sibling, unseen, portion(report, 0.9, 1))
    return scorer, held_out


def _held_out(
    work: Groundwork, scorer: Scorer, unseen: Sequence[Example], listener: Listener
) -> list[HeldOut]:
    with scorer.encoder.running_on(work.settings.device):
        return list(hold_out(work.lexicon, scorer, unseen, listener))


def folds(data: TrainingSet, settings: Settings) -> list[Array]:
    """For each sibling scorer, the training documents to hide from it."""
    needed = max(FOLDS, FEWEST_FOR_A_RANKER - len(data.fit))
    enough = sum(islice((1 for x in data.train if x.labels.complete), needed)) == needed
    # Fine-tuning three more transformers is worth it only where there would be no ranker.
    ample = 2 * FEWEST_FOR_A_RANKER if settings.encoding == "fine-tuned" else AMPLE_FIT
    if not enough or len(data.fit) >= ample:
        return []
    places = np.random.default_rng(settings.seed).permutation(len(data.train))
    if len(data.train) <= MOST_TO_CROSS_FIT:
        return [places % FOLDS == fold for fold in range(FOLDS)]
    # A large corpus can afford only one more training, and only if dev is close to useless.
    return [places < AMPLE_FIT] if len(data.fit) < ADEQUATE_FIT else []
