"""The spelling signal: how much of a name's character n-grams a segment has.

That finds a name inside a compound, in an inflection that its stemmer misses, and in a script
without spaces. It also tells whether a name's bracketed qualifier is there.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from laff_core.engine.arrays import Array, Csr, kernel, row_ids
from laff_core.engine.batch import Batch
from laff_core.engine.evidence import Explanation, Shown
from laff_core.engine.files import NamedArrays, StoredModel
from laff_core.engine.lexicon import Lexicon
from laff_core.engine.ngrams import NgramIndex, wordings_of
from laff_core.engine.proposals import largest
from laff_core.engine.results import Reason
from laff_core.engine.scores import Scores
from laff_core.engine.signals.base import (
    Columns,
    TrainableSignal,
    TrainingData,
    TrainingDocuments,
    UpdateData,
)
from laff_core.engine.tokens import WORD
from laff_core.progress import Listener

LEAST_PROPOSED, PROPOSAL, LEAST_SHOWN = 0.6, 5.0, 0.85
# Short names turn up inside other words by chance. This much weight is half as sure as a long one.
HALF_SURE = 15.0
FEATURES = ("best", "in title", "segments", "weight", "qualifier")
_BEST, _IN_TITLE, _SEGMENTS, _WEIGHT, _QUALIFIER = range(len(FEATURES))


@dataclass(frozen=True, eq=False)
class SpellingSignal(TrainableSignal):
    """Fuzzy matching of names. It learns nothing: the lexicon has their index."""

    lexicon: Lexicon

    leave_one_out_sources = ("spelling",)

    @classmethod
    def fit(cls, data: TrainingData, listener: Listener) -> Self:
        return cls(data.setup.lexicon)

    def update(self, data: UpdateData, listener: Listener) -> Self:
        return self.fit(data, listener)

    def propose(self, batch: Batch) -> Csr:
        index = self.lexicon.ngrams
        indptr, names, shares = index.find(batch.cached(self._segments), LEAST_PROPOSED)
        weights, labels = index.weights[names], index.labels[names].astype(np.int32)
        logits = PROPOSAL * shares * shares * weights / (weights + HALF_SURE)
        return largest(Csr(indptr[batch.segment_starts], labels, logits), len(self.lexicon.labels))

    def features(self, batch: Batch, scores: Scores, earlier: Mapping[str, Array]) -> Columns:
        found, _ = self._compare(batch, scores)
        starts = self.lexicon.ngrams.qualifiers.indptr
        qualified = starts[scores.candidates + 1] > starts[scores.candidates]
        columns = {f"spelling: {name}": found[:, :, at] for at, name in enumerate(FEATURES)}
        return columns | {"spelling: qualified": qualified}

    def explain(self, batch: Batch, scores: Scores, shown: Shown) -> Explanation:
        """The word that holds most of a name, for a label whose name was not found as it is."""
        found, segments = self._compare(batch, scores)
        named = np.maximum.reduceat(scores.mention_kinds, scores.segment_starts[:-1]) >= 0
        cells, read = (shown.documents, shown.slots), self.lexicon.ngrams.read
        reasons: list[list[Reason]] = [[] for _ in shown.slots]
        for item in np.flatnonzero((found[:, :, _BEST][cells] >= LEAST_SHOWN) & ~named[cells]):
            example, place = batch.examples[shown.documents[item]], int(segments[cells][item])
            span, names = example.spans[place], wordings_of(self.lexicon.labels[shown.labels[item]])
            words = list(WORD.finditer(example.quote(span)))
            grams = read([word[0] for word in words])
            shared = np.isin(grams.columns, read(names).columns)
            word = words[np.bincount(row_ids(grams.indptr), shared, len(words)).argmax()]
            extent = span.start + word.start(), span.start + word.end()
            reasons[item].append(Reason(f"“{word[0][:40]}” resembles its name", place, *extent))
        return {"reasons": reasons}

    def save(self) -> NamedArrays:
        return {}

    @classmethod
    def load(cls, stored: StoredModel, lexicon: Lexicon, documents: TrainingDocuments) -> Self:
        return cls(lexicon)

    def _segments(self, batch: Batch) -> Csr:
        return self.lexicon.ngrams.read([x.quote(span) for x in batch.examples for span in x.spans])

    def _compare(self, batch: Batch, scores: Scores) -> tuple[Array, Array]:
        def compare(batch: Batch) -> tuple[Array, Array]:
            segments, starts = batch.cached(self._segments), batch.segment_starts
            index = self.lexicon.ngrams
            most_names = int(np.diff(index.name_starts).max())
            shares = np.zeros((most_names + 1, np.diff(starts).max()))
            return _compare(index, segments, starts, batch.in_title, scores.candidates, shares)

        return batch.cached(compare, key=(self, scores.candidates.tobytes()))


@kernel
def _compare(
    index: NgramIndex,
    segments: Csr,
    starts: Array,
    in_title: Array,
    candidates: Array,
    shares: Array,
) -> tuple[Array, Array]:
    """[documents, candidates, FEATURES], and the place of the segment that has the most.

    `shares` is room for each segment's share of a label's names, and then of its qualifier.
    """
    found = np.zeros((candidates.shape[0], candidates.shape[1], len(FEATURES)), np.float32)
    places = np.zeros(candidates.shape, np.int64)
    # Linked lists of each n-gram's occurrences, which are numbered from 1.
    latest = np.zeros(len(index.filed_starts), np.uint32)
    earlier = np.zeros(len(segments.columns) + 1, np.uint32)
    owners = np.zeros(len(earlier), np.uint32)
    for document in range(len(candidates)):
        first, count = starts[document], starts[document + 1] - starts[document]
        low = segments.indptr[first]
        for place in range(count):
            for at in range(segments.indptr[first + place], segments.indptr[first + place + 1]):
                gram = segments.columns[at]
                earlier[at + 1], owners[at + 1], latest[gram] = latest[gram], place, at + 1
        for slot in range(candidates.shape[1]):
            label = candidates[document, slot]
            name, names = index.name_starts[label], index.name_starts[label + 1]
            names -= name
            for own in range(names + 1):
                texts, row = (index.names, name + own) if own < names else (index.qualifiers, label)
                for at in range(texts.indptr[row], texts.indptr[row + 1]):
                    link = latest[np.uint32(texts.columns[at])]
                    while link > low:
                        shares[own, owners[link]] += texts.values[at]
                        link = earlier[link]
            best, weight, titled, total, qualified = np.float32(0), 0.0, 0.0, 0.0, 0.0
            for place in range(count):
                most = 0.0
                for own in range(names):
                    share, shares[own, place] = shares[own, place], 0
                    most = max(most, share)
                    if share > best:
                        best, weight = np.float32(share), share * index.weights[name + own]
                        places[document, slot] = place
                titled, total = max(titled, most * in_title[first + place]), total + most**4
                qualified, shares[names, place] = max(qualified, shares[names, place]), 0
            cell = found[document, slot]
            cell[_BEST], cell[_IN_TITLE], cell[_QUALIFIER] = best, titled, qualified
            cell[_SEGMENTS], cell[_WEIGHT] = np.log1p(total), np.log1p(weight)
    return found, places
