"""Finds each document's likeliest labels among thousands, by their best segment's logit.

Vectors are rounded to small whole numbers first. Their products are then exact in any order of
summing, so a document's result cannot depend on its batch, and bfloat16 hardware can do the work.
"""

import numpy as np
import torch
from torch import Tensor

from laff_core.engine.arrays import Array, Rows, best, kernel, owners
from laff_core.engine.devices import quick_type
from laff_core.engine.names import Mentions
from laff_core.engine.network import SCALE, SegmentNetwork

# Products are made a block at a time, small enough to stay in the processor's cache.
BLOCK_LABELS, BLOCK_SEGMENTS = 1024, 256
GPU_FACTOR = 16


class LabelSearch:
    """A snapshot of a network's queries. Labels outside `searched` are found only by name."""

    @torch.no_grad()
    def __init__(self, network: SegmentNetwork, searched: Array) -> None:
        device = network.queries.weight.device
        queries = network.queries.weight.index_select(0, torch.from_numpy(searched).to(device))
        self._queries, scales = _rounded(queries)
        self._blocks = self._queries.split(
            BLOCK_LABELS if device.type == "cpu" else GPU_FACTOR * BLOCK_LABELS
        )
        self._scales = SCALE * scales.cpu().numpy()
        self._searched = searched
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
        bonuses: Rows | None = None,
    ) -> Array:
        """[documents, count] labels, likeliest first. `bonuses` adds to each document's logits."""
        rounded, scales = _rounded(vectors)
        document = owners(segment_starts)
        tops = np.full((len(segment_starts) - 1, len(self._searched)), -np.inf, np.float32)
        first = 0
        for block in self._blocks:
            if vectors.device.type == "cpu":
                for low in range(0, len(document), BLOCK_SEGMENTS):
                    part = slice(low, low + BLOCK_SEGMENTS)
                    products = (rounded[part] @ block.T).float().numpy()
                    _raise(tops, first, products, scales[part].numpy(), document[part])
            else:
                top = torch.full((len(tops), len(block)), -torch.inf, device=vectors.device)
                rows = torch.from_numpy(document).to(vectors.device)[:, None]
                for low in range(0, len(document), GPU_FACTOR * BLOCK_SEGMENTS):
                    part = slice(low, low + GPU_FACTOR * BLOCK_SEGMENTS)
                    found = (rounded[part] @ block.T).float() * scales[part, None]
                    top.scatter_reduce_(0, rows[part].expand_as(found), found, "amax")
                tops[:, first : first + len(block)] = top.cpu().numpy()
            first += len(block)
        tops *= self._scales
        worth = self._gains[mentions.grades] * (1 + self._trust[mentions.labels])
        named = Rows(mentions.starts[segment_starts], mentions.labels, worth)
        bonuses = Rows.marking([()] * len(tops)) if bonuses is None else bonuses
        return _choose(tops, self._searched, self._biases, named, bonuses, count)


def _rounded(vectors: Tensor) -> tuple[Tensor, Tensor]:
    scales = vectors.abs().amax(1).clamp(min=1e-9) / 127
    return (vectors / scales[:, None]).round().to(quick_type(vectors.device)), scales


@kernel
def _raise(tops: Array, first: int, products: Array, scales: Array, document: Array) -> None:
    for segment in range(len(products)):
        top, row = tops[document[segment], first : first + products.shape[1]], products[segment]
        scale = scales[segment]
        for label in range(len(row)):
            value = row[label] * scale
            top[label] = value if value > top[label] else top[label]


@kernel
def _choose(
    tops: Array, searched: Array, biases: Array, named: Rows, bonuses: Rows, count: int
) -> Array:
    chosen = np.empty((len(tops), min(count, len(biases))), np.int64)
    unsearched = np.ones(len(biases), np.bool_)
    unsearched[searched] = False
    gains = np.zeros_like(biases)
    for document in range(len(tops)):
        scores = biases - np.float32(100) * unsearched
        for at in range(len(searched)):
            scores[searched[at]] += tops[document, at]
        for at in range(named.starts[document], named.starts[document + 1]):
            gains[named.columns[at]] = max(gains[named.columns[at]], named.values[at])
        for label in named.columns[named.starts[document] : named.starts[document + 1]]:
            if unsearched[label] and gains[label] > 0:
                # A text is always fairly like a name that it contains.
                scores[label] = biases[label] + SCALE * 0.3
            scores[label] += gains[label]
            gains[label] = 0
        for at in range(bonuses.starts[document], bonuses.starts[document + 1]):
            scores[bonuses.columns[at]] += bonuses.values[at]
        chosen[document] = best(scores, count)
    return chosen
