import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

from laff_core.corpus.examples import Example
from laff_core.corpus.records import Label, Span
from laff_core.engine.arrays import Csr
from laff_core.engine.settings import Settings
from laff_core.engine.training.loop import slanted_triangle
from laff_core.engine.training.targets import Targets
from laff_core.errors import InputError
from laff_core.research.recipes.aplc import cluster_sizes
from laff_core.research.recipes.deriving import segment_targets, share_placed
from laff_core.research.recipes.pruning import pruned
from tests.trained import verdict

FOREST = [
    Label("food", "Food, drink"),
    Label("wine", "wine", ("food",)),
    Label("honey", "honey", ("food", "missing")),
    Label("sea", "sea"),
    Label("nets", "nets", ("sea",)),
    Label("hen", "hen", ("egg",)),
    Label("egg", "egg", ("hen",)),
]


@pytest.mark.parametrize(
    ("used", "branches", "kept"),
    [
        (["wine"], None, "food wine honey"),
        (["sea", "hen"], None, "sea nets hen egg"),
        (["wine", "nets"], "food, DRINK", "food wine honey"),
        (["wine", "nets", "egg"], "wine,sea", "wine sea nets"),
        (["wine", "nets"], "Food, drink|nets", "food wine honey nets"),
    ],
)
def test_trees_with_no_used_label_are_pruned(used, branches, kept):
    assert [label.id for label in pruned(FOREST, used, branches)] == kept.split()


@pytest.mark.parametrize(("branches", "message"), [("land", "no branch 'land'"), ("sea", "below")])
def test_a_useless_branch_is_a_clear_error(branches, message):
    with pytest.raises(InputError, match=message):
        pruned(FOREST, ["wine"], branches)


def test_the_share_placed_is_a_mean_over_documents():
    derived = sparse.csr_array(np.array([[1, 0, 0], [1, 0, 0], [0, 0, 1], [0, 0, 0]], bool))
    held = Csr.marking([[0, 1], [2], []])
    assert share_placed(derived, np.array([0, 2, 3, 4]), held) == 75


def targets_for(derived, labels, corrections=None, **chosen):
    """Each segment's states for a, b and NOISE, or None where it is not trained on."""
    spans = [Span("text", at, at + 1) for at in range(len(derived))]
    targets = Targets.of([Example("", "", "", spans, labels, corrections or {})], {"a": 0, "b": 1})
    derived, rows = sparse.csr_array(np.array(derived, bool)), np.arange(len(derived))
    found = segment_targets(derived, targets, np.array([0, len(rows)]), Settings(**chosen))
    states = found.verdicts.states(rows, np.tile(np.arange(3), (len(rows), 1))).tolist()
    return [row if trained else None for row, trained in zip(states, found.trained, strict=True)]


BOTH = verdict("a", "b", complete=True)


def test_as_much_noise_is_kept_as_the_commonest_label_has():
    derived = [[1, 0], [1, 1], *[[0, 0]] * 8]
    found = targets_for(derived, BOTH)
    assert found[:2] == [[1, 0, 0], [1, 1, 0]]
    assert [row for row in found[2:] if row] == [[0, 0, 1]] * 2
    assert targets_for(derived, BOTH, noise=False)[2:] == [None] * 8


def test_corrections_override_derived_labels():
    corrections = {
        0: verdict("b", complete=True),
        1: verdict(rejected=["a"]),
        2: verdict(complete=True),
        3: verdict("b"),
    }
    found = targets_for([[1, 0], [1, 1], [1, 1], [1, 0]], BOTH, corrections)
    assert found == [[0, 1, 0], [0, 1, 0], [0, 0, 1], [1, 1, 0]]


def test_a_partial_list_makes_no_label_wrong_and_no_noise():
    assert targets_for([[1, 0], [0, 0]], verdict("a")) == [[1, -1, 0], None]
    later = verdict("a", complete=True, later=["b"])
    assert targets_for([[1, 0]], later) == [[1, -1, 0]]


def test_the_slanted_triangle():
    rates = [slanted_triangle(step, 10, 50) for step in (0, 5, 10, 20, 50)]
    assert rates == [0, 0.5, 1, 0.75, 0]


@settings(derandomize=True, max_examples=100)
@given(st.integers(0, 5000), st.lists(st.floats(1e-6, 1), min_size=1, max_size=6))
def test_clusters_hold_every_label_and_none_is_empty(spare, weights):
    labels, shares = spare + len(weights), np.array(weights) / sum(weights)
    sizes = cluster_sizes(labels, shares)
    assert sum(sizes) == labels
    assert min(sizes) > 0
    assert np.abs(sizes - shares * labels).max() <= len(shares)
