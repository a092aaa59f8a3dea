"""The quick ways to find and merge, each against the plain way."""

import numpy as np
import pytest

from laff_core.engine.arrays import Csr, best_of_many
from laff_core.engine.cues import first_of_each
from laff_core.engine.key_index import KeyIndex
from laff_core.engine.proposals import largest, together


@pytest.mark.parametrize("size", [0, 3, 40, 1001])
@pytest.mark.parametrize("levels", [1, 3, 10_000])
def test_the_best_of_many_are_those_of_a_stable_sort(size, levels):
    scores = np.random.default_rng(size).integers(levels, size=size).astype(np.float32)
    assert best_of_many(scores, 7).tolist() == np.argsort(-scores, kind="stable")[:7].tolist()


def test_an_index_finds_its_keys_and_no_others_as_it_grows():
    keys, index = np.random.default_rng(0).integers(-(2**63), 2**63 - 1, 3000), KeyIndex()
    for end in (0, 1, 2, 50, 51, 2000):
        index.extend(keys[len(index) : end])
        assert index.positions(keys).tolist() == [*range(end), *[-1] * (len(keys) - end)]


def test_a_key_is_first_again_in_each_row():
    found = first_of_each(np.array([0, 3, 3, 6]), np.array([0, 5, 0, 5, 5, 0]))
    assert found.tolist() == [True, True, False, True, False, True]


def test_proposals_keep_a_signals_largest_and_add_up_over_signals():
    entries = np.array([2, 0, 2, 2], np.int32), np.array([1, 2, 3, 4], np.float32)
    one = largest(Csr(np.array([0, 3, 3, 4]), *entries), 3)
    both = together([one, Csr.marking([[1, 2], [0], []])], 3)
    assert both.matrix(3).toarray().tolist() == [[2, 1, 4], [1, 0, 0], [0, 0, 4]]
    assert len(both.columns) == 5
