"""Nearest neighbours and k-means by FAISS, which runs in an isolated process.

The private functions run there. It is shared, and holds each index that has been searched.
"""

import atexit
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import count
from typing import Any
from weakref import finalize

import numpy as np
from numpy.typing import NDArray

from laff_core.errors import LaffError
from laff_core.isolation import IsolatedProcess

Vectors = NDArray[np.float32]
Packed = NDArray[np.uint8]
# Distances or similarities, and rows, each [queries, neighbours]. A row of -1 is no neighbour.
Neighbours = tuple[Vectors, NDArray[np.int64]]

_process = IsolatedProcess()
atexit.register(_process.stop)
_numbers = count()
_in_use: set[int] = set()
# In the isolated process: FAISS's indexes, by number.
_open: dict[int, Any] = {}
_growing: dict[int, Any] = {}


@dataclass(frozen=True, eq=False)
class VectorIndex:
    """An index by squared Euclidean distance, as FAISS serialises it."""

    packed: Packed
    _number: int = field(default_factory=_numbers.__next__, init=False)

    def __post_init__(self) -> None:
        _in_use.add(self._number)
        finalize(self, _in_use.discard, self._number)

    @classmethod
    def build(
        cls, layout: str, sample: Vectors, rest: Iterable[Vectors] = (), probes: int = 1
    ) -> "VectorIndex":
        """An index in a layout of `faiss.index_factory`, trained on its first vectors."""
        number = next(_numbers)
        try:
            _process.call(_begin, number, layout, sample, probes)
            for batch in rest:
                _process.call(_add, number, batch)
            return cls(_process.call(_pack, number))
        finally:
            _process.call(_discard, number)

    @classmethod
    def inverted_file(cls, centres: Vectors, points: Vectors, probes: int) -> "VectorIndex":
        """An index that searches exactly among the points of the `probes` nearest centres."""
        return cls(_process.call(_inverted_file, centres, points, probes))

    def search(self, queries: Vectors, neighbours: int) -> Neighbours:
        request = self._number, queries, neighbours, list(_in_use)
        found = _process.call(_search, *request) or _process.call(_search, *request, self.packed)
        return found[0], found[1]


def most_similar(queries: Vectors, among: Vectors, neighbours: int) -> Neighbours:
    """An exact search by inner product."""
    similarities, rows = _process.call(_most_similar, queries, among, neighbours)
    return similarities, rows


def k_means(points: Vectors, clusters: int, seed: int) -> Vectors:
    """The clusters' centres."""
    return _process.call(_k_means, points, clusters, seed)


def _begin(number: int, layout: str, sample: Vectors, probes: int) -> None:
    import faiss

    index: Any = faiss.index_factory(sample.shape[1], layout, faiss.METRIC_L2)
    if not index.is_trained:
        index.nprobe = probes
        index.train(sample)
    index.add(sample)
    _growing[number] = index


def _begun(number: int) -> Any:
    if number not in _growing:
        raise LaffError("The process that was building the index died. Try again.")
    return _growing[number]


def _add(number: int, batch: Vectors) -> None:
    _begun(number).add(batch)


def _pack(number: int) -> Packed:
    import faiss

    return faiss.serialize_index(_begun(number))


def _discard(number: int) -> None:
    _growing.pop(number, None)


def _inverted_file(centres: Vectors, points: Vectors, probes: int) -> Packed:
    import faiss

    clusters = faiss.IndexFlatL2(centres.shape[1])
    clusters.add(centres)
    index = faiss.IndexIVFFlat(clusters, centres.shape[1], len(centres))
    index.add(points)
    index.nprobe = probes
    return faiss.serialize_index(index)


def _search(
    number: int, queries: Vectors, neighbours: int, in_use: list[int], packed: Packed | None = None
) -> Neighbours | None:
    """None asks for the index, which this process has yet to be sent."""
    import faiss

    for unused in _open.keys() - in_use:
        del _open[unused]
    if packed is not None:
        _open[number] = faiss.deserialize_index(packed)
    return _open[number].search(queries, neighbours) if number in _open else None


def _most_similar(queries: Vectors, among: Vectors, neighbours: int) -> Neighbours:
    import faiss

    return faiss.knn(queries, among, neighbours, faiss.METRIC_INNER_PRODUCT)


def _k_means(points: Vectors, clusters: int, seed: int) -> Vectors:
    import faiss

    found = faiss.Kmeans(points.shape[1], clusters, seed=seed, min_points_per_centroid=1)
    found.train(points)
    return np.asarray(found.centroids)
