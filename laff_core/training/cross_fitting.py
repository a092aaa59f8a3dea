"""Gets enough held-out scores to fit a ranker, whatever the size of the dev split."""

from itertools import compress

import numpy as np

from laff_core.corpus.examples import TrainingSet
from laff_core.models.arrays import Array
from laff_core.models.scorer import Scorer
from laff_core.progress import Listener, Progress, portion
from laff_core.training.scoring import ScorerTrainer
from laff_core.training.tuning import FEWEST_FOR_A_RANKER, HeldOut, hold_out

FOLDS = 3
AMPLE_FIT, ADEQUATE_FIT = 1_000, 200
MOST_TO_CROSS_FIT = 4_000


def fit_scorer(
    trainer: ScorerTrainer, data: TrainingSet, listener: Listener
) -> tuple[Scorer, list[HeldOut]]:
    """The scorer, and its view (or a sibling's) of documents that it did not train on."""
    folds = _folds(data, trainer.settings.seed)
    share = 1 / (1 + 0.7 * len(folds))
    scorer = trainer.train(data.train, data.fit, portion(listener, 0, 0.95 * share))
    listener(Progress("Scoring held-out documents", 0.95 * share))
    held_out = list(hold_out(trainer.lexicon, scorer, data.fit))

    for number, left_out in enumerate(folds):

        def report(progress: Progress, number: int = number) -> None:
            fraction = share + (1 - share) * (number + progress.fraction) / len(folds)
            listener(Progress(f"Cross-checking, part {number + 1} of {len(folds)}", fraction))

        sibling = trainer.train(list(compress(data.train, ~left_out)), (), report)
        unseen = list(compress(data.train, left_out))
        held_out += hold_out(trainer.lexicon, sibling, unseen)
    return scorer, held_out


def _folds(data: TrainingSet, seed: int) -> list[Array]:
    """For each sibling scorer, the training documents to hide from it."""
    complete = np.array([example.labels.complete for example in data.train], bool)
    enough = complete.sum() >= FOLDS and complete.sum() + len(data.fit) >= FEWEST_FOR_A_RANKER
    if not enough or len(data.fit) >= AMPLE_FIT:
        return []
    places = np.random.default_rng(seed).permutation(len(data.train))
    if len(data.train) <= MOST_TO_CROSS_FIT:
        return [places % FOLDS == fold for fold in range(FOLDS)]
    # A large corpus can afford only one more training, and only if dev is close to useless.
    return [places < AMPLE_FIT] if len(data.fit) < ADEQUATE_FIT else []
