"""Adaptive probabilistic label clusters (Ye, Chen, Wang and Davison, 2020)."""

from collections.abc import Sequence
from itertools import accumulate, pairwise

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from laff_core.engine.arrays import Csr
from laff_core.engine.devices import mixed_precision
from laff_core.engine.encoders.base import Encoder
from laff_core.engine.losses import Loss
from laff_core.research.networks.base import Outputs, PaperNetwork

DROPOUT = 0.1
STEADY = 1 / 16  # The share of hidden units that start as constants.


class LabelClusters(nn.Module):
    """APLC's output layer: a head of frequent labels, and tail clusters of rarer ones.

    Labels are numbered from the commonest. The head holds the first, and a gate for each tail.
    Tail i is narrower than the head by `divisor` to the power i.
    """

    def __init__(self, width: int, sizes: Sequence[int], divisor: float) -> None:
        super().__init__()
        self.bounds = list(pairwise(accumulate(sizes, initial=0)))
        self.head = nn.Linear(width, sizes[0] + len(sizes) - 1, bias=False)
        self.tails = nn.ModuleList()
        for number, size in enumerate(sizes[1:], 1):
            narrow = max(int(width // divisor**number), 1)
            layers = nn.Linear(width, narrow, bias=False), nn.Linear(narrow, size, bias=False)
            self.tails.append(nn.Sequential(*layers))

    def forward(self, hidden: Tensor) -> Tensor:
        """[texts, labels] logits. A tail label's probability is its gate's times its own."""
        head, size = self.head(hidden), self.bounds[0][1]
        tails = [
            _product(head[:, size + at, None], tail(hidden)) for at, tail in enumerate(self.tails)
        ]
        return torch.cat([head[:, :size], *tails], 1)

    def loss(self, hidden: Tensor, right: Tensor, known: Tensor, loss: Loss) -> Tensor:
        """Each text's mean term, from [texts, labels] masks. Gates are numbered after labels.

        A tail with a true label swaps its gate's term for one on each of its labels. The others
        are never computed, which is the method's saving.
        """
        size, labels = self.bounds[0][1], torch.arange(right.shape[1] + len(self.tails))
        labels = labels.to(hidden.device)
        with mixed_precision(hidden.device):
            head = self.head(hidden).float()
        totals = (loss(head[:, :size], right[:, :size], labels[:size]) * known[:, :size]).sum(1)
        terms = torch.full_like(totals, size)
        for at, (tail, (low, high)) in enumerate(zip(self.tails, self.bounds[1:], strict=True)):
            gate, held, told = head[:, size + at, None], right[:, low:high], known[:, low:high]
            # A gate is wrong only if all of its labels are, so a partial list opens the tail too.
            opened = held.any(1) | ~told.all(1)
            shut = loss(gate, torch.zeros_like(held[:, :1]), labels[right.shape[1] + at, None])
            rows = opened.nonzero()[:, 0]
            with mixed_precision(hidden.device):
                own = tail(hidden[rows]).float()
            losses = loss(_product(gate[rows], own), held[rows], labels[low:high]) * told[rows]
            totals = (totals + shut[:, 0] * ~opened).index_add(0, rows, losses.sum(1))
            terms += torch.where(opened, high - low, 1)
        return totals / terms


def _product(first: Tensor, second: Tensor) -> Tensor:
    """The logit of σ(first) × σ(second)."""
    return -torch.logaddexp(-first, functional.softplus(-first) - second)


class AplcNetwork(PaperNetwork):
    """The encoder, a hidden layer and the clusters."""

    name = "aplc"
    whole = True

    def __init__(self, encoder: Encoder, hidden: int, sizes: list[int], divisor: float) -> None:
        super().__init__()
        self.shape = {"hidden": hidden, "sizes": sizes, "divisor": divisor}
        self.encoder = encoder
        self.hidden = nn.Linear(encoder.width, hidden)
        self.clusters = LabelClusters(hidden, sizes, divisor)

    @torch.no_grad()
    def start_from(self, labels: Tensor, gates: Tensor) -> None:
        """Start at each label's and gate's share of the documents.

        The clusters have no biases. Left to learn those shares, they would saturate the whole
        hidden layer to do it, so a few of its units start as constants that carry them.
        """
        count = max(int(STEADY * self.hidden.out_features), 1)
        self.hidden.weight[:count], self.hidden.bias[:count] = 0, 4
        (_, size), *tails = self.clusters.bounds
        self.clusters.head.weight[:, :count] = (
            torch.cat([labels[:size], gates]).logit()[:, None] / count
        )
        for tail, (low, high), gate in zip(self.clusters.tails, tails, gates, strict=True):
            narrow, wide = (layer for layer in tail.children() if isinstance(layer, nn.Linear))
            kept = max(int(STEADY * narrow.out_features), 1)
            narrow.weight[:, :count], narrow.weight[:kept] = 0, 0
            narrow.weight[:kept, :count] = 1 / count
            wide.weight[:, :kept] = (labels[low:high] / gate).clamp(max=0.5).logit()[:, None] / kept

    def features(self, vectors: Tensor) -> Tensor:
        """[texts, hidden]"""
        scaled = functional.dropout(vectors * self.encoder.width**0.5, DROPOUT, self.training)
        return self.hidden.forward(scaled).tanh()

    def outputs(self, texts: Csr, vectors: Tensor) -> Outputs:
        """One document's logits.

        Each segment is taken as a document of its own.
        """
        document = self.encoder(self.encoder.join_segments(texts, np.array([0, texts.height])))
        logits = self.clusters(self.features(torch.cat([document, vectors])))
        return Outputs(logits[0], logits[1:], logits[1:], torch.zeros(0))
