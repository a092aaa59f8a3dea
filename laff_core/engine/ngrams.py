"""Character n-grams of the labels' names, and how much of each name a segment has."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from laff_core.corpus.records import Label
from laff_core.engine.arrays import Array, Csr, indptr_of, kernel, row_ids
from laff_core.engine.mentions import QUALIFIER
from laff_core.engine.tokens import fold

# Characters in an n-gram. From Thai on, a script has far more letters, or no spaces.
LENGTH, DENSE_LENGTH, FIRST_DENSE = 4, 2, 0xE00
BUCKET_BITS = 21
SYNONYMS = 2
# A name is looked for only where a segment has one of its few rarest n-grams.
FILED_UNDER = 2
# IDF is summed in whole numbers of this unit, which a processor adds sooner than fractions.
UNIT = 2.0**-22


class NgramIndex(NamedTuple):
    """The names' n-grams, numbered from 0, with each one's share of its name."""

    numbers: Array  # [buckets]: its n-gram's number, or -1
    names: Csr
    weights: Array  # [names]: the sum of its n-grams' IDF
    labels: Array  # [names]
    name_starts: Array  # [labels + 1]
    qualifiers: Csr  # by label
    filed_starts: Array  # [n-grams + 1]
    filed: Array  # names
    scales: Array  # [filed]: from units to a share of the name
    # A copy of each filed name's n-grams, so that all under one n-gram are read in one run.
    gram_starts: Array  # [filed + 1]
    grams: Array
    units: Array  # [n-grams]: IDF

    @classmethod
    def of(cls, labels: Sequence[Label]) -> "NgramIndex":
        own = list(map(wordings_of, labels))
        texts = [name for names in own for name in names]
        brackets = [
            x[0] if y.name.endswith(")") and (x := QUALIFIER.search(y.name)) else "" for y in labels
        ]
        every = np.arange(1 << BUCKET_BITS, dtype=np.int32)
        parts = [_ngrams(x, every, len(every)) for x in (texts, brackets)]
        used = np.zeros(len(every), bool)
        used[parts[0].columns] = used[parts[1].columns] = True
        count = int(used.sum())
        numbers = np.full_like(every, -1)
        numbers[used] = every[:count]
        names, qualifiers = (x._replace(columns=numbers[x.columns]) for x in parts)

        uses = np.bincount(names.columns, minlength=count)
        idf = np.log((names.height + 1) / (uses + 0.5)).astype(np.float32)
        (names, weights), (qualifiers, _) = _shares(names, idf), _shares(qualifiers, idf)
        owners = row_ids(names.indptr)
        rarest = np.argsort(owners * (names.height + 1) + uses[names.columns], kind="stable")
        rarest = rarest[np.arange(len(owners)) - names.indptr[owners] < FILED_UNDER]
        entries = rarest[np.argsort(names.columns[rarest], kind="stable")]
        filed, starts = names.take(owners[entries]), indptr_of(list(map(len, own)))
        return cls(
            numbers,
            names,
            weights,
            row_ids(starts),
            starts,
            qualifiers,
            indptr_of(np.bincount(names.columns[entries], minlength=count)),
            owners[entries].astype(np.int32),
            np.float32(UNIT) / weights[owners[entries]],
            filed.indptr,
            filed.columns.astype(np.uint16 if count <= 1 << 16 else np.uint32),
            np.rint(idf / UNIT).astype(np.int32),
        )

    def read(self, texts: Sequence[str]) -> Csr:
        """Each text's distinct n-grams, of those that some name has."""
        return _ngrams(texts, self.numbers, len(self.filed_starts) - 1)

    def find(self, segments: Csr, least: float) -> Csr:
        """For each segment, the names of which it has the `least` share. One may be there twice."""
        starts, ends = self.filed_starts[segments.columns], self.filed_starts[segments.columns + 1]
        room = int((ends - starts).sum())
        longest = int((self.gram_starts[ends] - self.gram_starts[starts]).max(initial=0))
        return Csr(*_find(self, segments, least, room, longest))


