"""The residual: local adjustments where a trained model still disagrees with a corrected document.

One example cannot always outweigh thousands. So each corrected document that would still be wrong
becomes the centre of a narrow kernel, which shifts the label's log odds there and, by less, on
nearly identical ones. Without it an update follows about half of such corrections.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from laff_core.engine.arrays import Array, Csr, kernel, unit
from laff_core.engine.files import NamedArrays, StoredModel, csr_arrays

REACH = 0.9  # The cosine below which a centre has no effect.
MARGIN = 1.5  # How far past the threshold a corrected label is moved, in log odds.
LARGEST_SHIFT = 40.0  # Contradictory corrections would otherwise push each other for ever.
PASSES = 12


class Residual(NamedTuple):
    """Centres, and for each the shift of every label that needs one."""

    centres: Array
    shifts: Csr

    def save(self, part: str) -> NamedArrays:
        return {f"{part}/centres": self.centres} | csr_arrays(part, self.shifts)

    @classmethod
    def load(cls, stored: StoredModel, part: str, width: int) -> "Residual | None":
        """The residual in `part`, if there is one. `width` is that of the vectors that it takes."""
        if not stored.has(part):
            return None
        size = len(stored.arrays[f"{part}/centres"])
        centres = stored.floats(f"{part}/centres", size, width)
        return cls(centres, stored.csr(part, size, stored.label_count))

    def at(self, vectors: Array, labels: int) -> sparse.csr_array:
        """[vectors, labels] shifts."""
        return sparse.csr_array(
            _closeness(unit(vectors), self.centres) @ self.shifts.matrix(labels)
        )


def fit_residual(
    vectors: Array, rows: Array, labels: Array, gaps: Array, signs: Array, width: int
) -> Residual | None:
    """Fit to constraints, each a vector's row, a label and whether it is right (+1) or wrong (-1).

    `gaps` is how far above the threshold each now stands, in log odds. None says that all hold.
    """
    vectors = unit(vectors)
    # Constraints that hold by a wide margin cannot be broken by a neighbour's shift.
    kept = np.flatnonzero(signs * gaps < 4 * MARGIN)
    kept = kept[np.argsort(labels[kept], kind="stable")]
    rows, labels = rows[kept], labels[kept]
    shifts = _solve(vectors, rows, labels, gaps[kept].astype(np.float64), signs[kept])
    used = shifts != 0
    if not used.any():
        return None
    centres, places = np.unique(rows[used], return_inverse=True)
    matrix = sparse.coo_array((shifts[used], (places, labels[used])), shape=(len(centres), width))
    return Residual(np.ascontiguousarray(vectors[centres], np.float32), Csr.of(matrix))


def _closeness(vectors: Array, centres: Array) -> sparse.csr_array:
    parts = [sparse.csr_array((0, len(centres)), dtype=np.float32)]
    for first in range(0, len(vectors), 1024):
        block = vectors[first : first + 1024]
        rows, columns = np.nonzero(block @ centres.T > REACH - 1e-3)
        # Worked out again pair by pair, since a matrix product's rounding depends on its batch.
        weights = _weights(block, centres, rows, columns)
        parts.append(sparse.csr_array((weights, (rows, columns)), (len(block), len(centres))))
    return sparse.csr_array(sparse.vstack(parts))


@kernel
def _weight(first: Array, second: Array) -> float:
    cosine = np.float32(0)
    for axis in range(len(first)):
        cosine += first[axis] * second[axis]
    return float(max(0.0, (float(cosine) - REACH) / (1 - REACH)) ** 2)


@kernel
def _weights(vectors: Array, centres: Array, rows: Array, columns: Array) -> Array:
    weights = np.empty(len(rows), np.float32)
    for at in range(len(rows)):
        weights[at] = _weight(vectors[rows[at]], centres[columns[at]])
    return weights


@kernel
def _solve(vectors: Array, rows: Array, labels: Array, gaps: Array, signs: Array) -> Array:
    """Dual coordinate ascent on the hinge loss. Constraints are sorted by label."""
    shifts = np.zeros(len(labels))
    for round_ in range(PASSES):
        for at in range(len(labels)):
            # What already holds is left alone, unless a neighbour's shift undoes it.
            slack = signs[at] * gaps[at]
            if slack > (0 if shifts[at] == 0 else MARGIN / 2) or (round_ and slack > 0.1):
                continue
            size = min(abs(shifts[at]) + MARGIN - slack, LARGEST_SHIFT)
            change = signs[at] * size - shifts[at]
            shifts[at] += change
            low, high = np.searchsorted(labels, labels[at]), np.searchsorted(labels, labels[at] + 1)
            for other in range(low, high):
                gaps[other] += change * _weight(vectors[rows[at]], vectors[rows[other]])
    return shifts
