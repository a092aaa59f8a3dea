"""The ways to train, by name. Listing them imports nothing heavy."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

from laff_core.corpus.examples import TrainingSet
from laff_core.errors import InputError
from laff_core.progress import Listener, ignore

if TYPE_CHECKING:
    from laff_core.inference.model import Model
    from laff_core.training.settings import Settings


class Recipe(NamedTuple):
    """`module` has a `train` function with the arguments of the one below."""

    summary: str
    module: str


RECIPES = {
    "fast": Recipe(
        "Segment attention, name matches and similar documents. Trains in minutes on a laptop.",
        "laff_core.training.fast",
    ),
}


def train(
    data: TrainingSet, settings: Settings, listener: Listener = ignore, base: Model | None = None
) -> Model:
    """Train a model. Given `base`, learn only what has changed since that was trained."""
    if not data.labels:
        raise InputError("There are no labels to learn. Import a vocabulary or labelled documents.")
    model: Model = import_module(RECIPES[settings.recipe].module).train(
        data, settings, listener, base
    )
    return model
