"""The default recipe, from top to bottom. It is behind both `fast` and `transformer`.

1. Set up: fetch the encoder, and index the vocabulary.
2. Fit each signal of engine/registry.py to the training documents.
3. Score held-out documents. Where dev has too few, cross-fit to get more.
4. Fit the ranker, placement and thresholds to those scores.
5. Give the corrected segments to the sentence learner.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

import numpy as np
import torch

from laff_core.context import RunContext
from laff_core.corpus.examples import Example, TrainingSet, Trait, having, pick, where
from laff_core.engine.arrays import Array
from laff_core.engine.batch import Dataset
from laff_core.engine.model import Model
from laff_core.engine.recipes.tuning import (
    FEWEST_FOR_A_RANKER,
    HeldOut,
    hold_out,
    out_of_fold_segments,
    tune,
)
from laff_core.engine.recipes.updating import changes, obstacle_to_updating, update
from laff_core.engine.scorer import Scorer
from laff_core.engine.settings import Settings
from laff_core.engine.signals.base import TrainingData, TrainingDocuments
from laff_core.engine.signals.network import schedule_for, untrained
from laff_core.engine.training.digests import digests_of
from laff_core.engine.training.estimating import DryRun, Stage
from laff_core.engine.training.setup import TrainingSetup
from laff_core.progress import Listener, Progress, portion

FOLDS = 3
AMPLE_FIT, ADEQUATE_FIT = 1_000, 200
MOST_TO_CROSS_FIT = 4_000


def train(
    data: TrainingSet,
    settings: Settings,
    listener: Listener,
    base: Model | None,
    context: RunContext,
) -> Model:
    """Train from the start, or update `base` if little enough has changed."""
    corrected = having(data.train, Trait.CORRECTED)
    ranked = bool(base.tuning.ranker) if base and data.standing else _gets_a_ranker(data, settings)
    if not ranked:
        # With hardly any complete list to set against them, a few corrections unsettle the network.
        data = replace(data, train=where(data.train, _says_more_than_its_segments))
    digests, obstacle = digests_of(data.train), None
    if base and not data.standing:
        obstacle = obstacle_to_updating(base, data, settings, *changes(base, digests))
    if base and not obstacle:
        setup = TrainingSetup(base.lexicon.grown(data.labels), settings, context)
        return update(base, setup, data, corrected, digests, listener)

    setup = TrainingSetup.of(data, settings, context, portion(listener, 0, 0.03))
    hidden = folds(data, settings)
    end = 0.03 + 0.92 / (1 + 0.7 * len(hidden))
    fitting = portion(listener, 0.03, end)
    scorer = _fit_scorer(setup, data.train, data.fit, portion(fitting, 0, 0.95))
    held_out = hold_out(scorer, data.fit, setup, portion(fitting, 0.95, 1))
    held_out += _cross_fit(setup, data.train, hidden, portion(listener, end, 0.95))
    scorer.encoder.clear_cache()
    listener(Progress("Fitting the ranker", 0.95))
    tuning = tune(scorer, held_out, settings.seed)

    notes = setup.notes
    if not data.train and not corrected:
        notes.append("With no labelled documents, suggestions come from the vocabulary alone.")
    elif tuning.ranker is None:
        notes.append(
            f"It had fewer than {FEWEST_FOR_A_RANKER} labelled documents to check itself on, so "
            "its scores only put labels in order, and do not say how likely each is. Confirm more "
            "documents, and train again."
        )
    if obstacle:
        notes.append(f"This update trained from the start, because {obstacle}.")
    model = Model(scorer, tuning, settings.as_dict(), digests, 0, notes)
    listener(Progress("Reading the corrected segments", 0.98))
    parts = list(out_of_fold_segments(held_out, tuning))
    read = {id for part in parts for id in part.documents}
    with scorer.encoder.running_on(settings.device):
        return model.taught(parts + model.observe(x for x in corrected if x.id not in read))


def _gets_a_ranker(data: TrainingSet, settings: Settings) -> bool:
    return len(data.fit) >= FEWEST_FOR_A_RANKER or bool(folds(data, settings))


def _says_more_than_its_segments(example: Example) -> bool:
    own, placed = example.labels, [verdict.accepted for verdict in example.corrections.values()]
    return bool(own.complete or own.rejected or own.accepted.difference(*placed))


def _fit_scorer(
    setup: TrainingSetup,
    examples: Sequence[Example],
    validation: Sequence[Example],
    listener: Listener,
) -> Scorer:
    read = 0.2 if setup.settings.encoding == "static" else 0.02
    data = _training_data(setup, setup.read(examples, portion(listener, 0, read)), validation)
    return Scorer.fit(data, portion(listener, read, 1))


def _training_data(
    setup: TrainingSetup, dataset: Dataset, validation: Sequence[Example]
) -> TrainingData:
    targets = setup.targets(dataset.examples)
    labels = targets.documents.accepted()
    documents = TrainingDocuments.of(dataset, labels, len(setup.lexicon.labels))
    return TrainingData(
        setup=setup, documents=documents, dataset=dataset, targets=targets, validation=validation
    )


def _cross_fit(
    setup: TrainingSetup, examples: Sequence[Example], hidden: Sequence[Array], listener: Listener
) -> list[HeldOut]:
    """Out-of-fold scores: each fold's documents, as a scorer fitted to the others sees them."""
    held_out: list[HeldOut] = []
    for number, fold in enumerate(hidden):

        def report(progress: Progress, number: int = number) -> None:
            fraction = (number + progress.fraction) / len(hidden)
            listener(Progress(f"Cross-checking, part {number + 1} of {len(hidden)}", fraction))

        seen, unseen = (pick(examples, np.flatnonzero(x).tolist()) for x in (~fold, fold))
        scorer = _fit_scorer(setup, seen, (), portion(report, 0, 0.9))
        held_out += hold_out(scorer, unseen, setup, portion(report, 0.9, 1))
    return held_out


def folds(data: TrainingSet, settings: Settings) -> list[Array]:
    """For each further scorer, a mask of the training documents to hide from it."""
    needed = max(FOLDS, FEWEST_FOR_A_RANKER - len(data.fit))
    enough = sum(islice((1 for x in data.train if x.labels.complete), needed)) == needed
    # Fine-tuning three more transformers is worth it only where there would be no ranker.
    ample = 2 * FEWEST_FOR_A_RANKER if settings.encoding == "fine-tuned" else AMPLE_FIT
    if not enough or len(data.fit) >= ample or settings.preliminary:
        return []
    places = np.random.default_rng(settings.seed).permutation(len(data.train))
    if len(data.train) <= MOST_TO_CROSS_FIT:
        return [places % FOLDS == fold for fold in range(FOLDS)]
    # A large corpus can afford only one more training, and only if dev is close to useless.
    return [places < AMPLE_FIT] if len(data.fit) < ADEQUATE_FIT else []


def dry_run(data: TrainingSet, settings: Settings, listener: Listener) -> DryRun:
    """The same work on a sample, for an estimate."""
    run = DryRun.of(data, settings, listener)
    names = torch.nn.functional.normalize(torch.randn(len(data.labels), run.encoder.width))
    objective = untrained(_training_data(run.setup, run.dataset, ()), run.encoder, names.numpy())
    hidden = folds(data, settings)
    runs = 1 + sum(1 - fold.mean() for fold in hidden)
    stages = [Stage(objective, schedule_for(len(data.train), settings), runs)]
    return replace(run, stages=stages, readings=sum(fold.mean() for fold in hidden))
