"""Branch and bound for the candidate search, which spares most products of segments and labels.

A passage is a few segments in a row. Its mean vector is compared with every label. The segments
themselves are compared only with the labels that the best of them might lift to a candidate.
"""

from typing import NamedTuple

import numpy as np

from laff_core.engine.arrays import Array, best, best_of_many, indptr_of, kernel, row_ids
from laff_core.engine.scores import CANDIDATES

SEGMENTS_A_PASSAGE, MOST_PASSAGES = 12, 32
# The cosine that a query is taken to have at most with a segment's offset from its passage's mean.
# By chance it is about 1/16 in 256 dimensions. A bound of 1 would be sure, and rule out nothing.
HIGHEST_COSINE = 0.25
# So many labels are looked at first, to learn what score a candidate needs.
FIRST_LOOK = 96


class Rounded(NamedTuple):
    """Vectors as whole numbers, and what each must be multiplied by."""

    numbers: Array
    scales: Array


class Passages(NamedTuple):
    """A batch's passages."""

    indptr: Array  # [documents + 1]
    segment_starts: Array  # [passages + 1]
    means: Array
    radii: Array  # How far each one's furthest segment is from its mean.

    @classmethod
    def of(cls, vectors: Array, segment_starts: Array) -> "Passages":
        """Cut each document evenly."""
        lengths = np.diff(segment_starts)
        counts = np.minimum(-(-lengths // SEGMENTS_A_PASSAGE), MOST_PASSAGES)
        indptr = indptr_of(counts)
        owners = row_ids(indptr)
        offsets = (np.arange(len(owners)) - indptr[owners]) * lengths[owners] // counts[owners]
        starts = np.append(segment_starts[owners] + offsets, len(vectors))
        sums = np.add.reduceat(vectors, starts[:-1])
        means = sums / np.diff(starts).astype(np.float32)[:, None]
        distances = np.linalg.norm(vectors - means[row_ids(starts)], axis=1)
        return cls(indptr, starts, means, np.maximum.reduceat(distances, starts[:-1]))


@kernel
def best_logits(
    passages: Passages,
    document: int,
    products: Array,
    segments: Rounded,
    queries: Rounded,
    lengths: Array,
    priors: Array,
) -> Array:
    """Each query's logit in a document's best segment, or a lower one where that cannot matter.

    `products` is [passages, queries], of the means with the whole numbers. `lengths` are the
    queries', and `priors` will be added to the result.
    """
    first, end = passages.indptr[document], passages.indptr[document + 1]
    starts, scales = passages.segment_starts, queries.scales
    # The best segment scores no less than a mean does.
    top = np.full(len(scales), -np.inf, np.float32)
    hopes, wanted = np.empty(len(top), np.float32), np.empty(len(top) + 1, np.int64)
    for passage in range(first, end):
        for label in range(len(top)):
            logit = products[passage, label] * scales[label]
            top[label] = logit if logit > top[label] else top[label]
            hopes[label] = priors[label] + top[label]
    likely = best_of_many(hopes, FIRST_LOOK)
    _look(segments, starts[first], starts[end], queries, likely, top)
    for at, label in enumerate(likely):
        hopes[at] = priors[label] + top[label]
    bar = hopes[best(hopes[: len(likely)], CANDIDATES)[-1]]

    for passage in range(first, end):
        reach, count = np.float32(HIGHEST_COSINE) * passages.radii[passage], np.uint64(0)
        for label in range(len(top)):
            logit = products[passage, label] * scales[label]
            hopes[label] = priors[label] + logit + reach * lengths[label]
        for label in likely:
            hopes[label] = -np.inf
        for label in range(len(top)):
            wanted[count] = label
            count += np.uint64(hopes[label] >= bar)
        _look(segments, starts[passage], starts[passage + 1], queries, wanted[:count], top)
    return top


@kernel
def _look(
    segments: Rounded, first: int, end: int, queries: Rounded, labels: Array, top: Array
) -> None:
    """Raise the labels' logits to these segments'. Four at a time share each read of a query."""
    vectors, scales = segments
    for label in labels:
        query, most = queries.numbers[label], np.float32(-np.inf)
        for a in range(first, end, 4):
            b, c, d = min(a + 1, end - 1), min(a + 2, end - 1), min(a + 3, end - 1)
            w = x = y = z = np.float32(0)
            for axis in range(len(query)):
                number = np.float32(query[axis])
                w, x = w + number * vectors[a, axis], x + number * vectors[b, axis]
                y, z = y + number * vectors[c, axis], z + number * vectors[d, axis]
            most = max(most, w * scales[a], x * scales[b], y * scales[c], z * scales[d])
        top[label] = max(top[label], most * queries.scales[label])
