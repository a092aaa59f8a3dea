"""Binary cross-entropy: equation 4.13 of the thesis."""

from torch import Tensor
from torch.nn import functional

from laff_core.engine.losses import Loss


def build(counts: Tensor, documents: int, gamma: float | None) -> Loss:
    """It treats all labels alike."""

    def loss(logits: Tensor, right: Tensor, labels: Tensor) -> Tensor:
        return functional.binary_cross_entropy_with_logits(logits, right.float(), reduction="none")

    return loss
