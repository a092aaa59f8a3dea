"""Trains the default model's scorer: the segment network, and then the parts beside it."""

from collections.abc import Callable, Sequence

import numpy as np
import torch

from laff_core.corpus.examples import Example
from laff_core.engine import spill
from laff_core.engine.arrays import Array
from laff_core.engine.encoders.base import Encoder
from laff_core.engine.lexicon import Lexicon
from laff_core.engine.network import SegmentNetwork
from laff_core.engine.reading import Reading
from laff_core.engine.scorer import Scorer
from laff_core.engine.search import LabelSearch
from laff_core.engine.training.groundwork import Groundwork, read_all
from laff_core.engine.training.loop import Schedule, checked_sample, fit_network
from laff_core.engine.training.memorising import memorise
from laff_core.engine.training.segment_objective import SegmentObjective
from laff_core.engine.training.settings import Settings
from laff_core.engine.training.targets import Targets
from laff_core.progress import Listener, Progress, ignore, portion

FIRST_LENGTH, FIRST_BIAS, PRIOR_WEIGHT = 0.5, -4.0, 0.6


def train_scorer(
    work: Groundwork, examples: Sequence[Example], fit: Sequence[Example], listener: Listener
) -> Scorer:
    """`fit` only decides when to stop."""
    lexicon, settings = work.lexicon, work.settings
    # A frozen encoder's one pass is most of the work, and a transformer's training is all of it.
    read, encoded, trained = {"static": (0.2, 0.2, 0.85), "frozen": (0.02, 0.85, 0.95)}.get(
        settings.encoding, (0.01, 0.01, 0.98)
    )
    reading = read_all(lexicon, examples, portion(listener, 0, read))
    targets = Targets.of(examples, lexicon.numbers)
    torch.manual_seed(settings.seed)
    encoder = work.new_encoder(reading.bags)
    encoder.expect(reading.bags, portion(listener, read, encoded))
    listener(Progress("Reading the labels' names", encoded))
    encoder.expect(lexicon.name_bags, ignore)
    names = encoder.read(lexicon.name_bags)
    objective = untrained(work, encoder, names, reading, targets)
    if examples:
        schedule, check = schedule_for(len(examples), settings), _check(lexicon, objective, fit)
        everything = np.arange(len(examples))
        fit_network(objective, everything, schedule, check, portion(listener, encoded, trained))
        names = encoder.read(lexicon.name_bags)

    ids, width = [example.id for example in examples], len(lexicon.labels)
    memory = memorise(
        ids, reading, targets.documents, objective.likeliest, width, portion(listener, trained, 1)
    )
    return Scorer(lexicon.labels, names, objective.network, memory)


def schedule_for(documents: int, settings: Settings) -> Schedule:
    """Small corpora take more passes, to get enough steps."""
    small = documents < 5_000 and settings.encoding != "fine-tuned"
    return Schedule.suiting(documents, 6 if small else 3, settings)


def untrained(
    work: Groundwork, encoder: Encoder, names: Array, reading: Reading, targets: Targets
) -> SegmentObjective:
    """The objective of a network that knows only its labels' names and frequencies."""
    counts = spill.column_counts(targets.documents.accepted(), len(names))
    documents = len(targets.documents.complete)
    network = SegmentNetwork(encoder, *first_queries(names, counts, documents)).to(work.device)
    return SegmentObjective(network, reading, targets, counts, documents, work.settings)


def first_queries(names: Array, counts: Array, documents: int) -> tuple[torch.Tensor, torch.Tensor]:
    """Queries that point at the labels' names, and biases that follow their frequency."""
    # With few documents, assume that each has about three of the labels.
    priors = (counts + 0.3) / (documents + 0.1 * len(counts))
    biases = torch.tensor(PRIOR_WEIGHT * np.log(priors) + FIRST_BIAS, dtype=torch.float32)
    return FIRST_LENGTH * torch.from_numpy(names), biases


def _check(
    lexicon: Lexicon, objective: SegmentObjective, fit: Sequence[Example]
) -> Callable[[], Array] | None:
    """A quick RP@5 of each held-out document, by its best segments alone."""
    if not (sample := checked_sample(fit, lexicon)):
        return None
    reading, verdicts = sample
    network, starts = objective.network, reading.segment_starts
    network.encoder.expect(reading.bags, ignore)

    def likeliest(search: LabelSearch, first: int, end: int) -> Array:
        own, segments = starts[first : end + 1] - starts[first], np.arange(*starts[[first, end]])
        vectors = network.encoder(spill.between(reading.bags, starts[first], starts[end]))
        vectors = network.context(vectors, own, reading.in_title[segments])
        return search.find(vectors, own, reading.mentions.take(segments), 5)

    @torch.no_grad()
    def check() -> Array:
        search = LabelSearch(network, objective.searched)
        runs = spill.ranges(starts, network.encoder.width)
        return verdicts.precisions(np.concatenate([likeliest(search, *run) for run in runs]))

    return check
