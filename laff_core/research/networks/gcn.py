"""Label vectors from a graph auto-encoder on the co-occurrence graph (Kipf and Welling, 2016)."""

import warnings

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn
from torch.nn import functional

from laff_core.engine.arrays import Csr
from laff_core.progress import Listener, Progress

STEPS, PAIRS, RATE = 60, 4_096, 0.01
HIDDEN = 64
SHARPNESS = 8.0


def co_occurrence(held: Csr, labels: int) -> sparse.csr_array:
    """The adjacency matrix: 1 where two labels share a document."""
    used = held.matrix(labels)
    together = sparse.coo_array(used.T @ used)
    apart = together.row != together.col
    entries = np.ones(apart.sum(), np.float32), (together.row[apart], together.col[apart])
    return sparse.csr_array(entries, shape=(labels, labels))


def as_graph(adjacency: sparse.csr_array) -> Tensor:
    """The matrix with self-loops, normalised by degree on both sides."""
    from torch_geometric.nn.conv.gcn_conv import gcn_norm

    arrays = adjacency.indptr.astype(np.int64), adjacency.indices.astype(np.int64), adjacency.data
    starts, columns, values = map(torch.from_numpy, arrays)
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # "in beta"
        graph: Tensor = gcn_norm(torch.sparse_csr_tensor(starts, columns, values, adjacency.shape))[
            0
        ]
    return graph


class LabelGcn(nn.Module):
    """A graph convolutional network over the labels.

    Two convolutions. A label's own name skips them, or a dense graph would blur all to one.
    """

    def __init__(self, inputs: int, width: int) -> None:
        from torch_geometric.nn import GCNConv

        super().__init__()
        self.first = GCNConv(inputs, HIDDEN, normalize=False)
        self.second = GCNConv(HIDDEN, HIDDEN, normalize=False)
        self.joined = nn.Linear(HIDDEN + inputs, width)

    def forward(self, names: Tensor, graph: Tensor) -> Tensor:
        """[labels, width] vectors of unit length."""
        hidden = self.second(self.first(names, graph).relu(), graph)
        return functional.normalize(self.joined(torch.cat([hidden, names], 1)))


def fit_label_vectors(held: Csr, names: Tensor, width: int, listener: Listener) -> Tensor:
    """Vectors whose cosines tell labels that share a document from those that do not."""
    whole, network = co_occurrence(held, len(names)), LabelGcn(names.shape[1], width)
    joined = np.flatnonzero(np.diff(whole.indptr))  # The rest have nothing to teach.
    adjacency, inputs = whole[joined][:, joined], names[joined]
    graph = as_graph(adjacency)
    edges = torch.from_numpy(np.stack(adjacency.nonzero())).long()
    threshold = nn.Parameter(torch.tensor(2.0))
    optimiser = torch.optim.Adam([*network.parameters(), threshold], RATE)
    steps = STEPS if adjacency.nnz else 0
    for step in range(steps):
        listener(Progress("Learning label vectors", step / steps))
        vectors, chosen = network(inputs, graph), torch.randint(adjacency.nnz, (2, PAIRS))
        # Chance pairs are drawn by degree, so that the vectors learn topics and not frequency.
        own, linked, chance = (
            vectors.index_select(0, rows) for rows in (*edges[:, chosen[0]], edges[0, chosen[1]])
        )
        near, far = (SHARPNESS * (own * other).sum(1) - threshold for other in (linked, chance))
        torch.autograd.backward((functional.softplus(-near) + functional.softplus(far)).mean())
        optimiser.step()
        optimiser.zero_grad()
    with torch.no_grad():
        return network.forward(names, as_graph(whole))
