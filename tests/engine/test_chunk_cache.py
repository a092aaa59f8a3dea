from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import numpy as np
import pytest

from laff_core.engine import chunk_cache
from laff_core.engine.arrays import indptr_of
from laff_core.engine.chunk_cache import ChunkCache

TEXTS = ["to be or\u00a0not\u3000to  be", "", " \n", "a\x00 a \ud800 地下水", f"{'x' * 50} be"]


class Spelling(list):
    """Analyses a chunk as its characters and a space, and lists those that it was asked for."""

    def __call__(self, chunks):
        self += chunks
        codes = [ord(x) for chunk in chunks for x in f"{chunk} "]
        return indptr_of([len(chunk) + 1 for chunk in chunks]), np.array(codes, np.uint32)


def read(cache, texts, analyse):
    starts, codes = cache.read(texts, analyse)
    return ["".join(map(chr, codes[a:b])).split() for a, b in pairwise(starts)]


@pytest.mark.parametrize(("most", "again"), [(100, 1), (3, 6)])
def test_it_cuts_as_split_does_and_keeps_the_first_short_chunks(monkeypatch, most, again):
    monkeypatch.setattr(chunk_cache, "MOST_CHUNKS", most)
    cache, first, second = ChunkCache(), Spelling(), Spelling()
    assert read(cache, TEXTS, first) == read(cache, TEXTS, second) == [x.split() for x in TEXTS]
    assert len(first) == len(set(first)) == 9
    assert second == first[-again:]


def test_its_first_chunks_can_be_restored():
    cache, restored, asked = ChunkCache(), ChunkCache(), Spelling()
    read(cache, TEXTS, Spelling())
    restored.restore(*cache.contents(2))
    assert read(restored, TEXTS[:1], asked) == [TEXTS[0].split()]
    assert asked == ["or", "not"]
    with pytest.raises(ValueError, match="do not fit"):
        ChunkCache().restore("one too many", *cache.contents(2)[1:])


def test_threads_share_it_as_it_grows():
    cache, texts = ChunkCache(), [" ".join(map(str, range(x, 9 * x, 7))) for x in range(200)]
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda text: read(cache, [text], Spelling())[0], texts))
    assert found == [text.split() for text in texts]
