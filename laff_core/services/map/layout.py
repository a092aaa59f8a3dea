"""The two-dimensional layout of segments and labels, by UMAP."""

import warnings
from collections.abc import Callable
from inspect import isfunction
from typing import Any
from unittest.mock import patch

import numpy as np
from numpy.typing import NDArray

from laff_core.engine.vector_search import Vectors, most_similar
from laff_core.isolation import call_isolated

NEIGHBOURS = 15
# With fewer points there are no neighbourhoods to preserve, and principal components will do.
FEWEST_FOR_UMAP = 100


def layout(segments: Vectors, labels: Vectors) -> NDArray[np.float32]:
    """The points' coordinates, [segments + labels, 2], from unit vectors."""
    points = np.concatenate([segments, labels])
    if len(segments) < FEWEST_FOR_UMAP:
        return _principal_components(points)
    return call_isolated(_umap, points, *_neighbours(segments, points))


def _umap(points: Vectors, rows: NDArray[np.int32], distances: Vectors) -> NDArray[np.float32]:
    import numba

    # Numba's other layers of threads may load an OpenMP runtime beside scikit-learn's.
    numba.config.THREADING_LAYER = "workqueue"  # type: ignore[attr-defined]
    # UMAP warns that a seed rules out threads, that it cannot place new points later, and that
    # its defaults will change. None of these matters here.
    with warnings.catch_warnings(action="ignore"), patch.object(numba, "njit", _compile_once):
        from umap import UMAP

        mapper = UMAP(
            NEIGHBOURS,
            metric="cosine",
            min_dist=0.25,
            init="pca",
            random_state=0,
            force_approximation_algorithm=True,
            precomputed_knn=(rows, distances),
        )
        return np.asarray(mapper.fit_transform(points), np.float32)


def _compile_once(subject: Any = None, **options: Any) -> Callable[..., Any]:
    """`numba.njit`, but on first use and into the disk cache, whatever the caller asks.

    Otherwise importing UMAP compiles much code that no map runs, in every process anew.
    """
    from numba.core.decorators import njit

    options["cache"] = True
    compiler = njit(**options)
    return compiler(subject) if isfunction(subject) else compiler


def _neighbours(segments: Vectors, points: Vectors) -> tuple[NDArray[np.int32], Vectors]:
    """Each point, then its nearest segments.

    Labels are more like each other than like any sentence. Were they allowed as neighbours, they
    would form an island of their own, and not lie among the segments that they describe.
    """
    cosines, rows = most_similar(points, segments, NEIGHBOURS)
    own = np.arange(len(points))[:, None]
    others = np.argsort(rows == own, axis=1, kind="stable")[:, :-1]
    rows = np.hstack([own, np.take_along_axis(rows, others, 1)])
    cosines = np.hstack([np.ones_like(own), np.take_along_axis(cosines, others, 1)])
    return rows.astype(np.int32), np.maximum(1 - cosines, 0).astype(np.float32)


def _principal_components(points: Vectors) -> NDArray[np.float32]:
    centred = points - points.mean(axis=0)
    axes = np.linalg.svd(centred, full_matrices=False)[2][:2]
    return np.pad(centred @ axes.T, ((0, 0), (0, 2 - len(axes)))).astype(np.float32)
