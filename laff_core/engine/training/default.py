"""Recipes `fast` and `transformer`: the segment network, and the ranker over every signal."""

from dataclasses import replace

import torch

from laff_core.corpus.examples import TrainingSet
from laff_core.engine.arrays import Array
from laff_core.engine.model import Model
from laff_core.engine.training.cross_fitting import fit_scorer, folds
from laff_core.engine.training.digests import digests_of
from laff_core.engine.training.estimating import Rehearsal, Stage
from laff_core.engine.training.groundwork import Groundwork
from laff_core.engine.training.scoring import schedule_for, untrained
from laff_core.engine.training.settings import Settings
from laff_core.engine.training.targets import Targets
from laff_core.engine.training.tuning import FEWEST_FOR_A_RANKER, tune
from laff_core.engine.training.updating import obstacle_to_updating, update
from laff_core.progress import Listener, Progress, portion


def train(data: TrainingSet, settings: Settings, listener: Listener, base: Model | None) -> Model:
    """Train from the start, or update `base` if little enough has changed."""
    digests = digests_of(data.train)
    obstacle = obstacle_to_updating(base, data.language, digests, settings) if base else None
    if base and not obstacle:
        return update(base, data.labels, data.train, digests, settings, listener)
    model = _from_the_start(data, digests, settings, listener)
    if obstacle:
        model.notes.append(f"This update trained from the start, because {obstacle}.")
    return model


def rehearse(data: TrainingSet, settings: Settings, listener: Listener) -> Rehearsal:
    """The same work on a sample, for an estimate."""
    rehearsal = Rehearsal.of(data, settings, listener)
    work, encoder, reading = rehearsal.work, rehearsal.encoder, rehearsal.reading
    targets = Targets.of(rehearsal.sample, work.lexicon.numbers)
    names = torch.nn.functional.normalize(torch.randn(len(data.labels), encoder.width))
    objective = untrained(work, encoder, names.numpy(), reading, targets)
    hidden = folds(data, settings)
    runs = 1 + sum(1 - fold.mean() for fold in hidden)
    stages = [Stage(objective, schedule_for(len(data.train), settings), runs)]
    return replace(rehearsal, stages=stages, readings=sum(fold.mean() for fold in hidden))


def _from_the_start(
    data: TrainingSet, digests: Array, settings: Settings, listener: Listener
) -> Model:
    work = Groundwork.of(data, settings, portion(listener, 0, 0.03))
    scorer, held_out = fit_scorer(work, data, portion(listener, 0.03, 0.95))
    scorer.encoder.forget()
    listener(Progress("Fitting the ranker", 0.95))
    tuning, notes = tune(held_out, settings.seed), work.notes
    if not data.train:
        notes.append("With no labelled documents, suggestions come from label names alone.")
    elif tuning.ranker is None:
        notes.append(
            f"With fewer than {FEWEST_FOR_A_RANKER} labelled documents to check against, scores "
            "are not calibrated, and the default strategy is attention."
        )
    return Model(work.lexicon, scorer, tuning, settings.as_dict(), digests, 0, notes)
