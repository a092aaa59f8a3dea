"""TF-IDF over hashed word stems and pairs of them. A title's terms also count on their own."""

from collections.abc import Sequence

import numpy as np

from laff_core.engine.arrays import Array, Csr, kernel, row_ids
from laff_core.engine.files import NamedArrays, StoredModel
from laff_core.engine.tokens import Tokens

BUCKET_BITS = 23
MAX_TERMS = 600_000
TITLE_WEIGHT = 0.7
SIGNATURE_WIDTH = 256


def count_terms(tokens: Tokens) -> Csr:
    """How often each bucket occurs in each document. Odd buckets hold the title's terms."""
    return Csr(*_count(tokens))


class TermWeights:
    """The buckets worth keeping, commonest first, and their inverse document frequencies."""

    def __init__(self, buckets: Array, idf: Array) -> None:
        self.buckets, self.idf = buckets, idf
        self._columns = np.full(1 << BUCKET_BITS, -1, np.int32)
        self._columns[buckets] = np.arange(len(buckets))

    @classmethod
    def fit(cls, parts: Sequence[Csr]) -> "TermWeights":
        """Keep terms that at least two documents share."""
        frequency = np.zeros(1 << BUCKET_BITS, np.int32)
        for part in parts:
            np.add.at(frequency, part.columns, np.int32(1))
        buckets = np.flatnonzero(frequency >= 2)
        buckets = buckets[np.argsort(-frequency[buckets], kind="stable")][:MAX_TERMS]
        documents = sum(part.height for part in parts)
        idf = np.log((1 + documents) / frequency[buckets]) + 0.5
        return cls(buckets.astype(np.int32), idf.astype(np.float32))

    def save(self) -> NamedArrays:
        return {"terms/buckets": self.buckets, "terms/idf": self.idf}

    @classmethod
    def load(cls, stored: StoredModel) -> "TermWeights":
        size = len(stored.arrays["terms/idf"])
        buckets = stored.indices("terms/buckets", size, 1 << BUCKET_BITS)
        return cls(buckets, stored.floats("terms/idf", size))

    def weigh(self, counts: Csr) -> Csr:
        """One vector of unit length for each document."""
        return Csr(*_weigh(counts, self._columns, self.idf))

    def signatures(self, counts: Csr) -> Array:
        """Short dense vectors whose cosines are close to those of the weighed ones."""
        weighed = self.weigh(counts)
        turns, slots = np.divmod(weighed.columns, SIGNATURE_WIDTH)
        cells = row_ids(weighed.indptr) * SIGNATURE_WIDTH + slots
        signed = np.where(turns % 2, weighed.values, -weighed.values)
        sums = np.bincount(cells, signed, counts.height * SIGNATURE_WIDTH)
        return sums.reshape(counts.height, SIGNATURE_WIDTH).astype(np.float32)


@kernel
def _count(tokens: Tokens) -> tuple[Array, Array, Array]:
    documents = len(tokens.segment_starts) - 1
    starts = np.zeros(documents + 1, np.int64)
    buckets = np.empty(4 * len(tokens.stems), np.int32)
    counts = np.zeros(len(buckets), np.float32)
    size = 0
    for document in range(documents):
        first, end = tokens.segment_starts[document], tokens.segment_starts[document + 1]
        room = 16
        while room < 6 * (tokens.word_starts[end] - tokens.word_starts[first]):
            room *= 2
        table = np.full(room, -1, np.int32)  # Open addressing, from bucket to its place.
        for segment in range(first, end):
            for word in range(tokens.word_starts[segment], tokens.word_starts[segment + 1]):
                for variant in range(4 if tokens.in_title[segment] else 2):
                    key = tokens.stems[word]
                    if variant % 2:
                        if word == tokens.word_starts[segment]:
                            continue
                        key += (tokens.stems[word - 1] + 1) * 1_000_000_007
                    mixed = (key * 0x2545F4914F6CDD1D >> 40) & ((1 << BUCKET_BITS - 1) - 1)
                    bucket = 2 * mixed + variant // 2
                    slot = mixed & (room - 1)
                    while table[slot] >= 0 and buckets[table[slot]] != bucket:
                        slot = (slot + 1) & (room - 1)
                    if table[slot] < 0:
                        table[slot], buckets[size] = size, bucket
                        size += 1
                    counts[table[slot]] += 1
        starts[document + 1] = size
    return starts, buckets[:size].copy(), counts[:size].copy()


@kernel
def _weigh(counts: Csr, column_of: Array, idf: Array) -> tuple[Array, Array, Array]:
    starts = np.zeros_like(counts.indptr)
    columns, values = np.empty_like(counts.columns), np.empty_like(counts.values)
    fields = np.empty(len(columns), np.int8)
    size = 0
    for row in range(len(starts) - 1):
        squares = np.zeros(2)
        for at in range(counts.indptr[row], counts.indptr[row + 1]):
            column = column_of[counts.columns[at]]
            if column >= 0:
                count = counts.values[at]
                value = idf[column] * (1 + np.log(count)) if count > 1 else idf[column]
                columns[size], values[size], fields[size] = column, value, counts.columns[at] & 1
                squares[fields[size]] += value * value
                size += 1
        starts[row + 1] = size
        whole = np.sqrt(1 + TITLE_WEIGHT**2) if squares[1] else 1.0
        scales = np.array([1.0, TITLE_WEIGHT]) / (np.sqrt(squares) * whole + 1e-12)
        for at in range(starts[row], size):
            values[at] *= scales[fields[at]]
    return starts, columns[:size].copy(), values[:size].copy()
