"""What the training loop needs of a network: a loss for any documents, and what to adjust."""

import zlib
from abc import ABC, abstractmethod
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from laff_core.engine.arrays import Array, gather, indptr_of
from laff_core.engine.batch import Dataset
from laff_core.engine.encoders.base import Encoder
from laff_core.engine.training.process_group import ProcessGroup
from laff_core.engine.training.setup import TrainingSetup
from laff_core.engine.training.targets import Targets

MAX_SEGMENTS = 128  # Longer documents give a fresh sample of their segments each time.
TRANSFORMER_RATE = 5e-5

# As torch's optimisers take them.
ParameterGroup = dict[str, Any]


class Objective(ABC):
    """A network's loss on a set of documents."""

    static_rate = 0.6

    def __init__(
        self,
        network: nn.Module,
        encoder: Encoder,
        dataset: Dataset,
        targets: Targets,
        setup: TrainingSetup,
    ) -> None:
        self.network, self.encoder, self.dataset = network, encoder, dataset
        self.targets, self.settings, self.context = targets, setup.settings, setup.context
        settings = setup.settings
        self.device = next(network.parameters()).device
        self.random = np.random.default_rng(settings.seed)
        self.lengths = np.minimum(np.diff(dataset.segment_starts), MAX_SEGMENTS)
        self.texts = dataset.bags  # What the encoder is given.
        self.pieces = np.diff(dataset.bags.indptr[dataset.segment_starts])
        usual = TRANSFORMER_RATE if encoder.contextual else self.static_rate
        self.encoder_rate = usual if settings.encoder_rate is None else settings.encoder_rate

    @abstractmethod
    def loss(self, documents: Array) -> Tensor:
        """The summed loss of the listed documents."""

    @abstractmethod
    def groups(self) -> list[ParameterGroup]:
        """The parameters outside the encoder, with their peak learning rates."""

    def step(self, rate: float) -> None:
        """Adjust the tables that an optimiser cannot see, at this share of their peak rate."""
        self.encoder.step(rate * self.encoder_rate)

    def weights(self) -> dict[str, Tensor]:
        """The network's own tensors, not copies, apart from those that are frozen."""
        frozen = {name for name, x in self.network.named_parameters() if not x.requires_grad}
        return {k: v for k, v in self.network.state_dict().items() if k not in frozen}

    def state(self) -> dict[str, Tensor]:
        """The weights, and all else that training changes. A checkpoint is restored into them."""
        return self.weights()

    def sync(self, group: ProcessGroup, mine: Array) -> None:  # noqa: B027
        """Pool what the processes have noted. `mine` marks the documents that this one saw last."""

    @cached_property
    def fingerprint(self) -> str:
        """A digest of the network's kind and shape, and of its texts and verdicts."""
        shapes = [(name, *tensor.shape) for name, tensor in self.state().items()]
        read = self.dataset.segment_starts, self.dataset.bags, self.dataset.mentions
        return f"{type(self).__name__} {shapes} {_checksums((read, self.targets))}"

    def segments_of(self, documents: Array, needed: Array) -> tuple[Array, Array]:
        """Starts and segments for one step. A sample keeps the first, and the `needed` ones."""
        starts, segments = gather(self.dataset.segment_starts, documents)
        if np.diff(starts).max() <= MAX_SEGMENTS:
            return starts, segments
        kept = []
        for own in np.split(segments, starts[1:-1]):
            order = np.argsort(self.random.random(len(own)) - (needed[own] | (own == own[0])))
            kept.append(np.sort(own[order[:MAX_SEGMENTS]]))
        return indptr_of([len(own) for own in kept]), np.concatenate(kept)

    def tensor(self, array: Array) -> Tensor:
        """The array, where the network is."""
        return torch.from_numpy(array).to(self.device)


def _checksums(arrays: Array | tuple[Any, ...]) -> list[int]:
    if isinstance(arrays, tuple):
        return [checksum for part in arrays for checksum in _checksums(part)]
    return [zlib.crc32(np.ascontiguousarray(arrays).reshape(-1).data)]
