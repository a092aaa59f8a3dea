"""The thesis's derived labels: those that a segment's nearest training documents have."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn
from torch.nn import functional

from laff_core.engine.arrays import Array, Csr, row_ids
from laff_core.engine.encoders.base import Encoder
from laff_core.engine.signals.neighbours import NearestDocuments
from laff_core.engine.vector_search import VectorIndex

HIDDEN = 512


class DocumentMapping(nn.Module):
    """DXML's mapping from a text into the space of label vectors."""

    def __init__(self, encoder: Encoder, width: int) -> None:
        super().__init__()
        self.encoder = encoder
        self.layers = nn.Sequential(
            nn.Linear(encoder.width, HIDDEN), nn.ReLU(), nn.Linear(HIDDEN, width)
        )

    def forward(self, texts: Csr) -> Tensor:
        """[texts, width]"""
        points: Tensor = self.layers(self.encoder(texts) * self.encoder.width**0.5)
        return points


def mean_label_vectors(held: Csr, label_vectors: Array) -> Array:
    """f_y: where each document should be mapped to."""
    return np.asarray(held.matrix(len(label_vectors)) @ label_vectors) / np.maximum(
        np.diff(held.indptr), 1
    )[:, None].astype(np.float32)


def distance(points: Tensor, goals: Tensor) -> Tensor:
    """The Huber loss, summed over components and documents (4.1 to 4.3)."""
    return functional.huber_loss(points, goals, reduction="sum", delta=1.0)


@dataclass
class Derivation:
    """The nearest-neighbour search that derives a segment's labels.

    Algorithm 2. An inverted-file index is exactly its search within the nearest clusters.
    """

    mapping: DocumentMapping
    centres: Array
    points: Array  # the labelled training documents, mapped
    rows: Array  # each point's number among all training documents
    probes: int
    neighbours: int
    neighbour_labels: int | None

    @cached_property
    def _index(self) -> VectorIndex:
        return VectorIndex.inverted_file(self.centres, self.points, self.probes)

    @cached_property
    def _squares(self) -> Array:
        return np.asarray(np.square(self.points).sum(1))

    @torch.no_grad()
    def nearest(self, texts: Csr) -> NearestDocuments:
        """The neighbours of each text, by distance. Their similarity is the cosine."""
        points = self.mapping(texts).cpu().numpy()
        distances, found = self._index.search(points, self.neighbours)
        own, theirs = np.square(points).sum(1, keepdims=True), self._squares[found]
        distances[found < 0] = 0
        cosines = (own + theirs - distances) / (2 * np.sqrt(own * theirs) + 1e-9)
        return NearestDocuments(self.rows[found], np.where(found < 0, 0, np.clip(cosines, 1e-3, 1)))

    def provisional(self, nearest: NearestDocuments, held: Csr, labels: int) -> sparse.csr_array:
        """[texts, labels]: the neighbours' labels, or so many as `neighbour_labels` allows."""
        texts, places = np.nonzero(nearest.similarities)
        # Of labels with as many votes, the nearer documents' come first.
        votes = (1 + 1e-3 / (1 + places)).astype(np.float32)
        shape = len(nearest.rows), held.height
        chosen = sparse.csr_array((votes, (texts, nearest.rows[texts, places])), shape)
        found = sparse.csr_array(chosen @ held.matrix(labels))
        if (most := self.neighbour_labels) is not None:
            text = row_ids(found.indptr)
            order = np.lexsort((-found.data, text))
            found.data[order[np.arange(len(order)) - found.indptr[text] >= most]] = 0
            found.eliminate_zeros()
        return found.astype(bool)
