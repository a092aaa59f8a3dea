"""Training by any recipe in engine/registry.py. Importing this imports nothing heavy."""

from __future__ import annotations

from dataclasses import replace
from importlib import import_module
from itertools import count
from typing import TYPE_CHECKING

from laff_core.context import NO_JOB, RunContext
from laff_core.corpus.examples import TrainingSet, Trait, evenly_spaced, having, pick
from laff_core.corpus.records import Label, Translation
from laff_core.engine.registry import RECIPES
from laff_core.engine.settings import AUTO, Settings, usual_encoder
from laff_core.errors import InputError
from laff_core.progress import Listener, Progress, ignore, portion

if TYPE_CHECKING:
    from laff_core.engine.model import Model

MOST_TO_FIT = 12_000


def train(
    data: TrainingSet,
    settings: Settings,
    listener: Listener = ignore,
    base: Model | None = None,
    context: RunContext = NO_JOB,
) -> Model:
    """Train a model. Given `base`, learn only what has changed, where the recipe can."""
    from laff_core.engine.recipes.residuals import with_residual

    before = base.lexicon.reader.language if base else data.language
    if before != data.language and settings.encoder == usual_encoder(before):
        settings = replace(settings, encoder=AUTO)
    data, settings = _ready(data, settings)
    share = 0.8 if base and settings.quick else 0.97
    recipe = import_module(RECIPES[settings.recipe].module)
    context = replace(context, checkpoint_numbers=count(1))
    model: Model = recipe.train(data, settings, portion(listener, 0, share), base, context)
    model = with_residual(model, data.train, portion(listener, share, 1))
    listener(Progress("Finishing", 1))
    return model


def estimate(data: TrainingSet, settings: Settings, listener: Listener = ignore) -> float:
    """The seconds that `train` would take here, from a few timed steps on some of the documents."""
    from laff_core.engine.training.estimating import seconds_for

    data, settings = _ready(data, settings)
    dry_run = import_module(RECIPES[settings.recipe].module).dry_run
    return seconds_for(dry_run, data, settings, listener)


def _ready(data: TrainingSet, settings: Settings) -> tuple[TrainingSet, Settings]:
    from laff_core.engine.devices import pick_device

    if not data.labels:
        raise InputError("There are no labels to learn. Import a vocabulary or labelled documents.")
    gpu = pick_device(settings.device).type == "cuda"
    known, fit = (having(x, Trait.TEACHES) for x in (data.train, data.fit))
    fit = pick(fit, evenly_spaced(len(fit), MOST_TO_FIT))
    labels = [_as_read(label, data.language) for label in data.labels]
    data = replace(data, labels=labels, train=known, fit=fit)
    return data, settings.filled(data.language, gpu)


def _as_read(label: Label, language: str) -> Label:
    """Without what no model reads, so that an update sees only changes that matter."""
    wordings = (Translation(x.language, x.name, x.synonyms) for x in label.translations)
    names = tuple(x for x in wordings if x.name or x.synonyms)
    own = "" if label.language == language else label.language
    label = replace(label, notation="", deprecated=False, replaced_by=(), language=own)
    return replace(label, related=(), collections=(), translations=names)
