"""Candidate search: each document's likeliest labels, by their best segment's logit.

Vectors are rounded to small whole numbers first. Their products are then exact in any order of
summing, so a document's result cannot depend on its batch, and bfloat16 hardware can do the work.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from laff_core.engine.arrays import Array, Csr, best_of_many, kernel, row_ids
from laff_core.engine.devices import quick_type
from laff_core.engine.mentions import Mentions
from laff_core.engine.passages import Passages, Rounded, best_logits
from laff_core.engine.segment_network import SCALE, SegmentNetwork

# Products are made a block at a time, small enough to stay in the processor's cache.
BLOCK_LABELS, BLOCK_SEGMENTS = 1024, 256
GPU_FACTOR = 16
FEW_LABELS, FEW_UNSEEN = 10_000, 0.1
# With fewer labels to search, going by passages saves nothing.
FEWEST_FOR_PASSAGES = 4_000


class SearchRule(NamedTuple):
    """How a model picks candidates. It is stored, since the model's ranker is fitted to them."""

    # Whether a name's mentions add up, as they do in the document's logit. In a long document,
    # a tenth of the true labels have no one strong segment.
    repeats: bool = True
    # The share of true labels that must be unseen for all of a large vocabulary to be searched.
    least_unseen: float = 1 / 3
    # Whether a processor searches many labels by passages, and may then miss a weak candidate.
    passages: bool = True

    def searched(self, counts: Array) -> Array:
        """The labels worth comparing with every segment.

        Labels seen once estimate how often unseen ones will be right (Good-Turing). When that is
        rare, unseen labels are left to their names, which saves most of the work on a thesaurus.
        """
        least = self.least_unseen if len(counts) > FEW_LABELS else FEW_UNSEEN
        settled = (counts == 1).sum() < least * counts.sum()
        return np.flatnonzero(counts) if settled else np.arange(len(counts))


USUAL_RULE = SearchRule()
# Without other signals' boosts, passages rule out too few labels to pay.
TRAINING_RULE = SearchRule(passages=False)
# That of a model which stores none.
FIRST_RULE = SearchRule(repeats=False, least_unseen=FEW_UNSEEN, passages=False)


class Priors(NamedTuple):
    """What labels score apart from their products. The first `searched` of them have products."""

    biases: Array
    searched: int
    named: Csr  # by document: each mention's gain
    repeats: bool
    boosts: Csr


class CandidateSearch:
    """A snapshot of a network's queries. `counts` has each label's training documents."""

    @torch.no_grad()
    def __init__(
        self, network: SegmentNetwork, counts: Array, rule: SearchRule = TRAINING_RULE
    ) -> None:
        device, searched = network.queries.weight.device, rule.searched(counts)
        queries = network.queries.weight.index_select(0, torch.from_numpy(searched).to(device))
        self._queries, scales = _quantised(queries)
        self._blocks = self._queries.split(
            BLOCK_LABELS if device.type == "cpu" else GPU_FACTOR * BLOCK_LABELS
        )
        self._scales = SCALE * scales.cpu().numpy()
        many = rule.passages and device.type == "cpu" and len(searched) >= FEWEST_FOR_PASSAGES
        self._bytes = self._queries[: len(searched) * many].to("cpu", torch.int8).numpy()
        self._lengths = SCALE * queries[: len(self._bytes)].norm(dim=1).cpu().numpy()
        self._searched, self._repeats = searched, rule.repeats
        # The searched labels come first, so that their logits are added in one run.
        self._labels = np.append(searched, np.delete(np.arange(len(counts)), searched))
        self._places = np.empty(len(counts), np.int32)
        self._places[self._labels] = np.arange(len(counts))
        self._biases = network.biases.weight.cpu().numpy()[:, 0]
        self._trust = network.trust.weight.cpu().numpy()[:, 0]
        self._gains = network.mention_gains.detach().cpu().numpy()

    def state(self) -> dict[str, Tensor]:
        """The snapshot itself, not a copy."""
        arrays = {"scales": self._scales, "biases": self._biases}
        arrays |= {"trust": self._trust, "gains": self._gains}
        return {"queries": self._queries} | {k: torch.from_numpy(v) for k, v in arrays.items()}

    @torch.no_grad()
    def find(
        self,
        vectors: Tensor,
        segment_starts: Array,
        mentions: Mentions,
        count: int,
        boosts: Csr | None = None,
    ) -> Array:
        """[documents, count] labels, likeliest first. `boosts` adds to each document's logits."""
        worth = self._gains[mentions.grades] * (1 + self._trust[mentions.labels])
        boosts = Csr.marking([()] * (len(segment_starts) - 1)) if boosts is None else boosts
        priors = Priors(
            self._biases[self._labels],
            len(self._searched),
            Csr(mentions.indptr[segment_starts], self._places[mentions.labels], worth),
            self._repeats,
            boosts._replace(columns=self._places[boosts.columns]),
        )
        if len(self._bytes):
            chosen = self._by_passages(vectors, segment_starts, priors, count)
        else:
            tops = self._best_products(vectors, segment_starts)
            chosen = _choose(tops, self._scales, priors, count)
        return np.asarray(self._labels[chosen])

    def _by_passages(self, vectors: Tensor, starts: Array, priors: Priors, count: int) -> Array:
        passages = Passages.of(vectors.numpy(), starts)
        means = torch.from_numpy(passages.means)
        products = self._best_products(means, np.arange(len(means) + 1))
        segments = Rounded(*(part.float().numpy() for part in _quantised(vectors)))
        queries = Rounded(self._bytes, self._scales)
        return _choose_by(passages, products, segments, queries, self._lengths, priors, count)

    def _best_products(self, vectors: Tensor, segment_starts: Array) -> Array:
        """[documents, searched]: each one's highest product with a rounded query."""
        rounded, scales = _quantised(vectors)
        document = row_ids(segment_starts)
        tops = np.full((len(segment_starts) - 1, len(self._searched)), -np.inf, np.float32)
        first = 0
        for block in self._blocks:
            if vectors.device.type == "cpu":
                for low in range(0, len(document), BLOCK_SEGMENTS):
                    part = slice(low, low + BLOCK_SEGMENTS)
                    products = (rounded[part] @ block.T).float().numpy()
                    _running_max(tops, first, products, scales[part].numpy(), document[part])
            else:
                top = torch.full((len(tops), len(block)), -torch.inf, device=vectors.device)
                rows = torch.from_numpy(document).to(vectors.device)[:, None]
                for low in range(0, len(document), GPU_FACTOR * BLOCK_SEGMENTS):
                    part = slice(low, low + GPU_FACTOR * BLOCK_SEGMENTS)
                    found = (rounded[part] @ block.T).float() * scales[part, None]
                    top.scatter_reduce_(0, rows[part].expand_as(found), found, "amax")
                tops[:, first : first + len(block)] = top.cpu().numpy()
            first += len(block)
        return tops


