"""What the papers' networks have in common."""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple

from torch import Tensor, nn

from laff_core.engine.arrays import Rows
from laff_core.engine.encoders.base import Encoder


class Outputs(NamedTuple):
    """One document's logits, for every label."""

    document: Tensor  # [labels]
    segments: Tensor  # [segments, labels]
    attention: Tensor  # [segments, labels], before the softmax over segments
    noise: Tensor  # [segments], or empty if the network does not judge NOISE


class PaperNetwork(nn.Module, ABC):
    """`shape` holds the constructor's arguments after the encoder, for saving."""

    encoder: Encoder
    shape: dict[str, Any]
    # Whether it was trained on whole documents, and not on segments.
    whole: bool

    @abstractmethod
    def outputs(self, texts: Rows, vectors: Tensor) -> Outputs:
        """From one document's segments and their vectors."""
