"""Arrays that grow with the corpus. Large ones live in files, which the system pages in and out.

The files have no names, so they go when their arrays do, even if the process is killed. They are
mapped for writing, because kernels would be compiled again for arrays that are read-only.
"""

import math
import mmap
import tempfile
from collections.abc import Iterable, Iterator
from typing import IO

import numpy as np
from numpy.typing import DTypeLike

from laff_core import scratch
from laff_core.engine.arrays import Array, Rows, starts_of

IN_MEMORY = 1 << 21  # Bytes. A smaller array is not worth a file.
BLOCK = 1 << 19  # Entries that are worked on at once.
SHELF = 1 << 26  # Bytes in a file that many small arrays share.
# Bytes up to which a finished model holds an array in memory, where it is a little quicker.
MODEL_ROOM = 1 << 26


class Column:
    """An array that is given a part at a time, and stays in memory up to `room` bytes."""

    def __init__(self, room: int | None = None) -> None:
        self._room = IN_MEMORY if room is None else room
        self._parts: list[Array] = []
        self._file: IO[bytes] | None = None
        self._size = 0

    def add(self, part: Array) -> None:
        """Every part has the type of the first, and its shape but for the length."""
        self._parts.append(part)
        self._size += part.nbytes
        if self._size > self._room:
            self._file = self._file or _new_file()
            for waiting in self._parts:
                self._file.write(np.ascontiguousarray(waiting).reshape(-1).data)
            self._parts = [part[:0].copy()]

    def whole(self) -> Array:
        """All the parts, of which there must be one. Nothing can be added afterwards."""
        if self._file is None:
            return np.concatenate(self._parts)
        like = self._parts[0]
        return np.frombuffer(_mapped(self._file), like.dtype).reshape(-1, *like.shape[1:])


class Stack:
    """Runs of items that are given a part at a time: their starts, and then the items' columns."""

    def __init__(self, room: int | None = None) -> None:
        self._room, self._end = room, 0
        self._columns = [Column(room)]
        self._columns[0].add(np.zeros(1, np.int64))

    def add(self, starts: Array, *columns: Array) -> None:
        self._columns += [Column(self._room) for _ in columns[len(self._columns) - 1 :]]
        for column, part in zip(self._columns, (starts[1:] + self._end, *columns), strict=True):
            column.add(part)
        self._end += int(starts[-1])

    def whole(self) -> list[Array]:
        return [column.whole() for column in self._columns]


class Shelf:
    """Keeps copies of many small arrays in a few files."""

    def __init__(self) -> None:
        self._free = np.zeros(0, np.uint8)
        self._size = 0

    def put(self, array: Array) -> Array:
        self._size += array.nbytes
        if self._size <= IN_MEMORY or not array.nbytes:
            return array
        if array.nbytes > len(self._free):
            self._free = zeros(max(array.nbytes, min(self._size, SHELF)), np.uint8)
        kept = self._free[: array.nbytes].view(array.dtype).reshape(array.shape)
        kept[...] = array
        self._free = self._free[-(-array.nbytes // 64) * 64 :]
        return kept


def zeros(shape: int | tuple[int, ...], dtype: DTypeLike) -> Array:
    """An array to fill in."""
    size = np.dtype(dtype).itemsize * (math.prod(shape) if isinstance(shape, tuple) else int(shape))
    if size <= IN_MEMORY:
        return np.zeros(shape, dtype)
    file, nothing = _new_file(), memoryview(bytes(IN_MEMORY))
    # Written out, so that a full disk is an error here. In a sparse file it would be a crash later.
    for first in range(0, size, len(nothing)):
        file.write(nothing[: size - first])
    return np.frombuffer(_mapped(file), dtype).reshape(shape)


def stacked(parts: Iterable[Rows], room: int | None = None) -> Rows:
    """All the rows of the parts, in order."""
    stack = Stack(room)
    stack.add(*Rows.marking([]))
    for part in parts:
        stack.add(*part)
    return Rows(*stack.whole())


def ranges(starts: Array, weight: int = 1) -> Iterator[tuple[int, int]]:
    """The first and the end of the runs in each block. An item counts as `weight` entries."""
    first, height, most = 0, len(starts) - 1, max(BLOCK // weight, 1)
    while first < height:
        end = int(np.searchsorted(starts, starts[first] + most, "right")) - 1
        end = min(max(end, first + 1), first + most)
        yield first, end
        first = end


def between(rows: Rows, first: int, end: int) -> Rows:
    """Those rows, without a copy of their entries."""
    low, high = rows.starts[first], rows.starts[end]
    return Rows(rows.starts[first : end + 1] - low, rows.columns[low:high], rows.values[low:high])


def blocks(rows: Rows) -> Iterator[Rows]:
    """The rows, a block at a time."""
    return (between(rows, first, end) for first, end in ranges(rows.starts))


def column_counts(rows: Rows, width: int) -> Array:
    """How many entries each column has."""
    counts = np.zeros(width, np.int64)
    for block in blocks(rows):
        counts += np.bincount(block.columns, minlength=width)
    return counts


def transposed(rows: Rows, width: int) -> Rows:
    """For each column, its rows in order."""
    starts = starts_of(column_counts(rows, width))
    columns, values = zeros(starts[-1], np.int32), zeros(starts[-1], np.float32)
    filled = starts[:-1].copy()
    for first, end in ranges(rows.starts):
        turned = between(rows, first, end).matrix(width).tocsc()
        lengths = np.diff(turned.indptr)
        places = np.arange(len(turned.data)) + np.repeat(filled - turned.indptr[:-1], lengths)
        columns[places], values[places] = turned.indices + first, turned.data
        filled += lengths
    return Rows(starts, columns, values)


def _new_file() -> IO[bytes]:
    return tempfile.TemporaryFile(prefix="laff-", dir=scratch.current())


def _mapped(file: IO[bytes]) -> mmap.mmap:
    with file:
        file.flush()
        return mmap.mmap(file.fileno(), 0)
