"""One batch's loss for the segment network: true labels against the hardest wrong ones."""

import numpy as np
import torch
from torch import Tensor

from laff_core.engine import spill
from laff_core.engine.arrays import Array, combine
from laff_core.engine.batch import Dataset
from laff_core.engine.candidate_search import CandidateSearch
from laff_core.engine.devices import mixed_precision
from laff_core.engine.losses import build_loss
from laff_core.engine.mentions import at_mentions, mention_ids
from laff_core.engine.segment_network import SegmentNetwork
from laff_core.engine.training.objective import Objective, ParameterGroup
from laff_core.engine.training.process_group import ProcessGroup
from laff_core.engine.training.setup import TrainingSetup
from laff_core.engine.training.targets import RIGHT, UNKNOWN, Targets

SHORTLIST = 64
STEPS_A_SNAPSHOT = 8
FEWEST_NEGATIVES, DOUBT = 20, 0.2
CONTEXT_RATE, SCALAR_RATE = 2e-3, 0.02
QUERY_RATE, QUERY_DAMPING = 0.8, 10.0
BIAS_RATE, TRUST_RATE = 0.3, 0.3


class SegmentObjective(Objective):
    """The segment network's loss, with hard negatives mined as it trains.

    `top_labels` has each document's likeliest labels. `counts` are among `documents` in all.
    """

    network: SegmentNetwork

    def __init__(
        self,
        network: SegmentNetwork,
        dataset: Dataset,
        targets: Targets,
        counts: Array,
        documents: int,
        setup: TrainingSetup,
    ) -> None:
        super().__init__(network, network.encoder, dataset, targets, setup)
        settings = setup.settings
        self.counts = counts
        self._loss = build_loss(settings.loss, self.tensor(counts), documents, settings.gamma)
        self._corrected = targets.marked
        self.label_count = len(network.queries.weight)
        self.named = targets.named(dataset.segment_starts, self.label_count)
        shape = len(self.lengths), min(SHORTLIST, self.label_count)
        self.top_labels = spill.zeros(shape, np.int32, setup.context.scratch)
        self._unopposed = targets.documents.wrong_counts(self.label_count) < FEWEST_NEGATIVES
        self._search = CandidateSearch(network, self.counts)
        self._steps = np.zeros((), np.int64)

    def loss(self, documents: Array) -> Tensor:
        """The summed loss of the listed documents."""
        starts, segments = self.segments_of(documents, self._corrected)
        mentions = self.dataset.mentions.take(segments)
        vectors = self.encoder(self.encoder.perturb(self.dataset.bags.take(segments), self.random))
        with mixed_precision(self.device):
            vectors = self.network.context(vectors, starts, self.dataset.in_title[segments])
        self._steps += 1
        if self._steps % STEPS_A_SNAPSHOT == 0:
            self._search = CandidateSearch(self.network, self.counts)
        self.top_labels[documents] = self._search.find(vectors, starts, mentions, SHORTLIST)
        shortlist = self.shortlist(documents)

        places = starts[:-1, None] + np.arange(np.diff(starts).max())
        padded = np.minimum(places, starts[1:, None] - 1)  # [documents, longest]
        real = places == padded
        grades = at_mentions(mentions.grades, mention_ids(mentions, starts, shortlist))
        logits = self.network.logits(
            vectors.index_select(0, self.tensor(padded.ravel())).unflatten(0, padded.shape),
            self.tensor(shortlist),
            self.tensor(grades[padded]),
        )
        pooled = self.network.pool(logits, self.tensor(real))
        # A label that is known to be wrong almost nowhere, such as a new one, would be learned as
        # right everywhere. So documents that do not mention it count faintly against it.
        doubted = self._unopposed[shortlist] & (grades[padded] < 0).all(1)
        states = self.targets.documents.states(documents, shortlist)
        loss = self._total(pooled, states, shortlist, DOUBT * doubted)

        rows = np.where(real, self.targets.corrected[segments[padded]], -1)
        document, place = np.nonzero(rows >= 0)
        if len(document):
            states = self.targets.segments.states(rows[document, place], shortlist[document])
            corrected = logits[self.tensor(document), self.tensor(place)]
            loss = loss + self._total(corrected, states, shortlist[document])
        return loss

    def shortlist(self, documents: Array) -> Array:
        """[documents, n]: every label that a verdict names, and then the likeliest others."""
        named = self.named.take(documents)
        width = max(SHORTLIST, np.diff(named.indptr).max() + SHORTLIST // 4)
        top_labels = self.top_labels[documents].astype(np.int64)
        return combine(named, top_labels, min(width, self.label_count))

    def groups(self) -> list[ParameterGroup]:
        """The context network, and the few numbers that all labels share."""
        network = self.network
        scalars = [network.mention_gains, network.length_logit, network.offset]
        return [
            {"params": network.context.parameters(), "lr": CONTEXT_RATE},
            {"params": scalars, "lr": SCALAR_RATE, "weight_decay": 0},
        ]

    def step(self, rate: float) -> None:
        """Each label's query, bias and trust too."""
        super().step(rate)
        self.network.queries.step(rate * QUERY_RATE, damping=QUERY_DAMPING)
        self.network.biases.step(rate * BIAS_RATE, damping=1)
        self.network.trust.step(rate * TRUST_RATE, damping=3)

    def state(self) -> dict[str, Tensor]:
        """The likeliest labels too, and the snapshot by which they are found."""
        own = {
            "likeliest": torch.from_numpy(self.top_labels),
            "steps": torch.from_numpy(self._steps),
        }
        return super().state() | own | {f"search.{k}": v for k, v in self._search.state().items()}

    def sync(self, group: ProcessGroup, mine: Array) -> None:
        """A document's likeliest labels are those last found for it."""
        self.top_labels[~mine] = 0
        group.all_reduce([torch.from_numpy(self.top_labels)])

    def _total(
        self, logits: Tensor, states: Array, labels: Array, doubts: Array | float = 0.0
    ) -> Tensor:
        weights = self.tensor(np.where(states == UNKNOWN, doubts, 1).astype(np.float32))
        return torch.sum(
            self._loss(logits, self.tensor(states == RIGHT), self.tensor(labels)) * weights
        )
