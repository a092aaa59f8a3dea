"""What the training loop needs of a network: a loss for any documents, and what to adjust."""

import zlib
from abc import ABC, abstractmethod
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from laff_core.engine.arrays import Array, gather, starts_of
from laff_core.engine.encoders.base import Encoder
from laff_core.engine.reading import Reading
from laff_core.engine.training.settings import Settings
from laff_core.engine.training.targets import Targets
from laff_core.engine.training.team import Team

MAX_SEGMENTS = 128  # Longer documents give a fresh sample of their segments each time.
TRANSFORMER_RATE = 5e-5

# As torch's optimisers take them.
Group = dict[str, Any]


class Objective(ABC):
    """A network's loss on a set of documents."""

    static_rate = 0.6

    def __init__(
        self,
        network: nn.Module,
        encoder: Encoder,
        reading: Reading,
        targets: Targets,
        settings: Settings,
    ) -> None:
        self.network, self.encoder, self.reading = network, encoder, reading
        self.targets, self.settings = targets, settings
        self.device = next(network.parameters()).device
        self.random = np.random.default_rng(settings.seed)
        self.lengths = np.minimum(np.diff(reading.segment_starts), MAX_SEGMENTS)
        self.texts = reading.bags  # What the encoder is given.
        self.pieces = np.diff(reading.bags.starts[reading.segment_starts])
        usual = TRANSFORMER_RATE if encoder.contextual else self.static_rate
        self.encoder_rate = usual if settings.encoder_rate is None else settings.encoder_rate

    @abstractmethod
    def loss(self, documents: Array) -> Tensor:
        """The summed loss of the listed documents."""

    @abstractmethod
    def groups(self) -> list[Group]:
        """The parameters outside the encoder, with their peak learning rates."""

    def step(self, rate: float) -> None:
        """Adjust the tables that an optimiser cannot see, at this share of their peak rate."""
        self.encoder.step(rate * self.encoder_rate)

    def weights(self) -> dict[str, Tensor]:
        """The network's own tensors, not copies, apart from those that are frozen."""
        frozen = {name for name, x in self.network.named_parameters() if not x.requires_grad}
        return {k: v for k, v in self.network.state_dict().items() if k not in frozen}

    def state(self) -> dict[str, Tensor]:
        """Those, and all else that training changes. Restoring a checkpoint writes to them."""
        return self.weights()

    def unite(self, team: Team, mine: Array) -> None:  # noqa: B027
        """Pool what the members have noted. `mine` marks the documents that this one saw last."""

    @cached_property
    def fingerprint(self) -> str:
        """The same for the same kind and shape of network, on the same texts and verdicts."""
        shapes = [(name, *tensor.shape) for name, tensor in self.state().items()]
        read = self.reading.segment_starts, self.reading.bags, self.reading.mentions
        return f"{type(self).__name__} {shapes} {_checksums((read, self.targets))}"

    def segments_of(self, documents: Array, needed: Array) -> tuple[Array, Array]:
        """Starts and segments for one step. A sample keeps the first, and the `needed` ones."""
        starts, segments = gather(self.reading.segment_starts, documents)
        if np.diff(starts).max() <= MAX_SEGMENTS:
            return starts, segments
        kept = []
        for own in np.split(segments, starts[1:-1]):
            order = np.argsort(self.random.random(len(own)) - (needed[own] | (own == own[0])))
            kept.append(np.sort(own[order[:MAX_SEGMENTS]]))
        return starts_of([len(own) for own in kept]), np.concatenate(kept)

    def tensor(self, array: Array) -> Tensor:
        """The array, where the network is."""
        return torch.from_numpy(array).to(self.device)


def _checksums(arrays: Array | tuple[Any, ...]) -> list[int]:
    if isinstance(arrays, tuple):
        return [checksum for part in arrays for checksum in _checksums(part)]
    return [zlib.crc32(np.ascontiguousarray(arrays).reshape(-1).data)]
