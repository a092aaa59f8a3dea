import numpy as np
import pytest
from scipy import sparse

from laff_core.corpus.records import Label
from laff_core.engine.arrays import Csr, unit
from laff_core.engine.signals import linear
from laff_core.engine.signals.graph import RELATIONS, LabelGraph, relations
from laff_core.engine.signals.neighbours import find_nearest, index_documents
from laff_core.isolation import call_isolated
from laff_core.progress import ignore
from tests.isolated import liblinear_margins


@pytest.fixture
def documents():
    random = np.random.default_rng(0)
    return unit(random.random((80, 40)) * (random.random((80, 40)) < 0.3)).astype(np.float32)


def test_linear_margins_agree_with_liblinear(documents):
    signs = np.where(documents[:, :3].sum(1) > 0.3, 1, -1)
    rows = Csr.of(sparse.csr_array(documents))
    examples = Csr.of(sparse.csr_array(np.stack([signs, -np.ones(80)])))
    weights = linear.fit_linear(rows, examples, 40, threads=2, scratch=None, listener=ignore)
    margins = linear.LinearSignal(weights, 40, np.ones(2)).margins(rows, np.tile([0, 1], (80, 1)))

    peer = call_isolated(liblinear_margins, documents, signs, linear.COST, linear.BIAS_FEATURE)
    assert np.abs(margins[:, 0] - peer).mean() < 0.08
    assert (margins[:, 1] == -2).all()


def test_common_and_rare_labels_get_the_same_margins(documents):
    random, labels = np.random.default_rng(0), linear.COMMON_LABELS + 200
    weights = random.standard_normal((labels, 41), np.float32)
    signal = linear.LinearSignal(Csr.of(sparse.csr_array(weights)), 40, random.permutation(labels))
    margins = signal.margins(Csr.of(sparse.csr_array(documents)), np.tile(range(labels), (80, 1)))
    expected = documents @ weights[:, :40].T + linear.BIAS_FEATURE * weights[:, 40]
    np.testing.assert_allclose(margins, expected, atol=1e-5)


def test_neighbours_are_those_of_brute_force_without_the_skipped_one(documents):
    rows = Csr.of(sparse.csr_array(documents))
    nearest = find_nearest(
        index_documents(rows, 40, np.ones(80, bool), None), 80, rows, np.arange(80)
    )
    cosines = documents @ documents.T - np.eye(80)
    assert nearest.rows[:, :5].tolist() == np.argsort(-cosines)[:, :5].tolist()
    np.testing.assert_allclose(nearest.similarities[:, 0], cosines.max(1), atol=1e-5)


def test_relations_follow_the_hierarchy_and_survive_a_cycle():
    labels = [
        Label("top", "top", ("leaf", "unknown")),
        Label("middle", "middle", ("top",)),
        Label("leaf", "leaf", ("middle",)),
        Label("other", "other", ("middle",)),
    ]
    graph = LabelGraph.of(labels, Csr.marking([[2, 3], [2]]), None)
    probabilities = np.array([[0.1, 0.2, 0.8, 0.4]], np.float32)
    leaf = dict(
        zip(RELATIONS, relations(graph, np.arange(4)[None], probabilities)[0, 2], strict=True)
    )
    expected = {"parent": 0.2, "grandparent": 0.1, "sibling": 0.4, "child": 0.1}
    assert {name: leaf[name] for name in expected} == pytest.approx(expected)
    assert leaf["follows one leader"] == pytest.approx(0.4 * 1 / (1 + 2))
