"""Class-balanced focal loss (Cui et al., 2019), in the multi-label form of Huang et al. (2021)."""

from torch import Tensor

from laff_core.engine.losses import Loss
from laff_core.engine.losses.focal import focal

BETA, GAMMA = 0.9, 2.0


def build(counts: Tensor, documents: int, gamma: float | None) -> Loss:
    """A label weighs the inverse of its effective number of documents, (1 - β^n) / (1 - β)."""
    # Without the constant 1 - β, a common label weighs 1, as it does in the other losses.
    weights = 1 / (1 - BETA ** counts.clamp(min=1))

    def loss(logits: Tensor, right: Tensor, labels: Tensor) -> Tensor:
        return focal(logits, right, weights[labels], GAMMA if gamma is None else gamma)

    return loss
