"""Array helpers that every model part shares."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar, cast
from unittest.mock import patch

import numba
import numpy as np
from numba.core.compiler import Compiler
from numba.extending import register_jitable
from numba.np import arrayobj
from numpy.typing import NDArray
from scipy import sparse

Array = NDArray[Any]
Function = TypeVar("Function", bound=Callable[..., Any])


@register_jitable
def _raise_shape_mismatch(source: tuple[int, ...], target: tuple[int, ...]) -> None:
    raise ValueError("cannot assign slice from input of different size")


class _Compiler(Compiler):
    """Numba's compiler, with a plainer error for assigning to a slice of another size.

    Numba's own formats both shapes, and compiling that string code takes a fifth of all the time.
    It compiles under one lock, so other code keeps that error, as do kernels if the hook goes.
    """

    def compile_extra(self, func: Callable[..., Any]) -> Any:
        with patch.object(arrayobj, "raise_with_shape_context", _raise_shape_mismatch, create=True):
            return super().compile_extra(func)


def kernel(function: Function) -> Function:
    """Compile an inner loop. It is cached on disk, and lets other threads run."""
    options: dict[str, Any] = {"pipeline_class": _Compiler, "no_cfunc_wrapper": True}
    compiler = numba.njit(
        cache=True, nogil=True, fastmath={"reassoc", "contract", "nsz"}, **options
    )
    return cast(Function, compiler(function))


class Csr(NamedTuple):
    """Sparse rows in CSR form, with fixed types so that kernels compile only once."""

    indptr: Array  # int64 [rows + 1]
    columns: Array  # int32
    values: Array  # float32

    @classmethod
    def of(cls, matrix: sparse.sparray) -> "Csr":
        """The rows of a SciPy matrix, each sorted by column."""
        matrix = sparse.csr_array(matrix)
        matrix.sort_indices()
        return cls(
            matrix.indptr.astype(np.int64),
            matrix.indices.astype(np.int32, copy=False),
            matrix.data.astype(np.float32, copy=False),
        )

    @classmethod
    def marking(cls, rows: Sequence[Sequence[int]]) -> "Csr":
        """Rows with a one in each listed column."""
        columns = np.array([column for row in rows for column in sorted(row)], np.int32)
        starts = indptr_of([len(row) for row in rows])
        return cls(starts, columns, np.ones(len(columns), np.float32))

    @classmethod
    def stack(cls, parts: Sequence["Csr"]) -> "Csr":
        """All the rows of several parts, in order."""
        return cls(
            indptr_of(np.concatenate([np.diff(part.indptr) for part in parts])),
            np.concatenate([part.columns for part in parts]),
            np.concatenate([part.values for part in parts]),
        )

    @property
    def height(self) -> int:
        """The number of rows."""
        return len(self.indptr) - 1

    def matrix(self, width: int) -> sparse.csr_array:
        """The same rows as a SciPy matrix."""
        # SciPy would widen the columns to match a 64-bit pointer, and double their memory.
        starts = self.indptr.astype(np.int32) if self.indptr[-1] < 2**31 else self.indptr
        return sparse.csr_array((self.values, self.columns, starts), shape=(self.height, width))

    def take(self, rows: Array) -> "Csr":
        """The listed rows."""
        starts, entries = gather(self.indptr, rows)
        return Csr(starts, self.columns[entries], self.values[entries])

    def padded(self, height: int) -> "Csr":
        """The same rows, and then empty ones up to `height`."""
        return self._replace(indptr=np.pad(self.indptr, (0, height - self.height), mode="edge"))


def union(first: Csr, second: Csr, width: int) -> Csr:
    """Rows with an entry wherever either has one. All values must be positive."""
    return Csr.of(first.matrix(width) + second.matrix(width))


def indptr_of(lengths: Sequence[int] | Array) -> Array:
    """The index pointer of rows with these lengths: where each starts, and where the last ends."""
    starts = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=starts[1:])
    return starts


def row_ids(indptr: Array) -> Array:
    """For each entry, the row that it is in."""
    return np.repeat(np.arange(len(indptr) - 1), np.diff(indptr))


def gather(starts: Array, runs: Array) -> tuple[Array, Array]:
    """New starts for the listed runs, and the positions of their items."""
    lengths = starts[runs + 1] - starts[runs]
    taken = indptr_of(lengths)
    return taken, np.arange(taken[-1]) + np.repeat(starts[runs] - taken[:-1], lengths)


def sigmoid(logits: Array) -> Array:
    """Probabilities from log odds, without overflow."""
    return cast(Array, 1 / (1 + np.exp(-np.clip(logits, -30, 30))))


def log_odds(probabilities: Array) -> Array:
    """The inverse of the sigmoid, kept finite."""
    kept = np.clip(probabilities, 1e-7, 1 - 1e-6)
    return np.asarray(np.log(kept) - np.log1p(-kept))


def unit(vectors: Array) -> Array:
    """Rows scaled to length one. A zero row stays zero."""
    return cast(Array, vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9))


@kernel
def look_up(rows: Csr, row: int, column: int, absent: float = 0.0) -> float:
    """One value of rows that are sorted by column."""
    low, high = rows.indptr[row], rows.indptr[row + 1]
    end = high
    while low < high:
        middle = (low + high) // 2
        if rows.columns[middle] < column:
            low = middle + 1
        else:
            high = middle
    return float(rows.values[low]) if low < end and rows.columns[low] == column else absent


@kernel
def best(scores: Array, count: int) -> Array:
    """Positions of the highest scores, best first. Of equal scores, the earlier wins."""
    count = min(count, len(scores))
    places = np.empty(count, np.int64)
    filled = 0
    bar = -np.inf
    for place in range(len(scores) if count else 0):
        score = scores[place]
        if filled == count and score <= bar:
            continue
        slot = min(filled, count - 1)
        while slot > 0 and scores[places[slot - 1]] < score:
            places[slot] = places[slot - 1]
            slot -= 1
        places[slot] = place
        filled = min(filled + 1, count)
        bar = scores[places[filled - 1]]
    return places


@kernel
def best_of_many(scores: Array, count: int) -> Array:
    """`best` for thousands of single-precision scores, of which it looks closely at few.

    Laid out in rows, the best can only be in the columns that have the highest maxima.
    """
    width = min(4 * count, len(scores))
    tops = np.full(width, -np.inf, np.float32)
    for first in range(0, len(scores), max(width, 1)):
        row = scores[first : first + width]
        for at in range(len(row)):
            tops[at] = row[at] if row[at] > tops[at] else tops[at]
    columns, live, bar = np.empty(width, np.int64), 0, np.float32(np.inf)
    for column in range(width):
        above = 0
        for at in range(width):
            above += tops[at] > tops[column]
        if above < count:
            columns[live], live, bar = column, live + 1, min(bar, tops[column])
    places, kept, size = np.empty(len(scores), np.int64), np.empty(len(scores), np.float32), 0
    for first in range(0, len(scores), max(width, 1)):
        for at in range(live):
            place = first + columns[at]
            if place < len(scores) and not scores[place] < bar:
                places[size], kept[size], size = place, scores[place], size + 1
    found = best(kept[:size], count)
    for at in range(len(found)):
        found[at] = places[found[at]]
    return found


@kernel
def combine(first: Csr, second: Array, width: int) -> Array:
    """[rows, width]: each row's columns in `first`, then those of `second` that are new.

    Any room that is left goes to the lowest unused columns, so that no row has one twice.
    """
    combined = np.empty((len(second), width), np.int64)
    for row in range(len(second)):
        size = first.indptr[row + 1] - first.indptr[row]
        combined[row, :size] = first.columns[first.indptr[row] : first.indptr[row + 1]]
        for column in second[row]:
            if size < width and look_up(first, row, column) == 0:
                combined[row, size] = column
                size += 1
        spare = 0
        while size < width:
            if not (combined[row, :size] == spare).any():
                combined[row, size] = spare
                size += 1
            spare += 1
    return combined
