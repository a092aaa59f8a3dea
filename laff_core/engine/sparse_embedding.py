"""A large table of trainable vectors, of which each step touches only a few rows."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn


class Gradient(NamedTuple):
    """Of some distinct rows."""

    rows: Tensor
    values: Tensor


class SparseEmbedding(nn.Module):
    """Hands out rows to train, and updates just those.

    A dense optimiser would spend most of a step on rows that the batch never used, and torch's
    sparse ones keep two more copies of the table and do not run on every device. This is Adagrad
    with one accumulator a row.
    """

    weight: Tensor
    squares: Tensor

    def __init__(self, weight: Tensor) -> None:
        super().__init__()
        self.register_buffer("weight", weight)
        self.register_buffer("squares", torch.zeros(len(weight)))
        self._lent: tuple[Tensor, Tensor] | None = None

    def forward(self, rows: Tensor) -> Tensor:
        """The listed rows, which must be distinct, ready to take a gradient."""
        vectors = self.weight.index_select(0, rows).requires_grad_()
        self._lent = rows, vectors
        return vectors

    def extend(self, rows: Tensor) -> None:
        """Add untrained rows at the end."""
        self.weight = torch.cat([self.weight, rows])
        self.squares = torch.cat([self.squares, self.squares.new_zeros(len(rows))])

    def take_gradient(self) -> Gradient | None:
        """The gradient of the rows last lent, which `step` will then not apply."""
        lent, self._lent = self._lent, None
        return None if lent is None or lent[1].grad is None else Gradient(lent[0], lent[1].grad)

    def set_gradient(self, rows: Tensor, parts: Sequence[Gradient]) -> Tensor:
        """Leave the parts' sum for `step`, and return it. `rows` are sorted, and cover theirs."""
        vectors = self.forward(rows)
        vectors.grad = total = torch.zeros_like(vectors)
        for part in parts:
            total.index_add_(0, torch.searchsorted(rows, part.rows), part.values)
        return total

    @torch.no_grad()
    def step(self, rate: float, damping: float, memory: float = 1.0) -> None:
        """Apply the gradient of the rows last lent. `damping` slows rows with faint gradients."""
        if self._lent is None or self._lent[1].grad is None:
            return
        rows, gradient = self._lent[0], self._lent[1].grad
        squares = memory * self.squares[rows] + torch.linalg.vector_norm(gradient, dim=1) ** 2
        self.squares[rows] = squares
        gradient *= (-rate / (squares.sqrt() + damping))[:, None]
        self.weight.index_copy_(0, rows, gradient.add_(self._lent[1]))
        self._lent = None
