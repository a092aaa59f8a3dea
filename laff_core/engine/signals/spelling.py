"""The spelling signal: how much of a name's character n-grams a segment has.

That finds a name inside a compound, in an inflection that its stemmer misses, and in a script
without spaces. It also tells whether a name's bracketed qualifier is there.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from laff_core.corpus.records import Label
from laff_core.engine.arrays import Array, Csr, indptr_of, kernel, row_ids
from laff_core.engine.batch import Batch
from laff_core.engine.evidence import Explanation, Shown
from laff_core.engine.files import NamedArrays, StoredModel
from laff_core.engine.lexicon import Lexicon
from laff_core.engine.mentions import QUALIFIER
from laff_core.engine.results import Reason
from laff_core.engine.scores import Scores
from laff_core.engine.signals.base import (
    Columns,
    TrainableSignal,
    TrainingData,
    TrainingDocuments,
    UpdateData,
)
from laff_core.engine.tokens import WORD, fold
from laff_core.progress import Listener

# Characters in an n-gram. From Thai on, a script has far more letters, or no spaces.
LENGTH, DENSE_LENGTH, FIRST_DENSE = 4, 2, 0xE00
BUCKET_BITS = 21
SYNONYMS = 2
# A name is looked for only where a segment has one of its few rarest n-grams.
FILED_UNDER = 2
LEAST_PROPOSED, PROPOSAL, LEAST_SHOWN = 0.6, 5.0, 0.85
# Short names turn up inside other words by chance. This much weight is half as sure as a long one.
HALF_SURE = 15.0
FEATURES = ("best", "in title", "segments", "weight", "qualifier")
_BEST, _IN_TITLE, _SEGMENTS, _WEIGHT, _QUALIFIER = range(len(FEATURES))


class NgramIndex(NamedTuple):
    """The names' n-grams, with each one's share of its name."""

    names: Csr
    weights: Array  # [names]: the sum of its n-grams' IDF
    labels: Array  # [names]
    name_starts: Array  # [labels + 1]
    qualifiers: Csr  # by label
    filed: Csr  # by bucket: names


@dataclass(frozen=True, eq=False)
class SpellingSignal(TrainableSignal):
    """Fuzzy matching of names. It learns nothing, and indexes them when first needed."""

    labels: Sequence[Label]

    leave_one_out_sources = ("spelling",)

    @classmethod
    def fit(cls, data: TrainingData, listener: Listener) -> Self:
        return cls(data.setup.lexicon.labels)

    def update(self, data: UpdateData, listener: Listener) -> Self:
        return self if data.setup.lexicon.labels is self.labels else self.fit(data, listener)

    def propose(self, batch: Batch) -> Csr:
        found = _proposals(self._index, batch.cached(_segment_ngrams), batch.segment_starts)
        return Csr.of(PROPOSAL * sparse.csr_array(found))

    def features(self, batch: Batch, scores: Scores, earlier: Mapping[str, Array]) -> Columns:
        found, _ = self._compare(batch, scores)
        qualified = np.diff(self._index.qualifiers.indptr)[scores.candidates] > 0
        columns = {f"spelling: {name}": found[:, :, at] for at, name in enumerate(FEATURES)}
        return columns | {"spelling: qualified": qualified}

    def explain(self, batch: Batch, scores: Scores, shown: Shown) -> Explanation:
        """The word that holds most of a name, for a label whose name was not found as it is."""
        found, segments = self._compare(batch, scores)
        named = np.maximum.reduceat(scores.mention_kinds, scores.segment_starts[:-1]) >= 0
        cells = shown.documents, shown.slots
        reasons: list[list[Reason]] = [[] for _ in shown.slots]
        for item in np.flatnonzero((found[:, :, _BEST][cells] >= LEAST_SHOWN) & ~named[cells]):
            example, place = batch.examples[shown.documents[item]], int(segments[cells][item])
            span, names = example.spans[place], _wordings(self.labels[shown.labels[item]])
            words = list(WORD.finditer(example.quote(span)))
            grams = _ngrams([word[0] for word in words])
            shared = np.isin(grams.columns, _ngrams(names).columns)
            word = words[np.bincount(row_ids(grams.indptr), shared, len(words)).argmax()]
            extent = span.start + word.start(), span.start + word.end()
            reasons[item].append(Reason(f"“{word[0][:40]}” resembles its name", place, *extent))
        return {"reasons": reasons}

    def save(self) -> NamedArrays:
        return {}

    @classmethod
    def load(cls, stored: StoredModel, lexicon: Lexicon, documents: TrainingDocuments) -> Self:
        return cls(lexicon.labels)

    @cached_property
    def _index(self) -> NgramIndex:
        wordings = list(map(_wordings, self.labels))
        names = _ngrams([name for own in wordings for name in own])
        qualifiers = _ngrams([x[0] if (x := QUALIFIER.search(y.name)) else "" for y in self.labels])
        uses = np.bincount(names.columns, minlength=1 << BUCKET_BITS)
        idf = np.log((names.height + 1) / (uses + 0.5)).astype(np.float32)
        (names, weights), (qualifiers, _) = _shares(names, idf), _shares(qualifiers, idf)
        owners = row_ids(names.indptr)
        rarest = np.lexsort((uses[names.columns], owners))
        rarest = rarest[np.arange(len(owners)) - names.indptr[owners] < FILED_UNDER]
        entries = np.ones(len(rarest)), (names.columns[rarest], owners[rarest])
        filed = Csr.of(sparse.csr_array(entries, (len(uses), names.height)))
        starts = indptr_of(list(map(len, wordings)))
        return NgramIndex(names, weights, row_ids(starts), starts, qualifiers, filed)

    def _compare(self, batch: Batch, scores: Scores) -> tuple[Array, Array]:
        def compare(batch: Batch) -> tuple[Array, Array]:
            segments = batch.cached(_segment_ngrams), batch.segment_starts, batch.in_title
            return _compare(self._index, *segments, scores.candidates)

        return batch.cached(compare, key=(self, scores.candidates.tobytes()))


def _wordings(label: Label) -> list[str]:
    names = label.name, *label.synonyms[:SYNONYMS], *(x.name for x in label.translations if x.name)
    return [QUALIFIER.sub("", name) if name.endswith(")") else name for name in names]


def _segment_ngrams(batch: Batch) -> Csr:
    return _ngrams([example.quote(span) for example in batch.examples for span in example.spans])


def _ngrams(texts: Sequence[str]) -> Csr:
    """Each text's distinct n-grams, as buckets."""
    folded = list(map(fold, texts))
    codes = np.frombuffer("".join(folded).encode("utf-32-le", "replace"), np.int32)
    return Csr(*_hashed(codes.copy(), indptr_of(list(map(len, folded)))))


