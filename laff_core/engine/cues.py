"""Cue phrases: runs of one to three word stems, and how often each goes with a label."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from laff_core.engine.arrays import Array, kernel, row_ids
from laff_core.engine.batch import Batch
from laff_core.engine.evidence import joined_text, locate_chunks
from laff_core.engine.results import Reason
from laff_core.engine.tokens import TokenReader, Tokens

LONGEST = 3
# A phrase's precision counts as many more misses than were seen, and more for each further word.
UNSEEN_MISSES, MISSES_A_WORD = 2.0, 0.3


class Phrases(NamedTuple):
    """Every phrase of some segments, in order of segment."""

    indptr: Array  # [segments + 1]
    keys: Array  # hashes of the stems
    first_words: Array  # positions in `Tokens`
    lengths: Array

    def firsts(self) -> Array:
        """Whether each is the first of its kind in its segment."""
        return first_of_each(self.indptr, self.keys)

    def incidence(self, texts: Array, height: int) -> tuple[Array, Array, sparse.csr_array]:
        """The distinct keys, each one's first place, and [texts, keys] ones where it occurs.

        `texts` gives the text that each segment is a part of.
        """
        # `np.unique` would sort stably, which takes several times as long.
        order = np.argsort(self.keys)
        keys, is_first = self.keys[order], np.ones(len(order), bool)
        is_first[1:] = keys[1:] != keys[:-1]
        firsts = np.flatnonzero(is_first)
        rows = np.repeat(texts.astype(np.int32), np.diff(self.indptr))[order]
        entries = np.ones(len(rows), bool), rows, np.append(firsts, len(rows)).astype(np.int32)
        found = sparse.csc_array(entries, (height, len(firsts))).tocsr()
        found.sum_duplicates()
        return keys[firsts], np.minimum.reduceat(order, firsts), found.astype(np.float32)


def phrases_of(batch: Batch) -> Phrases:
    """A batch's phrases. Ask through `batch.cached`."""
    return find_phrases(batch.tokens.word_starts, batch.tokens.stems)


def find_phrases(word_starts: Array, stems: Array, longest: int = LONGEST) -> Phrases:
    """The phrases of segments, from their words' stems."""
    return Phrases(*_phrases(word_starts, stems, longest))


def phrase_keys(reader: TokenReader, wordings: Sequence[str]) -> list[int]:
    """The key of each wording, if it is short enough to be a phrase."""
    tokens = reader.read_phrases(wordings)
    phrases, lengths = find_phrases(tokens.word_starts, tokens.stems), np.diff(tokens.word_starts)
    whole = phrases.lengths == lengths[row_ids(phrases.indptr)]
    return list(phrases.keys[whole].tolist())


def precision(hits: Array, occurrences: Array, lengths: Array, credit: Array | float = 0) -> Array:
    """Smoothed precision. `credit`, up to 1, is how much of a phrase is like the name."""
    misses = UNSEEN_MISSES - credit + MISSES_A_WORD * (lengths - 1)
    return np.asarray((hits + credit) / (occurrences + misses), np.float32)


def cue_reason(
    batch: Batch,
    segment: int,
    first_segment: int,
    phrase: int,
    hits: float,
    occurrences: float,
    unit: str = "times",
) -> Reason:
    """Such as "ransomware: 14 of 15 times", for a phrase in one of the batch's segments."""
    phrases, chunks = batch.cached(phrases_of), batch.cached(locate_chunks)
    low, high = phrase_extent(
        batch.tokens, phrases, chunks.extents[chunks.indptr[segment] :], phrase
    )
    words, shift = (
        " ".join(batch.cached(joined_text)[low:high].split()),
        int(chunks.shifts[segment]),
    )
    text = f"{words}: {hits:.0f} of {occurrences:.0f} {unit}"
    return Reason(text, segment - first_segment, low + shift, high + shift)


def phrase_extent(tokens: Tokens, phrases: Phrases, extents: Array, phrase: int) -> tuple[int, int]:
    """Where a phrase starts and ends, given the extents of its segment's chunks."""
    first = phrases.first_words[phrase]
    chunks = tokens.word_chunks[[first, first + phrases.lengths[phrase] - 1]]
    return int(extents[chunks[0], 0]), int(extents[chunks[1], 1])


@kernel
def first_of_each(indptr: Array, keys: Array) -> Array:
    """Whether each key is the first of its kind in its row, by a hash table of their places."""
    room = 16
    for row in range(len(indptr) - 1):
        while room < 4 * (indptr[row + 1] - indptr[row]):
            room *= 2
    found, places = np.zeros(len(keys), np.bool_), np.full(room, -1, np.int32)
    for row in range(len(indptr) - 1):
        for at in range(indptr[row], indptr[row + 1]):
            slot = keys[at] * 0x2545F4914F6CDD1D >> 32 & room - 1
            while places[slot] >= indptr[row] and keys[places[slot]] != keys[at]:
                slot = (slot + 1) & room - 1
            found[at], places[slot] = places[slot] < indptr[row], at
    return found


@kernel
def _phrases(word_starts: Array, stems: Array, longest: int) -> tuple[Array, Array, Array, Array]:
    indptr = np.zeros_like(word_starts)
    keys = np.empty(longest * len(stems), np.int64)
    first_words, lengths = np.empty(len(keys), np.int32), np.empty(len(keys), np.int8)
    size = 0
    for segment in range(len(indptr) - 1):
        end = word_starts[segment + 1]
        for first in range(word_starts[segment], end):
            key = 0
            for word in range(first, min(first + longest, end)):
                key = (key + stems[word] + 1) * 0x2545F4914F6CDD1D
                key ^= key >> 29
                keys[size], first_words[size], lengths[size] = key, first, word + 1 - first
                size += 1
        indptr[segment + 1] = size
    return indptr, keys[:size], first_words[:size], lengths[:size]
