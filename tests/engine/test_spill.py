import mmap

import numpy as np
import pytest
from scipy import sparse

from laff_core.engine import spill
from laff_core.engine.arrays import Csr, unit
from laff_core.engine.encoders.embedding_cache import EmbeddingCache
from laff_core.engine.signals import neighbours
from laff_core.progress import ignore

pytestmark = pytest.mark.usefixtures("cramped")


@pytest.fixture
def cramped(monkeypatch):
    monkeypatch.setattr(spill, "IN_MEMORY", 64)
    monkeypatch.setattr(spill, "BLOCK", 20)


def some_rows(seed, height=40, width=30):
    random = np.random.default_rng(seed)
    dense = random.random((height, width)) * (random.random((height, width)) < random.random())
    dense[random.random(height) < 0.2] = 0
    return Csr.of(sparse.csr_array(unit(dense)))


def same(first, second):
    return all(
        np.array_equal(a, b) and a.dtype == b.dtype for a, b in zip(first, second, strict=True)
    )


def on_disk(array):
    while isinstance(array, np.ndarray):
        array = array.base
    return isinstance(getattr(array, "obj", array), mmap.mmap)


@pytest.mark.parametrize("seed", range(10))
def test_blocks_stack_and_transpose_as_whole_matrices_do(seed):
    rows = some_rows(seed, height=9 * seed)
    assert same(spill.stacked(spill.blocks(rows), None), rows)
    assert same(spill.transposed(rows, 30, None), Csr.of(rows.matrix(30).T))
    assert all(len(x.columns) <= spill.BLOCK or x.height == 1 for x in spill.blocks(rows))


def test_large_arrays_are_writable_files_that_leave_nothing_behind(tmp_path):
    arena, parts = (
        spill.Arena(tmp_path),
        [np.arange(size * 3.0).reshape(-1, 3) for size in range(20)],
    )
    arrays = [
        spill.stacked([some_rows(1)], tmp_path).values,
        spill.zeros((9, 9), np.int32, tmp_path),
    ]
    kept = [arena.put(part) for part in parts]
    assert same(kept, parts)
    assert all(on_disk(x) and x.flags.writeable for x in (*arrays, kept[-1]))
    assert not on_disk(spill.zeros(3, np.int32, None))
    assert not list(tmp_path.iterdir())


def test_kept_vectors_read_each_text_once(monkeypatch):
    monkeypatch.setattr("laff_core.engine.encoders.embedding_cache.SORTED_AT_ONCE", 7)
    kept, seen = EmbeddingCache(None), []

    def read(texts):
        seen.extend(texts.columns.tolist())
        return np.stack([texts.columns, -texts.columns], axis=1)

    for numbers in ([n % 11 for n in range(40)], range(5, 20)):
        kept.add(Csr.marking([[n] for n in numbers]), read, ignore)
    assert sorted(seen) == list(range(20))
    assert kept.get(Csr.marking([[19], [2]])).tolist() == [[19, -19], [2, -2]]
    assert kept.get(Csr.marking([[19], [20]])) is None


def test_a_large_index_finds_the_same_neighbours_until_it_is_trimmed(monkeypatch):
    rows, voters, own = some_rows(3, 80), np.ones(80, bool), np.arange(80)
    index = neighbours.index_documents(rows, 30, voters, None)
    exact = neighbours.find_nearest(index, 80, rows, own)
    monkeypatch.setattr(neighbours, "EXACT_UP_TO", 79)
    found = neighbours.find_nearest(index, 80, rows, own)
    assert np.allclose(found.similarities, exact.similarities)
    assert np.array_equal(found.rows[exact.similarities > 0], exact.rows[exact.similarities > 0])

    monkeypatch.setattr(neighbours, "MOST_HOLDERS", 5)
    trimmed = neighbours.index_documents(rows, 30, voters, None).matrix(80).toarray()
    assert (trimmed > 0).sum(1).max() == 5
    assert np.array_equal(np.sort(trimmed)[:, -5:], np.sort(index.matrix(80).toarray())[:, -5:])
