"""The thesis's network: interaction attention, concatenation, a BiGRU and a sigmoid layer."""

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence, pad_sequence

from laff_core.engine.arrays import Csr
from laff_core.engine.devices import mixed_precision
from laff_core.engine.encoders.base import Encoder
from laff_core.research.networks.base import Outputs, PaperNetwork

NARROW = 32  # The attention half of the GRU's input passes through a layer this wide.
HIDDEN = 128  # For each direction.
SCALE = 8.0  # The interaction of a unit vector with a unit query.


class InteractionNetwork(PaperNetwork):
    """The thesis's classifier of segments.

    The softmax and the GRU run over one document's segments. The last output is NOISE.
    """

    label_vectors: Tensor

    name = "interaction"

    def __init__(
        self, encoder: Encoder, labels: int, label_width: int, whole: bool, noise: bool
    ) -> None:
        super().__init__()
        self.shape = {"labels": labels, "label_width": label_width, "whole": whole, "noise": noise}
        self.encoder, self.whole, self.noise = encoder, whole, noise
        self.register_buffer("label_vectors", torch.zeros(labels, label_width))  # L
        self.to_queries = nn.Parameter(torch.zeros(label_width, encoder.width))  # W_q
        self.narrow = nn.Parameter(torch.randn(labels, NARROW))
        self.gru = nn.GRU(NARROW + encoder.width, HIDDEN, batch_first=True, bidirectional=True)
        self.output = nn.Linear(2 * HIDDEN, labels + 1)

    @torch.no_grad()
    def start_from(self, label_vectors: Tensor, name_vectors: Tensor, biases: Tensor) -> None:
        """Queries start as near their labels' names as a linear map of the vectors can get."""
        self.label_vectors.copy_(label_vectors)
        ridge = label_vectors.T @ label_vectors + torch.eye(label_vectors.shape[1])
        self.to_queries.copy_(torch.linalg.solve(ridge, label_vectors.T @ name_vectors))
        self.output.bias.copy_(biases)

    def interaction(self, vectors: Tensor) -> Tensor:
        """M = H Qᵀ with Q = L W_q (4.6), grouped so that the large product is the narrow one."""
        return (SCALE * vectors @ self.to_queries.T) @ self.label_vectors.T

    def states(self, vectors: Tensor, lengths: list[int]) -> Tensor:
        """From [segments, width] of several documents, each segment's state or each document's."""
        with mixed_precision(vectors.device):
            attention = [own.softmax(0) for own in self.interaction(vectors).split(lengths)]  # 4.8
            attended = torch.cat(attention) @ self.narrow
        return self._recur(attended.float(), vectors, lengths)

    def logits(self, states: Tensor) -> Tensor:
        """[..., labels + 1], before the sigmoid of 4.11, in the quick type."""
        with mixed_precision(states.device):
            return self.output.forward(states)

    def outputs(self, texts: Csr, vectors: Tensor) -> Outputs:
        """One document's logits.

        A network for whole documents takes each segment as a document of its own.
        """
        scores, count = self.interaction(vectors), len(vectors)
        attended = scores.softmax(0) @ self.narrow
        states = self._recur(attended, vectors, [count])
        if self.whole:
            own = self._recur(self.narrow.sum(0).expand(count, -1), vectors, [1] * count)
            logits = self.output(torch.cat([states, own]))[:, :-1]
            return Outputs(logits[0], logits[1:], scores, torch.zeros(0))
        logits = self.output(states)
        noise = logits[:, -1].clone() if self.noise else torch.full((count,), -torch.inf)
        return Outputs(logits[:, :-1].amax(0), logits[:, :-1], scores, noise)

    def _recur(self, attended: Tensor, vectors: Tensor, lengths: list[int]) -> Tensor:
        # Both halves are scaled so that their components are of about the same size.
        halves = attended / len(self.narrow) ** 0.5, vectors * self.encoder.width**0.5
        joined = torch.cat(halves, 1)  # 4.9
        counts = torch.tensor(lengths)
        padded = pad_sequence(list(joined.split(lengths)), batch_first=True)
        packed = pack_padded_sequence(padded, counts, batch_first=True, enforce_sorted=False)
        states, last = self.gru(packed)  # 4.10
        if self.whole:
            return torch.cat(last.unbind(), 1)
        real = torch.arange(padded.shape[1]) < counts[:, None]
        return pad_packed_sequence(states, batch_first=True)[0][real.to(joined.device)]
