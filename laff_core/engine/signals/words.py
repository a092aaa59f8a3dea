"""The words signal: how often a document uses the words of a name, together or apart.

A report on forest management is full of both words, though it may never join them.
"""

from collections.abc import Mapping

import numpy as np

from laff_core.engine.arrays import Array, Csr, kernel
from laff_core.engine.batch import Batch
from laff_core.engine.mentions import NameIndex
from laff_core.engine.scores import Scores
from laff_core.engine.signals.base import Columns, VocabularySignal

# Among the early uses, one that stands after this many words counts half.
OPENING = 30
# Log counts, for the best of the label's names: of its least used word, and the mean by IDF.
FEATURES = ("least", "mean", "least early", "mean early", "length")
_LENGTH = FEATURES.index("length")


class WordsSignal(VocabularySignal):
    """Term frequencies of the names' words."""

    leave_one_out_sources = ("words",)

    def features(self, batch: Batch, scores: Scores, earlier: Mapping[str, Array]) -> Columns:
        found = np.zeros((*scores.candidates.shape, len(FEATURES)), np.float32)
        languages = np.array(list(map(self.lexicon.reader.language_of, batch.examples)))
        starts = batch.tokens.word_starts[batch.segment_starts]
        for language in set(languages.tolist()):
            finder, own = self.lexicon.names(language), np.flatnonzero(languages == language)
            names, terms = (
                finder.by_label.padded(len(self.lexicon.labels)),
                finder.terms(batch.tokens),
            )
            _count(finder.index, names, finder.idf, terms, starts, own, scores.candidates, found)
        return {f"words: {name}": found[:, :, at] for at, name in enumerate(FEATURES)}


@kernel
def _count(
    index: NameIndex,
    names: Csr,
    idf: Array,
    terms: Array,
    starts: Array,
    documents: Array,
    candidates: Array,
    found: Array,
) -> None:
    """Fill the listed documents' rows of `found`. `terms` has each word's term, or -1."""
    uses = np.zeros((len(idf), 2), np.float32)
    for document in documents:
        first, end = starts[document], starts[document + 1]
        for word in range(first, end):
            if terms[word] >= 0:
                uses[terms[word], 0] += 1
                uses[terms[word], 1] += OPENING / (OPENING + word - first)
        for slot in range(candidates.shape[1]):
            label, row = candidates[document, slot], found[document, slot]
            for at in range(names.indptr[label], names.indptr[label + 1]):
                name = names.columns[at]
                low, high = index.term_starts[name], index.term_starts[name + 1]
                for early in range(2):
                    least, total, weights = 1e9, 0.0, 1e-9
                    for place in range(low, high):
                        term = index.terms[place]
                        count = np.log1p(uses[term, early]) if uses[term, early] else 0.0
                        least, total = min(least, count), total + count * idf[term]
                        weights += idf[term]
                    if total / weights > row[2 * early + 1]:
                        row[2 * early + 1], row[_LENGTH] = total / weights, min(high - low, 6)
                    row[2 * early] = max(row[2 * early], min(least, total / weights))
        for word in range(first, end):
            if terms[word] >= 0:
                uses[terms[word], 0] = uses[terms[word], 1] = 0
