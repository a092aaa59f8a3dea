"""Distribution-balanced loss (Wu et al., 2020), in the focal form of Huang et al. (2021)."""

import torch
from torch import Tensor

from laff_core.engine.losses import Loss
from laff_core.engine.losses.focal import focal

LIFT, STEEPNESS, MIDDLE = 0.1, 10.0, 0.3  # α, β and μ, which smooth the weights
MARGIN, TOLERANCE = 0.05, 2.0  # κ and λ, which stop wrong labels from being pushed down for ever
GAMMA = 2.0


def build(counts: Tensor, documents: int, gamma: float | None) -> Loss:
    """A label weighs what it would, were texts sampled so that all labels came up alike."""
    rarity = 1 / counts.clamp(min=1)
    margins = MARGIN * (documents * rarity - 1).clamp(min=1e-3).log()

    def loss(logits: Tensor, right: Tensor, labels: Tensor) -> Tensor:
        own = rarity[labels]
        shares = own / (own * right).sum(-1, keepdim=True).clamp(min=1e-9)
        weights = LIFT + torch.sigmoid(STEEPNESS * (shares - MIDDLE))
        slopes = torch.where(right, 1, TOLERANCE)
        shifted = slopes * (logits - margins[labels])
        return focal(shifted, right, weights / slopes, GAMMA if gamma is None else gamma)

    return loss
