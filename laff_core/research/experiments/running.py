"""Making one run: train, score each strategy, and keep only the figures."""

import shutil
import time
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from laff_core.context import RunContext
from laff_core.engine.options import PredictOptions
from laff_core.engine.recipes import train
from laff_core.engine.settings import Settings
from laff_core.evaluation.bootstrap import resampled
from laff_core.evaluation.metrics import RANKS, Answer, scores
from laff_core.progress import Listener, portion, reported
from laff_core.research.experiments import label_tree, records
from laff_core.research.experiments.catalogue import DOCUMENT, LABEL_TREE
from laff_core.research.experiments.data import Data
from laff_core.research.experiments.plan import Run
from laff_core.research.experiments.records import Record, Records
from laff_core.store import disk

if TYPE_CHECKING:
    from laff_core.engine.model import Model

FAMILIES = ("P", "PSP", "Cov", "C")
METRICS = tuple(f"{family}@{rank}" for family in FAMILIES for rank in RANKS)
_TRAINING_SHARE = 0.85


def make(records: Records, run: Run, data: Data, context: RunContext, listener: Listener) -> None:
    """Store the run's result. One that was killed after training goes on from its model."""
    work = records.run_folder(run.key) / "work"
    if run.settings["recipe"] == LABEL_TREE:
        scored = _score_tree(run, data, work, listener)
    else:
        scored = _score_model(run, data, work, context, listener)
    records.save_result(run.key, {"settings": run.settings, **scored})
    shutil.rmtree(work, ignore_errors=True)


def _score_tree(run: Run, data: Data, work: Path, listener: Listener) -> Record:
    seed = run.settings["seed"]
    found = label_tree.rank(data.training_set, data.scored, seed, _emptied(work), listener)
    strategies = {name: _scored(data, rankings) for name, rankings in found.rankings.items()}
    facts = {"encoder": "TF-IDF", "seconds": found.seconds, "figures": found.figures}
    return {**facts, "strategies": strategies}


def _score_model(
    run: Run, data: Data, work: Path, context: RunContext, listener: Listener
) -> Record:
    from laff_core.engine.model import Model

    progress = work / "progress.json"
    if result := records.read(progress):
        model = Model.load(work / "model", context)
    else:
        started, settings = time.monotonic(), Settings.parse(run.settings)
        model = train(
            data.training_set, settings, portion(listener, 0, _TRAINING_SHARE), None, context
        )
        result = {
            # The recipe chooses these by the hardware and the language, unless they were set.
            "encoder": "{encoder} ({encoding})".format_map(model.settings),
            "seconds": time.monotonic() - started,
            "figures": {name: float(value) for name, value in model.figures.items()},
            "strategies": {},
        }
        model.save(_emptied(work / "model"))
        disk.flush(work / "model")
        records.write(progress, result)

    strategies = _compared(model)
    step = (1 - _TRAINING_SHARE) / len(strategies)
    for place, strategy in enumerate(strategies):
        if strategy not in result["strategies"]:
            start = _TRAINING_SHARE + place * step
            watcher = portion(listener, start, start + step)
            examples = reported(data.scored, len(data.scored), f"Scoring {strategy}", watcher)
            found = model.predict(
                examples, PredictOptions(strategy, top=max(RANKS), segments=False)
            )
            rankings = ([label.id for label in prediction.labels] for prediction in found)
            result["strategies"][strategy] = _scored(data, rankings)
            records.write(progress, result)
    return result


def _compared(model: "Model") -> Sequence[str]:
    """The papers judge a document-level model by its reading of the whole text alone."""
    return (DOCUMENT,) if DOCUMENT in model.strategies else model.strategies


def _scored(data: Data, rankings: Iterable[Sequence[str]]) -> Record:
    """Every run resamples the documents alike, so any two can be compared by their `draws`."""
    answers = [
        Answer(example.labels.accepted, ranking, frozenset())
        for example, ranking in zip(data.scored, rankings, strict=True)
    ]
    found, draws = scores(answers, data.frequencies), resampled(answers, data.frequencies)
    return {
        "scores": {name: found[name] for name in METRICS},
        "draws": {name: draws[name].round(3).tolist() for name in METRICS if name in draws},
    }


def _emptied(folder: Path) -> Path:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    return folder