def _shares(texts: Csr, idf: Array) -> tuple[Csr, Array]:
    """With each n-gram's share of its text's IDF, and those totals."""
    owners, weights = row_ids(texts.indptr), idf[texts.columns]
    totals = np.bincount(owners, weights, texts.height).astype(np.float32)
    return texts._replace(values=weights / totals[owners]), totals


@kernel
def _hashed(codes: Array, starts: Array) -> tuple[Array, Array, Array]:
    """A word is padded at its start alone, since its end is what inflection changes."""
    indptr, buckets = np.zeros_like(starts), np.empty(len(codes), np.int32)
    last_seen, size = np.full(1 << BUCKET_BITS, -1, np.int32), 0
    for text in range(len(starts) - 1):
        first = starts[text]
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
                key = (key + codes[place]) * 0x2545F4914F6CDD1D
                key ^= key >> 29
            bucket = (key * 0x2545F4914F6CDD1D >> 40) & ((1 << BUCKET_BITS) - 1)
            if last_seen[bucket] != text:
                last_seen[bucket], buckets[size] = text, bucket
                size += 1
        indptr[text + 1] = size
    return indptr, buckets[:size].copy(), np.ones(size, np.float32)


@kernel
def _share(texts: Csr, row: int, present: Array) -> float:
    share = 0.0
    for at in range(texts.indptr[row], texts.indptr[row + 1]):
        share += texts.values[at] * present[np.uint32(texts.columns[at])]
    return share


@kernel
def _proposals(index: NgramIndex, segments: Csr, starts: Array) -> Array:
    """[documents, labels] from 0 to 1."""
    present = np.zeros(1 << BUCKET_BITS, np.uint8)
    found = np.zeros((len(starts) - 1, len(index.name_starts) - 1), np.float32)
    for document in range(len(found)):
        for segment in range(starts[document], starts[document + 1]):
            own = segments.columns[segments.indptr[segment] : segments.indptr[segment + 1]]
            present[own] = 1
            for bucket in own:
                for at in range(index.filed.indptr[bucket], index.filed.indptr[bucket + 1]):
                    name = index.filed.columns[at]
                    share = _share(index.names, name, present)
                    if share >= LEAST_PROPOSED:
                        label, weight = index.labels[name], index.weights[name]
                        sure = share * share * weight / (weight + HALF_SURE)
                        found[document, label] = max(found[document, label], sure)
            present[own] = 0
    return found


@kernel
def _compare(
    index: NgramIndex, segments: Csr, starts: Array, in_title: Array, candidates: Array
) -> tuple[Array, Array]:
    """[documents, candidates, FEATURES], and the place of the segment that has the most."""
    found = np.zeros((candidates.shape[0], candidates.shape[1], len(FEATURES)), np.float32)
    places, present = np.zeros(candidates.shape, np.int64), np.zeros(1 << BUCKET_BITS, np.uint8)
    for document in range(len(candidates)):
        for segment in range(starts[document], starts[document + 1]):
            own = segments.columns[segments.indptr[segment] : segments.indptr[segment + 1]]
            present[own] = 1
            for slot, label in enumerate(candidates[document]):
                row, most = found[document, slot], 0.0
                for name in range(index.name_starts[label], index.name_starts[label + 1]):
                    share = _share(index.names, name, present)
                    most = max(most, share)
                    if share > row[_BEST]:
                        row[_BEST], row[_WEIGHT] = share, np.log1p(share * index.weights[name])
                        places[document, slot] = segment - starts[document]
                row[_IN_TITLE] = max(row[_IN_TITLE], most * in_title[segment])
                row[_SEGMENTS] += most**4
                row[_QUALIFIER] = max(row[_QUALIFIER], _share(index.qualifiers, label, present))
            present[own] = 0
    found[:, :, _SEGMENTS] = np.log1p(found[:, :, _SEGMENTS])
    return found, places
