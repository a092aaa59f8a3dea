"""One batch's loss for the segment network: true labels against the hardest wrong ones."""

from contextlib import nullcontext

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from laff_core.models.arrays import Array, Rows, combine, gather, starts_of
from laff_core.models.devices import quick_type
from laff_core.models.names import at_places, mention_places
from laff_core.models.network import SegmentNetwork
from laff_core.models.reading import Reading
from laff_core.models.search import LabelSearch
from laff_core.training.targets import RIGHT, UNKNOWN, Targets

SHORTLIST = 64
PIECE_DROPOUT = 0.15
MAX_SEGMENTS = 128  # Longer documents give a fresh sample of their segments each time.
STEPS_A_SNAPSHOT = 8
FEWEST_NEGATIVES, DOUBT = 20, 0.2


class Objective:
    """The loss on a set of documents. It remembers each one's likeliest labels."""

    def __init__(
        self,
        network: SegmentNetwork,
        reading: Reading,
        targets: Targets,
        searched: Array,
        random: np.random.Generator,
    ) -> None:
        self.network, self.reading, self.targets = network, reading, targets
        self.searched, self.random = searched, random
        self.device = network.queries.weight.device
        self.label_count = len(network.queries.weight)
        self.named = targets.named(reading.segment_starts, self.label_count)
        self.lengths = np.minimum(np.diff(reading.segment_starts), MAX_SEGMENTS)
        self.likeliest = np.zeros((len(self.lengths), min(SHORTLIST, self.label_count)), np.int64)
        self._unopposed = targets.documents.wrong_counts(self.label_count) < FEWEST_NEGATIVES
        self._search = LabelSearch(network, searched)
        self._steps = 0

    def loss(self, documents: Array) -> Tensor:
        """The summed loss of the listed documents."""
        starts, segments = self._segments(documents)
        mentions = self.reading.mentions.take(segments)
        vectors = self.network.encoder(self._dropped(self.reading.bags.take(segments)))
        quick = quick_type(self.device) == torch.bfloat16
        with torch.autocast(self.device.type, torch.bfloat16) if quick else nullcontext():
            vectors = self.network.context(vectors, starts, self.reading.in_title[segments])
        self._steps += 1
        if self._steps % STEPS_A_SNAPSHOT == 0:
            self._search = LabelSearch(self.network, self.searched)
        self.likeliest[documents] = self._search.find(vectors, starts, mentions, SHORTLIST)
        shortlist = self.shortlist(documents)

        places = starts[:-1, None] + np.arange(np.diff(starts).max())
        padded = np.minimum(places, starts[1:, None] - 1)  # [documents, longest]
        grades = at_places(mentions.grades, mention_places(mentions, starts, shortlist))
        logits = self.network.logits(
            vectors.index_select(0, self._tensor(padded.ravel())).unflatten(0, padded.shape),
            self._tensor(shortlist),
            self._tensor(grades[padded]),
        )
        pooled = self.network.pool(logits, self._tensor(places == padded))
        # A label that is known to be wrong almost nowhere, such as a new one, would be learned as
        # right everywhere. So documents that do not mention it count faintly against it.
        doubted = self._unopposed[shortlist] & (grades[padded] < 0).all(1)
        states = self.targets.documents.states(documents, shortlist)
        loss = self._entropy(pooled, states, DOUBT * doubted)

        rows = np.where(places == padded, self.targets.corrected[segments[padded]], -1)
        document, place = np.nonzero(rows >= 0)
        if len(document):
            states = self.targets.segments.states(rows[document, place], shortlist[document])
            corrected = logits[self._tensor(document), self._tensor(place)]
            loss = loss + self._entropy(corrected, states)
        return loss

    def shortlist(self, documents: Array) -> Array:
        """[documents, n]: every label that a verdict names, and then the likeliest others."""
        named = self.named.take(documents)
        width = max(SHORTLIST, np.diff(named.starts).max() + SHORTLIST // 4)
        return combine(named, self.likeliest[documents], min(width, self.label_count))

    def _segments(self, documents: Array) -> tuple[Array, Array]:
        starts, segments = gather(self.reading.segment_starts, documents)
        if np.diff(starts).max() <= MAX_SEGMENTS:
            return starts, segments
        kept = []
        for own in np.split(segments, starts[1:-1]):
            needed = (self.targets.corrected[own] >= 0) | (own == own[0])
            order = np.argsort(self.random.random(len(own)) - needed)
            kept.append(np.sort(own[order[:MAX_SEGMENTS]]))
        return starts_of([len(own) for own in kept]), np.concatenate(kept)

    def _dropped(self, bags: Rows) -> Rows:
        kept = self.random.random(len(bags.columns), np.float32) >= PIECE_DROPOUT
        return Rows(starts_of(kept)[bags.starts], bags.columns[kept], bags.values[kept])

    def _entropy(self, logits: Tensor, states: Array, doubts: Array | float = 0.0) -> Tensor:
        weights = self._tensor(np.where(states == UNKNOWN, doubts, 1).astype(np.float32))
        right = self._tensor(states == RIGHT).float()
        return functional.binary_cross_entropy_with_logits(logits, right, weights, reduction="sum")

    def _tensor(self, array: Array) -> Tensor:
        return torch.from_numpy(array).to(self.device)
