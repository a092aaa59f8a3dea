"""The words of labels' names and definitions, which describe a label that has no example yet."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from laff_core.corpus.records import Label
from laff_core.engine.arrays import Array, Csr, indptr_of, row_ids
from laff_core.engine.cues import Phrases, find_phrases
from laff_core.engine.key_index import KeyIndex
from laff_core.engine.tokens import TokenReader

# A word that more labels have says next to nothing, and would be most of the work.
MOST_LABELS_A_WORD = 300


class Overlap(NamedTuple):
    """[segments, labels]: the words that they share. Rows are not sorted, which is slow."""

    cosines: Csr  # Of TF-IDF, with the label's name and definition.
    name_shares: Csr  # How much of the name the segment has, by IDF.


class LabelWords:
    """An inverted index from words and pairs of words to labels."""

    def __init__(self, labels: Sequence[Label], reader: TokenReader) -> None:
        count = len(labels)
        tokens = reader.read_phrases([x.name for x in labels] + [x.definition for x in labels])
        phrases = find_phrases(tokens.word_starts, tokens.stems, longest=2)
        keys, places, found = phrases.incidence(np.arange(2 * count), 2 * count)
        self._phrases = KeyIndex(keys)
        texts = (found[:count] + found[count:] > 0).astype(np.float32)
        uses = np.bincount(texts.indices, minlength=len(keys))
        idf = np.log((count + 1) / (uses + 0.5))
        kept = uses <= MOST_LABELS_A_WORD
        self._texts = _index(texts, idf, 2, kept)
        self._names = _index(found[:count], idf * (phrases.lengths[places] == 1), 1, kept)

    def overlap(self, phrases: Phrases, weights: Array) -> Overlap:
        """For segments' distinct phrases, each with its TF-IDF weight."""
        rows = self._phrases.positions(phrases.keys)
        known = rows >= 0
        entries = weights[known], rows[known], indptr_of(known)[phrases.indptr]
        words = sparse.csr_array(entries, (len(phrases.indptr) - 1, self._texts.shape[0]))
        words.eliminate_zeros()
        products = words @ self._texts, words.sign() @ self._names
        return Overlap(
            *(Csr(x.indptr.astype(np.int64), x.indices.astype(np.int32), x.data) for x in products)
        )


def _index(found: sparse.csr_array, idf: Array, norm: int, kept: Array) -> sparse.csr_array:
    """[phrases, labels] weights, of which each label's have this norm at one."""
    values, labels = idf[found.indices], row_ids(found.indptr)
    lengths = np.bincount(labels, values**norm, found.shape[0]) ** (1 / norm)
    values = (values * kept[found.indices] / np.maximum(lengths, 1e-9)[labels]).astype(np.float32)
    index = sparse.csr_array((values, (found.indices, labels)), found.shape[::-1])
    index.eliminate_zeros()
    return index