def _quantised(vectors: Tensor) -> tuple[Tensor, Tensor]:
    scales = vectors.abs().amax(1).clamp(min=1e-9) / 127
    return (vectors / scales[:, None]).round().to(quick_type(vectors.device)), scales


@kernel
def _running_max(tops: Array, first: int, products: Array, scales: Array, document: Array) -> None:
    for segment in range(len(products)):
        top, row = tops[document[segment], first : first + products.shape[1]], products[segment]
        scale = scales[segment]
        for label in range(len(row)):
            value = row[label] * scale
            top[label] = value if value > top[label] else top[label]


@kernel
def _choose(tops: Array, scales: Array, priors: Priors, count: int) -> Array:
    chosen = np.empty((len(tops), min(count, len(priors.biases))), np.int64)
    scores, gains = np.empty_like(priors.biases), np.zeros_like(priors.biases)
    for document in range(len(tops)):
        _fill(scores, priors, document, gains)
        for label in range(len(scales)):
            scores[label] += tops[document, label] * scales[label]
        for slot, label in enumerate(best_of_many(scores, count)):
            chosen[document, slot] = label
    return chosen


@kernel
def _choose_by(
    passages: Passages,
    products: Array,
    segments: Rounded,
    queries: Rounded,
    lengths: Array,
    priors: Priors,
    count: int,
) -> Array:
    chosen = np.empty((len(passages.indptr) - 1, min(count, len(priors.biases))), np.int64)
    scores, gains = np.empty_like(priors.biases), np.zeros_like(priors.biases)
    for document in range(len(chosen)):
        _fill(scores, priors, document, gains)
        top = best_logits(passages, document, products, segments, queries, lengths, scores)
        for label in range(len(top)):
            scores[label] += top[label]
        for slot, label in enumerate(best_of_many(scores, count)):
            chosen[document, slot] = label
    return chosen


@kernel
def _fill(scores: Array, priors: Priors, document: int, gains: Array) -> None:
    """Set the scores to a document's priors. `gains` is room to work in, all zeros."""
    biases, searched, named, repeats, boosts = priors
    for label in range(len(scores)):
        scores[label] = biases[label] - np.float32(100 if label >= searched else 0)
    for at in range(named.indptr[document], named.indptr[document + 1]):
        label, gain = named.columns[at], named.values[at]
        if repeats and gains[label] > 0:
            gain = np.logaddexp(gain, gains[label])
        gains[label] = max(gains[label], gain)
    for label in named.columns[named.indptr[document] : named.indptr[document + 1]]:
        if label >= searched and gains[label] > 0:
            # A text is always fairly like a name that it contains.
            scores[label] = biases[label] + SCALE * 0.3
        scores[label] += gains[label]
        gains[label] = 0
    for at in range(boosts.indptr[document], boosts.indptr[document + 1]):
        scores[boosts.columns[at]] += boosts.values[at]