def wordings_of(label: Label) -> list[str]:
    """The names of a label that are indexed."""
    names = label.name, *label.synonyms[:SYNONYMS], *(x.name for x in label.translations if x.name)
    return [QUALIFIER.sub("", name) if name.endswith(")") else name for name in names]


def _ngrams(texts: Sequence[str], numbers: Array, count: int) -> Csr:
    folded = list(map(fold, texts))
    codes = np.frombuffer("".join(folded).encode("utf-32-le", "replace"), np.int32)
    indptr, columns = _hashed(codes, indptr_of(list(map(len, folded))), numbers, count)
    return Csr(indptr, columns, np.ones(len(columns), np.float32))


def _shares(texts: Csr, idf: Array) -> tuple[Csr, Array]:
    """With each n-gram's share of its text's IDF, and those totals."""
    owners, weights = row_ids(texts.indptr), idf[texts.columns]
    totals = np.bincount(owners, weights, texts.height).astype(np.float32)
    return texts._replace(values=weights / totals[owners]), totals


@kernel
def _hashed(codes: Array, starts: Array, numbers: Array, count: int) -> tuple[Array, Array]:
    """A word is padded at its start alone, since its end is what inflection changes."""
    indptr, found = np.zeros(len(starts), np.int64), np.empty(len(codes), np.int32)
    last_seen, size = np.zeros(count + 1, np.int32), 0
    for text in range(len(starts) - 1):
        first, end = starts[text], size
        for at in range(starts[text], starts[text + 1]):
            code = codes[at]
            plain = code < 0xC0 or 0x2000 <= code < 0x3040 or 0xFF00 <= code < 0xFF21
            if plain and not (97 <= code <= 122 or 48 <= code <= 57):
                first = at + 1
                continue
            length = DENSE_LENGTH if code >= FIRST_DENSE else LENGTH
            if at + 1 - first < max(length - 1, 2):
                continue
            key = 0
            for place in range(max(first, at + 1 - length), at + 1):
                key = (key + codes[np.uint64(place)]) * 0x2545F4914F6CDD1D
                key ^= key >> 29
            found[end] = (key * 0x2545F4914F6CDD1D >> 40) & ((1 << BUCKET_BITS) - 1)
            end += 1
        # A loop of its own, without branches, so that its reads from memory overlap.
        for at in range(size, end):
            found[at] = numbers[found[at]]
        last_seen[0] = text + 1
        for at in range(size, end):
            number = found[size] = found[at]
            size += last_seen[number + 1] <= text
            last_seen[number + 1] = text + 1
        indptr[text + 1] = size
    return indptr, found[:size]


@kernel
def _find(
    index: NgramIndex, segments: Csr, least: float, room: int, longest: int
) -> tuple[Array, Array, Array]:
    """A name's share is a difference of running sums, so that no loop is as short as one name."""
    indptr, size = np.zeros(len(segments.indptr), np.int64), 0
    names, shares = np.empty(room, np.int32), np.empty(room, np.float32)
    present, sums = np.zeros(len(index.units), np.int32), np.zeros(longest + 1, np.int64)
    for segment in range(len(indptr) - 1):
        own = segments.columns[segments.indptr[segment] : segments.indptr[segment + 1]]
        for gram in own:
            present[gram] = index.units[gram]
        for gram in own:
            first, end = index.filed_starts[gram], index.filed_starts[gram + 1]
            low, total = index.gram_starts[first], 0
            for at in range(np.uint64(index.gram_starts[end] - low)):
                total += present[np.uint32(index.grams[np.uint64(low) + at])]
                sums[at + np.uint64(1)] = total
            before = 0
            for entry in range(np.uint64(first), np.uint64(end)):
                after = sums[np.uint64(index.gram_starts[entry + np.uint64(1)] - low)]
                share = np.float32(after - before) * index.scales[entry]
                names[np.uint64(size)], shares[np.uint64(size)] = index.filed[entry], share
                # Three of five equal n-grams must not fail by rounding.
                size, before = size + (share >= least - 1e-6), after
        for gram in own:
            present[gram] = 0
        indptr[segment + 1] = size
    return indptr, names[:size], shares[:size]
