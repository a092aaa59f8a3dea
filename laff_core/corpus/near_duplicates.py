"""Which documents repeat each other, by MinHash over runs of four words.

Case, punctuation and digits are ignored, so two regulations that differ only in their dates and
prices are near-duplicates. Keys are stored, so the constants here are part of the stored format.
"""

import hashlib
import string
from array import array
from collections.abc import Iterator, Sequence
from zlib import crc32

import numpy as np

HASHES = 64
KEY_SIZE = 2 * HASHES
# Two keys that agree in this share of places are near-duplicates. It estimates the Jaccard
# similarity of the documents' sets of word runs.
SIMILARITY = 0.8
RUN = 4
# Only keys that agree in one whole band are compared.
BAND = 4

_IGNORED = (string.punctuation + string.digits).encode()
_TO_SPACES = bytes.maketrans(_IGNORED, b" " * len(_IGNORED))
_MULTIPLIERS = np.frombuffer(hashlib.shake_128(b"laff").digest(4 * HASHES), "<u4")[:, None] | 1


def near_duplicate_key(title: str, text: str) -> bytes:
    """A 128-byte sketch. The more wording two documents share, the more their keys agree."""
    raw = f"{title} {text}".lower().replace("\xa0", " ").encode(errors="replace")
    words = raw.translate(_TO_SPACES).split()
    if len(words) < 2 * RUN:
        # So little text is told apart by its numbers as much as by its words.
        words = [b" ".join(raw.split())] * RUN
    codes = np.fromiter(map(crc32, words), np.uint32, len(words))
    count = len(codes) - RUN + 1
    runs = codes[:count]
    for shift in range(1, RUN):
        runs = runs * np.uint32(0x9E3779B1) + codes[shift : shift + count]
    runs ^= runs >> 15
    # In pieces, so that a book needs no more memory than a page.
    least = np.min(
        [(_MULTIPLIERS * runs[at : at + 4096]).min(axis=1) for at in range(0, count, 4096)], axis=0
    )
    return ((least * np.uint32(0x85EBCA6B)) >> 16).astype("<u2").tobytes()


def estimated_jaccard(one: bytes, other: bytes) -> float:
    """The Jaccard similarity of two documents, as the share of places in which their keys agree."""
    return float((np.frombuffer(one, "<u2") == np.frombuffer(other, "<u2")).mean())


def families(keys: Sequence[bytes]) -> list[int]:
    """For each key, the position of the first key that a chain of near-duplicates links it to."""
    return list(joined_families(b"".join(keys)))


def joined_families(keys: bytes | bytearray) -> Sequence[int]:
    """The same for keys that are joined end to end, which takes far less memory."""
    count = len(keys) // KEY_SIZE
    parents = array("q", range(count))

    def root(position: int) -> int:
        while parents[position] != position:
            parents[position] = parents[parents[position]]
            position = parents[position]
        return position

    for one, other in _similar_pairs(keys):
        first, second = sorted((root(one), root(other)))
        parents[second] = first
    return array("q", map(root, range(count)))


def has_near_duplicate(keys: Sequence[bytes], among: Sequence[bytes]) -> list[bool]:
    """For each of `keys`, whether its family has a member in `among`."""
    return [first < len(among) for first in families([*among, *keys])[len(among) :]]


def _similar_pairs(keys: bytes | bytearray) -> Iterator[tuple[int, int]]:
    """Compare each key with a few others in each of its buckets, which keeps the work linear."""
    sketches = np.frombuffer(keys, "<u2").reshape(-1, HASHES)
    for start in range(0, HASHES, BAND):
        buckets = np.ascontiguousarray(sketches[:, start : start + BAND]).view("<u8").ravel()
        order = np.argsort(buckets, kind="stable")
        buckets = buckets[order]
        for distance in (1, 2, 3):
            shared = np.flatnonzero(buckets[distance:] == buckets[:-distance])
            one, other = order[shared], order[shared + distance]
            alike = (sketches[one] == sketches[other]).mean(axis=1) >= SIMILARITY
            yield from zip(one[alike].tolist(), other[alike].tolist(), strict=True)
