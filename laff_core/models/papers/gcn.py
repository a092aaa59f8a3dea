"""Label vectors from a graph auto-encoder on the co-occurrence graph (Kipf and Welling, 2016)."""

import warnings

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn
from torch.nn import functional

from laff_core.models.arrays import Rows
from laff_core.progress import Listener, Progress

STEPS, PAIRS, RATE = 60, 8_192, 0.01
HIDDEN = 128
SHARPNESS = 8.0


def co_occurrence(held: Rows, labels: int) -> sparse.csr_array:
    """The adjacency matrix: 1 where two labels share a document."""
    used = held.matrix(labels)
    together = sparse.coo_array(used.T @ used)
    apart = together.row != together.col
    entries = np.ones(apart.sum(), np.float32), (together.row[apart], together.col[apart])
    return sparse.csr_array(entries, shape=(labels, labels))


class LabelGcn(nn.Module):
    """Two convolutions. A label's own name skips them, or a dense graph would blur all to one."""

    def __init__(self, adjacency: sparse.csr_array, inputs: int, width: int) -> None:
        from torch_geometric.nn import GCNConv

        super().__init__()
        starts, columns, values = map(
            torch.from_numpy, (adjacency.indptr, adjacency.indices, adjacency.data)
        )
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # "in beta"
            self.adjacency = torch.sparse_csr_tensor(starts, columns, values, adjacency.shape)
        self.first = GCNConv(inputs, HIDDEN, cached=True)
        self.second = GCNConv(HIDDEN, HIDDEN, cached=True)
        self.joined = nn.Linear(HIDDEN + inputs, width, bias=False)

    def forward(self, names: Tensor) -> Tensor:
        """[labels, width] vectors of unit length."""
        hidden = self.second(self.first(names, self.adjacency).relu(), self.adjacency)
        vectors = self.joined(torch.cat([hidden, names], 1))
        return functional.normalize(vectors - vectors.mean(0))


def fit_label_vectors(held: Rows, names: Tensor, width: int, listener: Listener) -> Tensor:
    """Vectors whose cosines tell labels that share a document from those that do not."""
    adjacency = co_occurrence(held, len(names))
    network = LabelGcn(adjacency, names.shape[1], width)
    edges = torch.from_numpy(np.stack(adjacency.nonzero())).long()
    threshold = nn.Parameter(torch.tensor(2.0))
    optimiser = torch.optim.Adam([*network.parameters(), threshold], RATE)
    steps = STEPS if adjacency.nnz else 0
    for step in range(steps):
        listener(Progress("Learning label vectors", step / steps))
        vectors, chosen = network(names), torch.randint(adjacency.nnz, (2, PAIRS))
        # Chance pairs are drawn by degree, so that the vectors learn topics and not frequency.
        own, linked, chance = (
            vectors.index_select(0, rows) for rows in (*edges[:, chosen[0]], edges[0, chosen[1]])
        )
        near, far = (SHARPNESS * (own * other).sum(1) - threshold for other in (linked, chance))
        torch.autograd.backward((functional.softplus(-near) + functional.softplus(far)).mean())
        optimiser.step()
        optimiser.zero_grad()
    with torch.no_grad():
        return network.forward(names)
