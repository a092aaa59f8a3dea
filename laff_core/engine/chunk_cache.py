"""Cuts text at white space into chunks, and remembers what was worked out for each."""

import threading
from collections.abc import Callable, Sequence

import numpy as np

from laff_core.engine.arrays import Array, indptr_of, kernel
from laff_core.engine.key_index import KeyIndex, with_room

MOST_CHUNKS, LONGEST_CHUNK = 500_000, 40
# What str.split cuts at. The last entry stands for all later characters.
IS_SPACE = np.array([chr(code).isspace() for code in range(0x3002)])

# From chunks to their analyses, as an index pointer and numbers.
Analyser = Callable[[list[str]], tuple[Array, Array]]


class ChunkCache:
    """Analyses of chunks, found by a 64-bit hash, so that no string is made for a known chunk.

    The chunks met first are the commonest, so nothing is gained by replacing them.
    """

    def __init__(self) -> None:
        self._index = KeyIndex()
        # Both have spare room at the end.
        self._starts, self._codes = np.zeros(1, np.int64), np.zeros(0, np.uint32)
        self._texts: list[str] = []  # Each has some chunks, with spaces between.
        self._lock = threading.Lock()

    def __len__(self) -> int:
        return len(self._index)

    def read(self, texts: Sequence[str], analyse: Analyser) -> tuple[Array, Array]:
        """An index pointer, and for each text its chunks' analyses end to end."""
        text = "".join(texts)
        indptr, keys, extents = _split(text, indptr_of(list(map(len, texts))))
        with self._lock:
            rows = self._index.positions(keys)
            if len(missing := np.flatnonzero(rows < 0)):
                _, firsts, which = np.unique(keys[missing], return_index=True, return_inverse=True)
                firsts = missing[firsts]
                is_long = extents[firsts, 1] - extents[firsts, 0] > LONGEST_CHUNK
                order = np.lexsort((firsts, is_long))
                rows[missing] = len(self) + order.argsort()[which]
                chunks = [text[a:b] for a, b in extents[firsts[order]].tolist()]
                kept = min(int((~is_long).sum()), max(MOST_CHUNKS - len(self), 0))
                self._append(*analyse(chunks))
                self._keep(" ".join(chunks[:kept]), keys[firsts[order[:kept]]])
            starts = indptr_of(self._starts[rows + 1] - self._starts[rows])
            return starts[indptr], _joined(self._codes, self._starts[rows], starts)

    def contents(self, most: int) -> tuple[str, Array, Array]:
        """The first chunks with spaces between them, and their analyses."""
        with self._lock:
            chunks = " ".join(self._texts).split(None, most)[:most]
            starts = self._starts[: len(chunks) + 1].copy()
            return " ".join(chunks), starts, self._codes[: starts[-1]].copy()

    def restore(self, chunks: str, starts: Array, codes: Array) -> None:
        """Take what `contents` gave."""
        keys = _split(chunks, np.array([0, len(chunks)]))[1]
        if len(keys) != len(starts) - 1:
            raise ValueError("its reader's chunks do not fit their analyses")
        self._append(starts, codes)
        self._keep(chunks, keys)

    def _append(self, starts: Array, codes: Array) -> None:
        """Write analyses into the spare room. The next ones replace any that are not kept."""
        size, end = len(self) + 1, self._starts[len(self)]
        self._starts = with_room(self._starts, size + len(starts) - 1)
        self._codes = with_room(self._codes, end + len(codes))
        self._starts[size : size + len(starts) - 1] = end + starts[1:]
        self._codes[end : end + len(codes)] = codes

    def _keep(self, chunks: str, keys: Array) -> None:
        if len(keys):
            self._index.extend(keys)
            self._texts.append(chunks)


def _split(text: str, starts: Array) -> tuple[Array, Array, Array]:
    return _chunks(np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32), starts)


@kernel
def _joined(codes: Array, sources: Array, starts: Array) -> Array:
    """Runs of codes end to end, without an index for each code as NumPy would need."""
    joined = np.empty(starts[-1], np.uint32)
    for run in range(len(sources)):
        for at in range(starts[run], starts[run + 1]):
            joined[at] = codes[sources[run] + at - starts[run]]
    return joined


@kernel
def _chunks(codes: Array, starts: Array) -> tuple[Array, Array, Array]:
    """Where each text's chunks start, their hashes, and their [chunks, 2] extents."""
    indptr, count = np.zeros(len(starts), np.int64), 0
    keys = np.empty(len(codes) // 2 + len(starts), np.int64)
    extents = np.empty((len(keys), 2), np.uint32)
    for text in range(len(starts) - 1):
        begin, end, key = starts[text], starts[text + 1], 0
        for at in range(begin, end + 1):
            if at < end and not IS_SPACE[min(codes[at], len(IS_SPACE) - 1)]:
                key = (key + codes[at] + 1) * 0x2545F4914F6CDD1D
                key ^= key >> 32 & 0xFFFFFFFF
                continue
            if at > begin:
                keys[count], extents[count, 0], extents[count, 1] = key, begin, at
                count += 1
            begin, key = at + 1, 0
        indptr[text + 1] = count
    return indptr, keys[:count], extents[:count]
