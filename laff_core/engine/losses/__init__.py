"""Losses, by name. Listing them imports nothing heavy."""

from __future__ import annotations

from collections.abc import Callable
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from torch import Tensor

# From logits, whether each is right, and the number of its label: a loss for each.
# The last axis runs over one text's labels.
Loss = Callable[["Tensor", "Tensor", "Tensor"], "Tensor"]

# Each module has a `build` function with the last three arguments of the one below.
LOSSES = {
    "bce": "cross_entropy",
    "focal": "focal",
    "class-balanced": "class_balanced",
    "distribution-balanced": "distribution_balanced",
}


def build_loss(name: str, counts: Tensor, documents: int, gamma: float | None = None) -> Loss:
    """The loss for labels that have these counts among so many training documents."""
    module = import_module(f"{__name__}.{LOSSES[name]}")
    loss: Loss = module.build(counts.float(), documents, gamma)
    return loss
