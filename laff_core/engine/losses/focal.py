"""Focal loss (Lin et al., 2017), with inverse propensities on right labels: equation 4.14."""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from laff_core.engine.losses import Loss
from laff_core.engine.propensity import inverse_propensities

GAMMA = 3.0


def build(counts: Tensor, documents: int, gamma: float | None) -> Loss:
    """Rare labels cost more to miss, and what is already right costs little."""
    worth = torch.tensor(inverse_propensities(counts.cpu().numpy(), documents)).to(counts)

    def loss(logits: Tensor, right: Tensor, labels: Tensor) -> Tensor:
        weights = torch.where(right, worth[labels], 1)
        return focal(logits, right, weights, GAMMA if gamma is None else gamma)

    return loss


def focal(logits: Tensor, right: Tensor, weights: Tensor, gamma: float) -> Tensor:
    """weights × error^gamma × cross-entropy, where error is the wrong answer's probability."""
    losses: Tensor = _Focal.apply(logits, right, weights, gamma)
    return losses


class _Focal(torch.autograd.Function):
    """Its slope is worked out in place, since it runs over every label of every segment."""

    @staticmethod
    def forward(
        context: Any, logits: Tensor, right: Tensor, weights: Tensor, gamma: float
    ) -> Tensor:
        signs = right.to(logits.dtype).mul_(-2).add_(1)
        # Further out, powers of the error are denormal numbers, which are very slow.
        against = (logits * signs).clamp_(min=-16)
        entropy, error = functional.softplus(against), against.sigmoid_()
        focus = error.pow(gamma).mul_(weights)
        slope = error.addcmul_(1 - error, entropy, value=gamma).mul_(focus).mul_(signs)
        context.save_for_backward(slope)
        return focus.mul_(entropy)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, None, None, None]:
        return gradients[0] * context.saved_tensors[0], None, None, None
