"""The segment network: one logit for each segment and label, pooled into a document's.

The document logit is the log-sum-exp of its segments' logits, so their softmax, the attention,
is exactly each segment's share of the score.
"""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from laff_core.engine.arrays import Array, row_ids
from laff_core.engine.encoders.base import Encoder
from laff_core.engine.sparse_embedding import SparseEmbedding

HIDDEN = 256
SCALE = 16.0  # Logits for a cosine of one.
# What a mention adds to a logit before any training, by kind, and how much more in a title.
MENTION_GAINS = (5.0, 4.0, 5.0, 1.5, 2.5, 1.0)
TITLE_FACTOR = 2.0
POSITIONS = 6


def positions(segment_starts: Array, in_title: Array) -> Array:
    """[segments, POSITIONS]: where each segment stands in its document."""
    document = row_ids(segment_starts)
    number = np.arange(len(document)) - segment_starts[document]
    count = np.diff(segment_starts)[document]
    share = (number + 0.5) / count
    columns = [in_title, number == 0, share, share**2, 1 / (1 + number), 1 / (count - number)]
    return np.stack(columns, axis=1).astype(np.float32)


class ContextLayer(nn.Module):
    """Shifts a segment's vector in the light of its document and its place there."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.own = nn.Linear(width, HIDDEN)
        self.document = nn.Linear(2 * width, HIDDEN, bias=False)
        self.place = nn.Linear(POSITIONS, HIDDEN, bias=False)
        self.shift = nn.Linear(HIDDEN, width)
        # Starting from no shift lets an untrained network compare text with label names.
        nn.init.zeros_(self.shift.weight)
        nn.init.zeros_(self.shift.bias)

    def forward(self, vectors: Tensor, segment_starts: Array, in_title: Array) -> Tensor:
        """[segments, width] in and out."""
        starts = torch.from_numpy(segment_starts).to(vectors.device)
        document = torch.from_numpy(row_ids(segment_starts)).to(vectors.device)
        place = torch.from_numpy(positions(segment_starts, in_title)).to(vectors)
        sums = vectors.new_zeros(len(starts) - 1, vectors.shape[1]).index_add(0, document, vectors)
        summary = torch.cat([functional.normalize(sums), vectors.index_select(0, starts[:-1])], 1)
        gain = vectors.shape[1] ** 0.5 / 2  # Unit vectors have tiny components.
        hidden = self.own(gain * vectors) + self.place(place)
        hidden = hidden + self.document(gain * summary).index_select(0, document)
        return vectors + self.shift(functional.relu(hidden)) / gain


class SegmentNetwork(nn.Module):
    """A segment's logit for a label is SCALE × vector · query + bias + a gain for a mention."""

    def __init__(self, encoder: Encoder, queries: Tensor, biases: Tensor) -> None:
        super().__init__()
        self.encoder = encoder
        self.context = ContextLayer(queries.shape[1])
        self.queries = SparseEmbedding(queries)
        self.biases = SparseEmbedding(biases[:, None])
        # How much more or less than usual a mention of each label is worth.
        self.trust = SparseEmbedding(torch.zeros(len(queries), 1))
        gains = torch.tensor(MENTION_GAINS)
        self.mention_gains = nn.Parameter(torch.cat([gains, TITLE_FACTOR * gains]))
        # Log-sum-exp grows with the number of segments, so a multiple of its log is taken off.
        self.length_logit = nn.Parameter(torch.tensor(0.0))
        self.offset = nn.Parameter(torch.tensor(0.0))

    def logits(self, vectors: Tensor, shortlist: Tensor, grades: Tensor) -> Tensor:
        """[documents, segments, shortlist] from vectors [documents, segments, width].

        `grades` has the result's shape, and holds each mention's grade, or -1.
        """
        labels, slots = shortlist.unique(return_inverse=True)

        def rows(table: SparseEmbedding) -> Tensor:
            return table(labels).index_select(0, slots.flatten()).unflatten(0, slots.shape)

        logits = (SCALE * vectors) @ rows(self.queries).mT + (rows(self.biases).mT + self.offset)
        where = (grades >= 0).nonzero(as_tuple=True)
        trust = rows(self.trust)[where[0], where[2], 0]
        gains = self.mention_gains[grades[where].long()] * (1 + trust)
        return logits.index_put(where, gains, accumulate=True)

    def pool(self, logits: Tensor, present: Tensor) -> Tensor:
        """[documents, shortlist] logits. `present` marks the segments that are not padding."""
        pooled = logits.masked_fill(~present[:, :, None], -1e4).logsumexp(1)
        length = present.sum(1, keepdim=True).log()
        return pooled - self.length_logit.sigmoid() * length
