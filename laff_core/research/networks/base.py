"""What the papers' networks have in common."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, NamedTuple

from torch import Tensor, nn

from laff_core.engine.arrays import Csr
from laff_core.engine.encoders.base import Encoder


class Outputs(NamedTuple):
    """One document's logits, for every label."""

    document: Tensor  # [labels]
    segments: Tensor  # [segments, labels]
    attention: Tensor  # [segments, labels], before the softmax over segments
    noise: Tensor  # [segments], or empty if the network does not judge NOISE


class PaperNetwork(nn.Module, ABC):
    """A network of one of the papers. `shape` holds its constructor's further arguments."""

    name: ClassVar[str]  # As models store it.
    encoder: Encoder
    shape: dict[str, Any]
    # Whether it was trained on whole documents, and not on segments.
    whole: bool

    @abstractmethod
    def outputs(self, texts: Csr, vectors: Tensor) -> Outputs:
        """One document's logits, from its segments and their vectors."""
