"""How long a training will take, from a few timed steps of it on a sample of the documents."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from time import perf_counter
from typing import NamedTuple

import numpy as np

from laff_core.context import NO_JOB
from laff_core.corpus.examples import Example, TrainingSet
from laff_core.engine.batch import Dataset
from laff_core.engine.encoders.base import Encoder
from laff_core.engine.settings import Settings
from laff_core.engine.training.loop import Schedule, fit_network, validation_size
from laff_core.engine.training.objective import Objective
from laff_core.engine.training.setup import TrainingSetup
from laff_core.progress import Listener, Progress, ignore, portion

# Enough text to time, for the static encoder and for a transformer.
SAMPLE_CHARACTERS = {False: 600_000, True: 16_000}


class Stage(NamedTuple):
    """A network that trains on all the documents `runs` times over."""

    objective: Objective
    schedule: Schedule
    runs: float = 1


@dataclass
class DryRun:
    """A recipe's work, set up for a sample. `readings` counts its other passes of the encoder."""

    setup: TrainingSetup
    sample: Sequence[Example]
    dataset: Dataset
    encoder: Encoder
    stages: list[Stage] = field(default_factory=list)
    readings: float = 0
    fitted: int | None = None  # How many held-out documents it scores, if not all.

    @classmethod
    def of(cls, data: TrainingSet, settings: Settings, listener: Listener) -> "DryRun":
        """A dry run with no stages yet."""
        setup = TrainingSetup.of(data, settings, NO_JOB, listener)
        limit = SAMPLE_CHARACTERS[setup.lexicon.ordered]
        sizes = np.array([_characters([example]) for example in data.train], np.int64)
        # One huge document would make the estimate itself a long run.
        order = np.random.default_rng(0).permutation(len(sizes))
        order = order[
            np.argsort(
                sizes[order] > max(limit, np.median(sizes) if len(sizes) else 0), kind="stable"
            )
        ]
        count = max(int(np.searchsorted(np.cumsum(sizes[order]), limit)), 2)
        sample = [data.train[at] for at in order[:count]]
        dataset = setup.lexicon.read(sample)[1]
        return cls(setup, sample, dataset, setup.new_encoder(dataset.bags))


def seconds_for(
    dry_run: Callable[[TrainingSet, Settings, Listener], DryRun],
    data: TrainingSet,
    settings: Settings,
    listener: Listener,
) -> float:
    """A training's estimated seconds, without downloads and work that does not grow with it."""
    if not data.train:
        return 0.0
    run = dry_run(data, settings, portion(listener, 0, 0.4))
    lexicon, encoder, bags = run.setup.lexicon, run.encoder, run.dataset.bags
    scale = _characters(data.train) / _characters(run.sample)
    listener(Progress("Timing a few steps", 0.4))
    reading, encoding = (
        _timed(lambda: lexicon.read(run.sample)),
        _timed(lambda: encoder.embed(bags)),
    )

    def share(held_out: int) -> float:
        return min(held_out, len(data.fit)) / len(data.train)

    fine_tuned = settings.encoding == "fine-tuned"
    names = (1 + fine_tuned) * len(lexicon.name_bags.columns) / max(len(bags.columns), 1)
    passes = run.readings + (settings.encoding == "frozen")
    seconds = scale * (reading + passes * encoding) + names * encoding
    # A quarter as many documents as fit a model go on to check it.
    held_out = share(run.fitted or len(data.fit)) + share(len(data.fit) // 4)
    seconds += scale * held_out * encoding
    for number, (objective, schedule, runs) in enumerate(run.stages):
        listener(Progress("Timing a few steps", 0.5 + 0.5 * number / len(run.stages)))
        encoder.precompute(objective.texts, ignore)
        once, everything = replace(schedule, epochs=1), np.arange(len(run.sample))
        fit_network(objective, everything[:1], once, None, ignore)  # The first step is slow.
        started = perf_counter()
        fit_network(objective, everything, once, None, ignore)
        epoch = runs * (perf_counter() - started)
        seconds += (
            scale
            * schedule.epochs
            * (epoch + fine_tuned * share(validation_size(lexicon)) * encoding)
        )
    return seconds


def _characters(examples: Sequence[Example]) -> int:
    return sum(len(example.title) + len(example.text) for example in examples)


def _timed(work: Callable[[], object]) -> float:
    started = perf_counter()
    work()
    return perf_counter() - started
