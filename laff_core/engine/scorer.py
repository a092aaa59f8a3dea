"""The default model's scorer: the segment network, and the parts that stand beside it."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch

from laff_core.corpus.records import Label
from laff_core.engine.arrays import Array, Rows, kernel, owners
from laff_core.engine.linear import linear_scores
from laff_core.engine.names import at_places, mention_places
from laff_core.engine.neighbours import find_nearest, nominations
from laff_core.engine.network import SCALE, SegmentNetwork
from laff_core.engine.reading import Reading
from laff_core.engine.scores import CANDIDATES, BaseScorer, Scores, Seen, Vectors, extend, pool
from laff_core.engine.search import LabelSearch


@dataclass
class Memory(Seen):
    """What the parts beside the network keep of the training documents."""

    index: Rows  # by term
    linear: Rows  # by label
    match_record: Array  # [labels, 4]: documents that name it and have it, then the same for titles


class Scorer(BaseScorer):
    """Scores each candidate in every way."""

    memory: Memory

    def __init__(
        self, labels: Sequence[Label], name_vectors: Array, network: SegmentNetwork, memory: Memory
    ) -> None:
        super().__init__(labels, network.encoder, memory.labels)
        self.network, self.memory = network.cpu().eval(), memory
        # Rounded as they are when saved, so that a loaded model gives the same scores.
        self.name_vectors = name_vectors.astype(np.float16).astype(np.float32)
        self.directions = network.queries.weight.numpy()
        self.one_at_a_time = network.encoder.contextual
        self._search = LabelSearch(network, searched_labels(self.graph.counts))
        # In double precision, the batch's effect on rounding is lost on the way back to single.
        self._context = copy.deepcopy(network.context).double()

    @torch.no_grad()
    def encode(self, reading: Reading) -> Vectors:
        """Every segment's vectors."""
        plain = self.encoder.explain(reading.bags)
        texts = torch.from_numpy(plain.texts).double()
        placed = self._context(texts, reading.segment_starts, reading.in_title)
        return Vectors(plain, placed.float().numpy())

    def score(
        self,
        reading: Reading,
        vectors: Vectors,
        *,
        count: int = CANDIDATES,
        urged: Rows | None = None,
        wanted: Rows | None = None,
        skipped: Array | None = None,
    ) -> Scores:
        """`skipped` gives each document a row of the memory that may not be its neighbour."""
        memory, network, starts = self.memory, self.network, reading.segment_starts
        terms = memory.terms.weigh(reading.terms)
        skipped = np.full(terms.height, -1) if skipped is None else skipped
        nearest = find_nearest(memory.index, len(memory.ids), terms, skipped)
        bonuses = Rows(*nominations(nearest, memory.labels, len(self.graph.counts)))
        if urged is not None:
            width = len(self.graph.counts)
            bonuses = Rows.of(bonuses.matrix(width) + urged.matrix(width))
        placed = torch.from_numpy(vectors.placed)
        candidates = self._search.find(placed, starts, reading.mentions, count, bonuses)
        ranked = candidates.shape[1]
        if wanted is not None:
            candidates = extend(candidates, wanted)

        places = mention_places(reading.mentions, starts, candidates)
        kinds = at_places(reading.mentions.kinds, places)
        logits = SCALE * _products(vectors.placed, self.directions, starts, candidates)
        labels = candidates[owners(starts)]
        gains = np.append(network.mention_gains.detach().numpy(), np.float32(0))
        gains = gains[at_places(reading.mentions.grades, places)]
        logits += network.biases.weight.numpy()[labels, 0] + network.offset.item()
        logits += gains * (1 + network.trust.weight.numpy()[labels, 0])
        pooled, attention = pool(logits, starts)
        pooled -= network.length_logit.sigmoid().item() * np.log(np.diff(starts))[:, None]
        return Scores(
            starts,
            reading.in_title,
            candidates,
            ranked,
            pooled,
            logits,
            attention,
            _products(vectors.plain.texts, self.name_vectors, starts, candidates),
            reading.mentions,
            places,
            kinds,
            linear_scores(memory.linear, terms, candidates, len(memory.terms.idf)),
            nearest,
        )


def searched_labels(counts: Array) -> Array:
    """The labels worth comparing with every segment.

    Labels seen once estimate how often unseen ones will be right (Good-Turing). When that is
    rare, unseen labels are left to their names, which saves most of the work on a large thesaurus.
    """
    settled = (counts == 1).sum() < 0.1 * counts.sum()
    return np.flatnonzero(counts) if settled else np.arange(len(counts))


@kernel
def _products(vectors: Array, table: Array, starts: Array, candidates: Array) -> Array:
    products = np.empty((len(vectors), candidates.shape[1]), np.float32)
    for document in range(len(candidates)):
        for slot, label in enumerate(candidates[document]):
            query = table[label]
            for segment in range(starts[document], starts[document + 1]):
                vector, total = vectors[segment], np.float32(0)
                for axis in range(len(query)):
                    total += vector[axis] * query[axis]
                products[segment, slot] = total
    return products
