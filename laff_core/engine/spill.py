"""Arrays that grow with the corpus. Large ones live in files, which the system pages in and out.

The files have no names, so they go when their arrays do, even if the process is killed. They are
mapped for writing, because kernels would be compiled again for arrays that are read-only.
They go in the `folder` that is given, or in the system's temporary one, which may itself be memory.
"""

import math
import mmap
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO

import numpy as np
from numpy.typing import DTypeLike

from laff_core.engine.arrays import Array, Csr, indptr_of

IN_MEMORY = 1 << 21  # Bytes. A smaller array is not worth a file.
BLOCK = 1 << 19  # Entries that are worked on at once.
ARENA_FILE = 1 << 26  # Bytes in a file that many small arrays share.
# Bytes up to which a finished model holds an array in memory, where it is a little quicker.
MODEL_IN_MEMORY = 1 << 26


class ArrayBuilder:
    """An array that is given a part at a time, and stays in memory up to `limit` bytes."""

    def __init__(self, folder: Path | None, limit: int | None = None) -> None:
        self._folder, self._limit = folder, IN_MEMORY if limit is None else limit
        self._parts: list[Array] = []
        self._file: IO[bytes] | None = None
        self._size = 0

    def add(self, part: Array) -> None:
        """Append a part, which has the type of the first, and its shape but for the length."""
        self._parts.append(part)
        self._size += part.nbytes
        if self._size > self._limit:
            self._file = self._file or _new_file(self._folder)
            for waiting in self._parts:
                self._file.write(np.ascontiguousarray(waiting).reshape(-1).data)
            self._parts = [part[:0].copy()]

    def whole(self) -> Array:
        """All the parts, of which there must be one. Nothing can be added afterwards."""
        if self._file is None:
            return np.concatenate(self._parts)
        like = self._parts[0]
        return np.frombuffer(_mapped(self._file), like.dtype).reshape(-1, *like.shape[1:])


class RaggedBuilder:
    """A ragged array that is given a part at a time: its index pointer, and then its columns."""

    def __init__(self, folder: Path | None, limit: int | None = None) -> None:
        self._folder, self._limit, self._end = folder, limit, 0
        self._columns = [ArrayBuilder(folder, limit)]
        self._columns[0].add(np.zeros(1, np.int64))

    def add(self, starts: Array, *columns: Array) -> None:
        self._columns += [
            ArrayBuilder(self._folder, self._limit) for _ in columns[len(self._columns) - 1 :]
        ]
        for column, part in zip(self._columns, (starts[1:] + self._end, *columns), strict=True):
            column.add(part)
        self._end += int(starts[-1])

    def whole(self) -> list[Array]:
        return [column.whole() for column in self._columns]


class Arena:
    """An allocator that keeps copies of many small arrays in a few files."""

    def __init__(self, folder: Path | None) -> None:
        self._folder = folder
        self._free = np.zeros(0, np.uint8)
        self._size = 0

    def put(self, array: Array) -> Array:
        self._size += array.nbytes
        if self._size <= IN_MEMORY or not array.nbytes:
            return array
        if array.nbytes > len(self._free):
            self._free = zeros(
                max(array.nbytes, min(self._size, ARENA_FILE)), np.uint8, self._folder
            )
        kept = self._free[: array.nbytes].view(array.dtype).reshape(array.shape)
        kept[...] = array
        self._free = self._free[-(-array.nbytes // 64) * 64 :]
        return kept


def zeros(shape: int | tuple[int, ...], dtype: DTypeLike, folder: Path | None) -> Array:
    """An array to fill in."""
    size = np.dtype(dtype).itemsize * (math.prod(shape) if isinstance(shape, tuple) else int(shape))
    if size <= IN_MEMORY:
        return np.zeros(shape, dtype)
    file, nothing = _new_file(folder), memoryview(bytes(IN_MEMORY))
    # Written out, so that a full disk is an error here. In a sparse file it would be a crash later.
    for first in range(0, size, len(nothing)):
        file.write(nothing[: size - first])
    return np.frombuffer(_mapped(file), dtype).reshape(shape)


def stacked(parts: Iterable[Csr], folder: Path | None, limit: int | None = None) -> Csr:
    """All the rows of the parts, in order."""
    stack = RaggedBuilder(folder, limit)
    stack.add(*Csr.marking([]))
    for part in parts:
        stack.add(*part)
    return Csr(*stack.whole())


def ranges(starts: Array, weight: int = 1) -> Iterator[tuple[int, int]]:
    """The first and the end of the rows in each block. An entry counts `weight` times."""
    first, height, most = 0, len(starts) - 1, max(BLOCK // weight, 1)
    while first < height:
        end = int(np.searchsorted(starts, starts[first] + most, "right")) - 1
        end = min(max(end, first + 1), first + most)
        yield first, end
        first = end


def between(rows: Csr, first: int, end: int) -> Csr:
    """Those rows, without a copy of their entries."""
    low, high = rows.indptr[first], rows.indptr[end]
    return Csr(rows.indptr[first : end + 1] - low, rows.columns[low:high], rows.values[low:high])


def blocks(rows: Csr) -> Iterator[Csr]:
    """The rows, a block at a time."""
    return (between(rows, first, end) for first, end in ranges(rows.indptr))


def column_counts(rows: Csr, width: int) -> Array:
    """How many entries each column has."""
    counts = np.zeros(width, np.int64)
    for block in blocks(rows):
        counts += np.bincount(block.columns, minlength=width)
    return counts


def transposed(rows: Csr, width: int, folder: Path | None) -> Csr:
    """For each column, its rows in order."""
    starts = indptr_of(column_counts(rows, width))
    columns, values = zeros(starts[-1], np.int32, folder), zeros(starts[-1], np.float32, folder)
    filled = starts[:-1].copy()
    for first, end in ranges(rows.indptr):
        turned = between(rows, first, end).matrix(width).tocsc()
        lengths = np.diff(turned.indptr)
        places = np.arange(len(turned.data)) + np.repeat(filled - turned.indptr[:-1], lengths)
        columns[places], values[places] = turned.indices + first, turned.data
        filled += lengths
    return Csr(starts, columns, values)


def _new_file(folder: Path | None) -> IO[bytes]:
    return tempfile.TemporaryFile(prefix="laff-", dir=folder)


def _mapped(file: IO[bytes]) -> mmap.mmap:
    with file:
        file.flush()
        return mmap.mmap(file.fileno(), 0)
