"""Which sentences say nearly the same words. Case, punctuation and figures are ignored.

This looks at words and not at meaning: two sentences that a model finds alike may still differ in
the one name that decides their labels.
"""

import re
from collections.abc import Sequence
from functools import lru_cache
from hashlib import blake2b

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import Indel

# The share of words, in order, that near-identical sentences have in common.
NEAR_IDENTICAL = 0.8
# In a shorter sentence every word matters.
FEWEST_WORDS = 6
SKETCH_BYTES = 32
# Sketches that differ in more bits than this are not worth comparing word by word.
_FARTHEST = 88

_WORD = re.compile(r"\w+")
_FIGURE = re.compile(r"\b\d+(?:[.,/]\d+)*\b")

Words = tuple[str, ...]
Sketches = NDArray[np.uint8]


def words_of(text: str) -> Words:
    """A sentence's normalised words.

    Every figure reads as 0, unless the sentence is little else.
    """
    folded = text.casefold()
    words = _WORD.findall(_FIGURE.sub("0", folded))
    return tuple(words if len(words) - words.count("0") > 1 else folded.split())


def wording_key(words: Words) -> int:
    """A signed 64-bit hash, which is the same in every process."""
    digest = blake2b(" ".join(words).encode(errors="replace"), digest_size=8).digest()
    return int.from_bytes(digest, "little", signed=True)


def likeness(one: Words, other: Words) -> float:
    """The similarity of two wordings: from NEAR_IDENTICAL to 1, and otherwise 0."""
    if one == other:
        return 1.0
    if min(len(one), len(other)) < FEWEST_WORDS:
        return 0.0
    # The cutoff is applied here because the library's own rounds against exactly 0.8.
    shared = round(Indel.normalized_similarity(one, other), 6)
    return shared if shared >= NEAR_IDENTICAL else 0.0


def sketches_of(sentences: Sequence[Words]) -> Sketches:
    """SimHashes: the more words two sentences share, the fewer bits they differ in."""
    sketches = np.zeros((len(sentences), SKETCH_BYTES), np.uint8)
    for row, words in enumerate(sentences):
        hashes = np.frombuffer(b"".join(map(_word_hash, set(words))), np.uint8)
        bits = np.unpackbits(hashes).reshape(-1, 8 * SKETCH_BYTES)
        sketches[row] = np.packbits(2 * bits.sum(axis=0, dtype=np.uint32) > len(bits))
    return sketches


def candidates(queries: Sketches, among: Sketches, count: int) -> list[list[int]]:
    """For each query, up to `count` rows of `among` that are near it, by Hamming distance."""
    if not len(queries) or not len(among):
        return [[] for _ in queries]
    words = np.ascontiguousarray(among).view(np.uint64).T.copy()  # [4, among]
    found = []
    for query in np.ascontiguousarray(queries).view(np.uint64):
        distances = np.bitwise_count(words ^ query[:, None]).sum(0, np.uint16)
        near = np.flatnonzero(distances <= _FARTHEST)
        found.append(near[np.argsort(distances[near], kind="stable")[:count]].tolist())
    return found


@lru_cache(maxsize=1 << 16)
def _word_hash(word: str) -> bytes:
    return blake2b(word.encode(errors="replace"), digest_size=SKETCH_BYTES).digest()
