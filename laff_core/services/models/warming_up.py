"""Doing ahead of time what the first use of a model would wait for."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from laff_core.corpus.examples import Example, TrainingSet, Verdict
from laff_core.corpus.records import Label
from laff_core.engine.options import PredictOptions
from laff_core.engine.recipes import train
from laff_core.progress import Listener, Progress, portion
from laff_core.segmentation import segment
from laff_core.services.models import preliminary
from laff_core.store.project_store import ProjectStore

if TYPE_CHECKING:
    from laff_core.engine.model import Model

_NAMES = ("honey", "bees", "wax")
_CORRECTIONS = 30


def run_job(store: ProjectStore, params: dict[str, Any], listener: Listener) -> dict[str, Any]:
    """Train a throwaway model, which leaves a preliminary model's compiled kernels in their cache.

    It needs no documents, so it can run while they are being fetched and imported.
    """
    labels = [Label(name, name) for name in _NAMES]
    examples = list(map(_example_of, labels))
    data = TrainingSet(labels, examples, examples, store.settings().language)

    def report(progress: Progress) -> None:
        listener(Progress("Compiling (first time only)", progress.fraction))

    warm_up(train(data, preliminary.SETTINGS, portion(report, 0, 0.8)))
    return {}


def warm_up(model: "Model") -> None:
    """Explain one document, as the app will. Code that is compiled on first use is then ready."""
    list(model.predict([_example_of(model.lexicon.labels[0])], PredictOptions(assign=True)))


def warm_up_learner(model: "Model") -> None:
    """Learn some corrections too, so that a person's first one does not wait for the compiler."""
    examples = map(_example_of, model.lexicon.labels[:_CORRECTIONS])
    corrected = [replace(x, corrections={0: x.labels}) for x in examples]
    warm_up(model.taught(model.observe(corrected)))


def _example_of(label: Label) -> Example:
    verdict = Verdict(frozenset([label.id]), complete=True)
    return Example(label.id, "", label.name, segment("", label.name), verdict)
