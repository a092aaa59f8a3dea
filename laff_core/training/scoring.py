"""Trains a scorer: the segment network, and then the parts beside it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch

from laff_core.corpus.examples import Example
from laff_core.models.arrays import Array, Rows
from laff_core.models.devices import pick_device
from laff_core.models.encoder import StaticEncoder, piece_weights
from laff_core.models.lexicon import Lexicon
from laff_core.models.network import SegmentNetwork
from laff_core.models.reading import Reading
from laff_core.models.scorer import Scorer, searched_labels
from laff_core.models.search import LabelSearch
from laff_core.progress import Listener, Progress, portion
from laff_core.training.loop import Schedule, fit_network
from laff_core.training.memorising import memorise
from laff_core.training.objective import Objective
from laff_core.training.settings import Settings
from laff_core.training.targets import RIGHT, Targets

READ_AT_ONCE = 500
CHECKED_DOCUMENTS = 500
FIRST_LENGTH, FIRST_BIAS, PRIOR_WEIGHT = 0.5, -4.0, 0.6


def read_all(lexicon: Lexicon, examples: Sequence[Example], listener: Listener) -> Reading:
    """Read in batches, since raw tokens take far more memory than what is kept of them."""
    parts = []
    for first in range(0, max(len(examples), 1), READ_AT_ONCE):
        listener(Progress("Reading documents", first / max(len(examples), 1)))
        parts.append(lexicon.read(examples[first : first + READ_AT_ONCE])[1])
    return Reading.stack(parts)


@dataclass
class ScorerTrainer:
    """What every scorer of one run starts from."""

    lexicon: Lexicon
    vectors: Array  # by piece
    settings: Settings

    def train(
        self, examples: Sequence[Example], fit: Sequence[Example], listener: Listener
    ) -> Scorer:
        """`fit` only decides when to stop."""
        lexicon, width = self.lexicon, len(self.lexicon.labels)
        reading = read_all(lexicon, examples, portion(listener, 0, 0.2))
        targets = Targets.of(examples, lexicon.numbers)
        counts = np.bincount(targets.documents.accepted().columns, minlength=width)
        searched = searched_labels(counts)

        torch.manual_seed(self.settings.seed)
        network = self._untrained(reading, counts, len(examples)).to(self._device)
        random = np.random.default_rng(self.settings.seed)
        objective = Objective(network, reading, targets, searched, random)
        if examples:
            schedule = Schedule.suiting(len(examples), self.settings.epochs)
            check = self._check(network, searched, fit)
            everything = np.arange(len(examples))
            fit_network(objective, everything, schedule, check, portion(listener, 0.2, 0.85))

        ids = [example.id for example in examples]
        memory = memorise(
            ids, reading, targets.documents, objective.likeliest, width, portion(listener, 0.85, 1)
        )
        return Scorer(lexicon.labels, lexicon.name_bags, network, memory)

    @cached_property
    def _device(self) -> torch.device:
        return pick_device(self.settings.device)

    def _untrained(self, reading: Reading, counts: Array, documents: int) -> SegmentNetwork:
        weights = piece_weights(reading.bags, self.lexicon.reader.tokenizer)
        encoder = StaticEncoder(torch.tensor(self.vectors), torch.from_numpy(weights))
        return SegmentNetwork(
            encoder, *first_queries(encoder, self.lexicon.name_bags, counts, documents)
        )

    def _check(
        self, network: SegmentNetwork, searched: Array, fit: Sequence[Example]
    ) -> Callable[[], Array] | None:
        """A quick RP@5 of each held-out document, by its best segments alone."""
        fit = [example for example in fit if example.labels.accepted]
        fit = fit[:: len(fit) // CHECKED_DOCUMENTS + 1]
        if not fit:
            return None
        reading = self.lexicon.read(fit)[1]
        verdicts = Targets.of(fit, self.lexicon.numbers).documents
        starts = reading.segment_starts

        @torch.no_grad()
        def check() -> Array:
            vectors = network.context(network.encoder(reading.bags), starts, reading.in_title)
            top = LabelSearch(network, searched).find(vectors, starts, reading.mentions, 5)
            hits = (verdicts.states(np.arange(len(fit)), top) == RIGHT).sum(1)
            return np.asarray(hits / np.clip(np.diff(verdicts.accepted().starts), 1, 5))

        return check


@torch.no_grad()
def first_queries(
    encoder: StaticEncoder, names: Rows, counts: Array, documents: int
) -> tuple[torch.Tensor, torch.Tensor]:
    """Queries that point at the labels' names, and biases that follow their frequency."""
    # With few documents, assume that each has about three of the labels.
    priors = (counts + 0.3) / (documents + 0.1 * len(counts))
    biases = torch.tensor(PRIOR_WEIGHT * np.log(priors) + FIRST_BIAS, dtype=torch.float32)
    return FIRST_LENGTH * encoder(names), biases
