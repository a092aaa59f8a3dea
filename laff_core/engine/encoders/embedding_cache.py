"""A cache of texts' embeddings, keyed by a hash of their pieces."""

import hashlib
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from laff_core.engine import spill
from laff_core.engine.arrays import Array, Csr, kernel
from laff_core.progress import Listener, Progress

READ_AT_ONCE = 512
# Texts are read in order of length, which saves padding, within runs of this many.
SORTED_AT_ONCE = 250_000


class _HashTable(NamedTuple):
    """A hash table with open addressing. A key of zero marks a free slot."""

    keys: Array
    rows: Array


class EmbeddingCache:
    """Embeddings in half precision, in files of `folder` if they are many."""

    def __init__(self, folder: Path | None) -> None:
        self._folder = folder
        self._parts: list[tuple[_HashTable, Array]] = []

    def add(self, texts: Csr, read: Callable[[Csr], Array], listener: Listener) -> None:
        """Read each distinct text that is not cached yet."""
        slots = 3 * texts.height // 2 + 1
        table = _HashTable(*(spill.zeros(slots, np.int64, self._folder) for _ in range(2)))
        vectors, size = spill.ArrayBuilder(self._folder), 0
        for first in range(0, texts.height, SORTED_AT_ONCE):
            run = spill.between(texts, first, min(first + SORTED_AT_ONCE, texts.height))
            keys, lengths = _keys(run), np.diff(run.indptr)
            new = np.sort(np.unique(keys, return_index=True)[1])
            for known in (table, *(known for known, _ in self._parts)):
                new = new[_find(known, keys[new]) < 0]
            new = new[np.argsort(lengths[new], kind="stable")]
            work = np.cumsum(lengths[new] + 1)
            for at in range(0, len(new), READ_AT_ONCE):
                done = first + run.height * work[at] / work[-1]
                listener(Progress("Encoding the text", done / texts.height))
                vectors.add(read(run.take(new[at : at + READ_AT_ONCE])).astype(np.float16))
            _enter(table, keys[new], size)
            size += len(new)
        if size:
            self._parts.append((table, vectors.whole()))

    def get(self, texts: Csr) -> Array | None:
        """[texts, width], or None unless all of them are cached."""
        if not self._parts or not texts.height:
            return None
        keys, lacking = _keys(texts), texts.height
        found = np.empty((texts.height, self._parts[0][1].shape[1]), np.float32)
        for table, vectors in self._parts:
            rows = _find(table, keys)
            found[rows >= 0] = vectors[rows[rows >= 0]]
            lacking -= int((rows >= 0).sum())
        return None if lacking else found


def _keys(texts: Csr) -> Array:
    digests = (
        hashlib.blake2b(texts.columns[start:end].tobytes(), digest_size=8).digest()
        for start, end in pairwise(texts.indptr.tolist())
    )
    return np.maximum(np.frombuffer(b"".join(digests), np.int64) & (2**63 - 1), 1)


@kernel
def _slot(table: _HashTable, key: int) -> int:
    slot = key % len(table.keys)
    while table.keys[slot] != 0 and table.keys[slot] != key:
        slot = (slot + 1) % len(table.keys)
    return slot


@kernel
def _enter(table: _HashTable, keys: Array, first: int) -> None:
    for at, key in enumerate(keys):
        slot = _slot(table, key)
        table.keys[slot], table.rows[slot] = key, first + at


@kernel
def _find(table: _HashTable, keys: Array) -> Array:
    rows = np.empty(len(keys), np.int64)
    for at, key in enumerate(keys):
        slot = _slot(table, key)
        rows[at] = table.rows[slot] if table.keys[slot] else -1
    return rows
