"""The static encoder: a segment is the weighted sum of its pieces' trainable vectors."""

from itertools import islice
from typing import Any

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn import functional

from laff_core.engine import spill
from laff_core.engine.arrays import Array, Csr, indptr_of, kernel
from laff_core.engine.encoders.base import Encoded, Encoder
from laff_core.engine.quantisation import dequantise, quantise
from laff_core.engine.sparse_embedding import SparseEmbedding
from laff_core.engine.tokens import Tokens

SMOOTHING = 1e-3
GUESSED_PIECES = 20_000
# Beyond this a sample says as much, and single precision would stop counting the commonest.
MOST_COUNTED = 250_000_000
WHITENING_PIECES, SHRINKAGE = 30_000, 0.02
PIECE_DROPOUT = 0.15
DAMPING = 1.0


def bags_of(tokens: Tokens, size: int) -> Csr:
    """Each segment's distinct pieces. Repeats count by their square root, which tames tables."""
    return Csr(*_bags(tokens.piece_starts, tokens.pieces, size))


def piece_frequencies(bags: Csr, tokenizer: Tokenizer) -> Array:
    """Each piece's share of the text.

    A small corpus says little about what is common, so its counts are added to a guess by Zipf's
    law: tokenizers number their pieces roughly from the commonest down.
    """
    counts = np.full(tokenizer.get_vocab_size(), GUESSED_PIECES * SMOOTHING, np.float32)
    vocabulary = tokenizer.get_vocab().items()
    words = sorted(at for piece, at in vocabulary if len(piece) > 1 and piece[0] not in "[<")
    counts[words] = 0.1 * GUESSED_PIECES / np.arange(1, len(words) + 1)
    total = np.float64(GUESSED_PIECES)
    for block in islice(spill.blocks(bags), 0, None, len(bags.columns) // MOST_COUNTED + 1):
        uses = np.square(block.values)
        np.add.at(counts, block.columns, uses)
        total += uses.sum(dtype=np.float64)
    return np.asarray(counts / total, np.float32)


def piece_weights(frequencies: Array) -> Array:
    """Weights that quieten common pieces (Arora et al., 2017)."""
    return SMOOTHING / (SMOOTHING + frequencies)


def whitened(vectors: Array, shares: Array) -> Array:
    """Pretrained vectors, centred and decorrelated for text that has these shares of the pieces.

    Fragments of words all point much the same way. Left so, they swamp a text's sum, and every
    text is most like the names that have the most fragments (Yokoi et al., 2024).
    """
    common = np.argsort(-shares, kind="stable")[:WHITENING_PIECES]
    sample, shares = vectors[common].astype(np.float64), shares[common] / shares[common].sum()
    mean = shares @ sample
    variances, axes = np.linalg.eigh((sample - mean).T @ ((sample - mean) * shares[:, None]))
    axes /= np.sqrt(variances + SHRINKAGE * variances.mean())
    result = (vectors - mean.astype(np.float32)) @ axes.astype(np.float32)
    # Lengths now tell how unusual a piece is, and are kept. Learning rates assume about one.
    result /= np.float32(shares @ np.linalg.norm(result[common], axis=1))
    return np.asarray(result)


class StaticEncoder(Encoder):
    """A weighted embedding bag over a text's pieces."""

    contextual = False
    weights: Tensor

    def __init__(self, vectors: Tensor, weights: Tensor) -> None:
        super().__init__()
        self.vectors, self.width = SparseEmbedding(vectors), vectors.shape[1]
        self.register_buffer("weights", weights)

    def forward(self, bags: Csr) -> Tensor:
        """[segments, width]"""
        table = self.vectors.weight
        if torch.is_grad_enabled():
            used = np.zeros(len(table), bool)
            used[bags.columns] = True
            pieces = torch.from_numpy(np.flatnonzero(used)).to(table.device)
            bags = bags._replace(columns=(np.cumsum(used, dtype=np.int32) - 1)[bags.columns])
            sums = _BagSum.apply(self.vectors(pieces) * self.weights[pieces, None], bags)
        else:
            sums = _sum(table, bags, self.weights)
        return functional.normalize(sums, dim=1)

    def explain(self, texts: Csr) -> Encoded:
        """A piece's vector is the same wherever it stands."""
        return Encoded(self.embed(texts), self.vectors.weight.numpy(), self.weights.numpy())

    def describe(self) -> dict[str, Any]:
        """Its arrays say the rest."""
        return {"kind": "static"}

    def perturb(self, texts: Csr, random: np.random.Generator) -> Csr:
        """Some pieces are dropped."""
        kept = random.random(len(texts.columns), np.float32) >= PIECE_DROPOUT
        return Csr(indptr_of(kept)[texts.indptr], texts.columns[kept], texts.values[kept])

    def step(self, rate: float) -> None:
        """Move the vectors of the pieces last read."""
        self.vectors.step(rate, DAMPING)

    def finish(self) -> None:
        """Round its vectors to what a model's folder stores in a byte each."""
        table = self.vectors.weight
        table.copy_(torch.from_numpy(dequantise(*quantise(table.cpu().numpy()))))


class _BagSum(torch.autograd.Function):
    """An embedding bag whose gradient is another one, several times quicker than torch's own."""

    @staticmethod
    def forward(context: Any, table: Tensor, bags: Csr) -> Tensor:
        context.transposed = Csr.of(bags.matrix(len(table)).T)
        return _sum(table.detach(), bags)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, None]:
        return _sum(gradients[0].contiguous(), context.transposed), None


def _sum(table: Tensor, bags: Csr, weights: Tensor | None = None) -> Tensor:
    starts, columns, values = (torch.from_numpy(part).to(table.device) for part in bags)
    columns = columns.long()
    if weights is not None:
        values = values * weights[columns]
    return functional.embedding_bag(
        columns, table, starts, mode="sum", per_sample_weights=values, include_last_offset=True
    )


@kernel
def _bags(piece_starts: Array, pieces: Array, size: int) -> tuple[Array, Array, Array]:
    starts = np.zeros_like(piece_starts)
    columns, counts = np.empty_like(pieces), np.zeros(len(pieces), np.float32)
    places = np.full(size, -1)
    filled = 0
    for segment in range(len(starts) - 1):
        for piece in pieces[piece_starts[segment] : piece_starts[segment + 1]]:
            if places[piece] < starts[segment]:
                places[piece], columns[filled] = filled, piece
                filled += 1
            counts[places[piece]] += 1
        starts[segment + 1] = filled
    return starts, columns[:filled].copy(), np.sqrt(counts[:filled])
