"""Everything that is learned from the training documents, and what it makes of a new one."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch

from laff_core.corpus.records import Label
from laff_core.models.arrays import Array, Rows, kernel, owners
from laff_core.models.label_graph import LabelGraph
from laff_core.models.linear import linear_scores
from laff_core.models.names import Mentions, at_places, mention_places
from laff_core.models.neighbours import Nearest, find_nearest, nominations
from laff_core.models.network import SCALE, SegmentNetwork
from laff_core.models.reading import Reading
from laff_core.models.search import LabelSearch
from laff_core.models.terms import TermWeights

CANDIDATES = 64


class Vectors(NamedTuple):
    """[segments, width]: each segment from its text alone, and in its context."""

    plain: Array
    placed: Array


class Scores(NamedTuple):
    """A batch's raw signals. A document's segments share its row of candidates."""

    segment_starts: Array  # [documents + 1]
    in_title: Array  # [segments]
    candidates: Array  # [documents, n]
    ranked: int  # The candidates after this many were asked for, and not found.
    document_logits: Array  # [documents, n]
    segment_logits: Array  # [segments, n]
    attention: Array  # [segments, n]
    likeness: Array  # [segments, n]: cosine with the label's name
    mentions: Mentions
    places: Array  # [segments, n]: the mention, or -1
    kinds: Array  # [segments, n]: its kind, or -1
    margins: Array  # [documents, n]
    nearest: Nearest


@dataclass
class Memory:
    """What the parts beside the network keep of the training documents."""

    ids: list[str]
    labels: Rows  # by document
    terms: TermWeights
    index: Rows  # by term
    linear: Rows  # by label
    match_record: Array  # [labels, 4]: documents that name it and have it, then the same for titles


class Scorer:
    """Picks each document's candidate labels and scores them in every way, on the CPU."""

    def __init__(
        self, labels: Sequence[Label], names: Rows, network: SegmentNetwork, memory: Memory
    ) -> None:
        self.network, self.memory = network.cpu().eval(), memory
        self.graph = LabelGraph.of(labels, memory.labels)
        self.inverse_propensities = self.graph.inverse_propensities()
        self._search = LabelSearch(network, searched_labels(self.graph.counts))
        # In double precision, the batch's effect on rounding is lost on the way back to single.
        self._context = copy.deepcopy(network.context).double()
        with torch.no_grad():
            self.name_vectors = network.encoder(names).numpy()

    @torch.no_grad()
    def encode(self, reading: Reading) -> Vectors:
        """Every segment's vectors."""
        plain = self.network.encoder(reading.bags)
        placed = self._context(plain.double(), reading.segment_starts, reading.in_title)
        return Vectors(plain.numpy(), placed.float().numpy())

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
        """Score each document's likeliest `count` labels, and then those in `wanted`.

        `urged` adds to labels' chances of being picked. `skipped` gives each document a row of
        the memory that may not be its neighbour.
        """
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
            candidates = _extend(candidates, wanted)

        places = mention_places(reading.mentions, starts, candidates)
        kinds = at_places(reading.mentions.kinds, places)
        logits = SCALE * _products(
            vectors.placed, network.queries.weight.numpy(), starts, candidates
        )
        labels = candidates[owners(starts)]
        gains = np.append(network.mention_gains.detach().numpy(), np.float32(0))
        gains = gains[at_places(reading.mentions.grades, places)]
        logits += network.biases.weight.numpy()[labels, 0] + network.offset.item()
        logits += gains * (1 + network.trust.weight.numpy()[labels, 0])
        pooled, attention = _pool(logits, starts)
        pooled -= network.length_logit.sigmoid().item() * np.log(np.diff(starts))[:, None]
        return Scores(
            starts,
            reading.in_title,
            candidates,
            ranked,
            pooled,
            logits,
            attention,
            _products(vectors.plain, self.name_vectors, starts, candidates),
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
def _extend(candidates: Array, wanted: Rows) -> Array:
    """Append the wanted labels that are missing. Spare room repeats the first candidate."""
    count = candidates.shape[1]
    extended = np.empty((len(candidates), count + np.diff(wanted.starts).max()), np.int64)
    widest = count
    for row in range(len(candidates)):
        extended[row] = candidates[row, 0]
        extended[row, :count] = candidates[row]
        size = count
        for label in wanted.columns[wanted.starts[row] : wanted.starts[row + 1]]:
            if not (candidates[row] == label).any():
                extended[row, size] = label
                size += 1
        widest = max(widest, size)
    return extended[:, :widest].copy()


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


def _pool(logits: Array, starts: Array) -> tuple[Array, Array]:
    """Each document's log-sum-exp over its segments, and their softmax."""
    document = owners(starts)
    top = np.maximum.reduceat(logits, starts[:-1])
    shares = np.exp(logits - top[document])
    totals = np.add.reduceat(shares, starts[:-1])
    return top + np.log(totals), shares / totals[document]
