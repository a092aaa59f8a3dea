"""What every encoder offers."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from laff_core.engine.arrays import Array, Csr
from laff_core.engine.devices import pick_device
from laff_core.errors import InputError
from laff_core.progress import Listener


class Encoded(NamedTuple):
    """Texts' vectors, and the pieces' vectors of which each is the weighted sum, up to scale."""

    texts: Array
    # A row for each piece that the tokenizer knows, or for each that was read, in its context.
    pieces: Array
    weights: Array


class Encoder(nn.Module, ABC):
    """Takes texts as rows of pieces, and gives vectors of unit length."""

    # Whether it reads pieces in order and in context, at a far higher cost than a bag of them.
    contextual: ClassVar[bool]
    width: int

    @abstractmethod
    def forward(self, texts: Csr) -> Tensor:
        """[texts, width]"""

    @abstractmethod
    def explain(self, texts: Csr) -> Encoded:
        """The vectors, and what each piece gave to them."""

    @abstractmethod
    def describe(self) -> dict[str, Any]:
        """Its `kind`, and what else makes this encoder again with the state dictionary."""

    @torch.no_grad()
    def embed(self, texts: Csr) -> Array:
        """The vectors, for uses that do not train."""
        return self.forward(texts).cpu().numpy()

    def join_segments(self, segments: Csr, segment_starts: Array) -> Csr:
        """Each document's segments as one text."""
        return segments._replace(indptr=segments.indptr[segment_starts])

    def perturb(self, texts: Csr, random: np.random.Generator) -> Csr:
        """The texts as one training step should see them."""
        return texts

    def precompute(self, texts: Csr, listener: Listener) -> None:
        """Get ready to be given these texts again and again."""

    def spill_to(self, scratch: Path | None) -> None:
        """Keep what `precompute` makes in this folder from now on, if it is large."""

    def finish(self) -> None:
        """Get ready to be stored, once a training has ended."""

    def clear_cache(self) -> None:
        """Drop whatever `precompute` made, once training is over."""

    def run_on(self, device: torch.device) -> None:
        """Do the costly part of reading on this device, if there is one."""

    @contextmanager
    def running_on(self, device: str) -> Iterator[None]:
        """`run_on` the named device for a while, and then on the CPU again."""
        # A model that a cluster trained may name a device that this machine lacks.
        with suppress(InputError):
            self.run_on(pick_device(device))
        try:
            yield
        finally:
            self.run_on(torch.device("cpu"))

    def shrink(self) -> bool:
        """Use about half as much memory for a pass from now on, or say that it cannot."""
        return False

    def step(self, rate: float) -> None:
        """Apply the gradients that an optimiser cannot see."""
