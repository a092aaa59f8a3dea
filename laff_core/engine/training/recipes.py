"""The ways to train, by name. Listing them imports nothing heavy."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace
from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

from laff_core.corpus.examples import TrainingSet, Trait, having
from laff_core.corpus.records import Label
from laff_core.engine.training.settings import AUTO, Settings, usual_encoder
from laff_core.errors import InputError
from laff_core.progress import Listener, Progress, ignore, portion

if TYPE_CHECKING:
    from laff_core.engine.model import Model

MOST_TO_FIT = 8_000
COMMON = ("epochs", "encoder", "encoding", "loss", "gamma", "batch", "window", "encoder_rate")
COMMON_LAST = ("seed", "device")
GRAPH = ("branches", "label_width")
DERIVING = ("noise", "clusters", "probes", "neighbours", "neighbour_labels")
APLC_RATES = ("hidden_rate", "output_rate", "warm_up")
APLC = ("clusters", "proportions", "divisor", "hidden_width", *APLC_RATES)


class Recipe(NamedTuple):
    """`module` has `train`, with the arguments of the one below, and `rehearse` for estimates."""

    summary: str
    module: str
    own: tuple[str, ...] = ()

    @property
    def keys(self) -> tuple[str, ...]:
        """The settings that it takes."""
        return (*COMMON, *self.own, *COMMON_LAST)


RECIPES = {
    "fast": Recipe(
        "Segment attention, name matches and similar documents. Trains in minutes on a laptop.",
        "laff_core.engine.training.default",
    ),
    "transformer": Recipe(
        "The same model on a fine-tuned transformer. A large corpus needs a GPU.",
        "laff_core.engine.training.default",
    ),
    "thesis": Recipe(
        "The thesis's method: derive each segment's labels, learn those, and let segments vote.",
        "laff_core.research.recipes.thesis",
        (*GRAPH, *DERIVING),
    ),
    "thesis-document": Recipe(
        "The thesis's network, trained on whole documents.",
        "laff_core.research.recipes.thesis",
        GRAPH,
    ),
    "aplc": Recipe(
        "APLC-XLNet: whole documents, and labels in clusters by frequency.",
        "laff_core.research.recipes.aplc",
        APLC,
    ),
}

Trainer = Callable[[TrainingSet, Settings, Listener, "Model | None"], "Model"]
_delegate: ContextVar[Trainer | None] = ContextVar("trainer", default=None)


@contextmanager
def delegating(trainer: Trainer) -> Iterator[None]:
    """In this block, `train` hands its work over, as to a cluster."""
    token = _delegate.set(trainer)
    try:
        yield
    finally:
        _delegate.reset(token)


def train(
    data: TrainingSet, settings: Settings, listener: Listener = ignore, base: Model | None = None
) -> Model:
    """Train a model. Given `base`, learn only what has changed, where the recipe can."""
    if trainer := _delegate.get():
        return trainer(data, settings, listener, base)
    from laff_core.engine.training.checkpoints import one_training
    from laff_core.engine.training.following import follow_corrections

    before = base.lexicon.reader.language if base else data.language
    if before != data.language and settings.encoder == usual_encoder(before):
        settings = replace(settings, encoder=AUTO)
    data, settings = _ready(data, settings)
    share = 0.8 if base and settings.quick else 0.97
    recipe = import_module(RECIPES[settings.recipe].module)
    with one_training():
        model: Model = recipe.train(data, settings, portion(listener, 0, share), base)
    model = follow_corrections(model, data.train, portion(listener, share, 1))
    listener(Progress("Finishing", 1))
    return model


def estimate(data: TrainingSet, settings: Settings, listener: Listener = ignore) -> float:
    """The seconds that `train` would take here, from a few timed steps on some of the documents."""
    from laff_core.engine.training.estimating import seconds_for

    data, settings = _ready(data, settings)
    rehearse = import_module(RECIPES[settings.recipe].module).rehearse
    return seconds_for(rehearse, data, settings, listener)


def _ready(data: TrainingSet, settings: Settings) -> tuple[TrainingSet, Settings]:
    from laff_core.engine.devices import pick_device

    if not data.labels:
        raise InputError("There are no labels to learn. Import a vocabulary or labelled documents.")
    gpu = pick_device(settings.device).type == "cuda"
    known, fit = (having(x, Trait.TEACHES) for x in (data.train, data.fit))
    # No more than a model keeps of them, so that an update sees only changes that matter.
    labels = [Label(x.id, x.name, x.parents, x.synonyms) for x in data.labels]
    data = replace(data, labels=labels, train=known, fit=fit[:: len(fit) // MOST_TO_FIT + 1])
    return data, settings.filled(data.language, gpu)
