"""The thesis's equations, against cases worked out with plain numbers or NumPy."""

import numpy as np
import pytest
import torch
from scipy.special import expit, softmax

from laff_core.engine.arrays import Csr
from laff_core.engine.encoders.static import StaticEncoder
from laff_core.engine.signals.neighbours import NearestDocuments
from laff_core.engine.vector_search import k_means
from laff_core.progress import ignore
from laff_core.research.networks import interaction
from laff_core.research.networks.derivation import Derivation, distance, mean_label_vectors
from laff_core.research.networks.gcn import LabelGcn, as_graph, co_occurrence, fit_label_vectors


def test_labels_that_share_a_document_are_joined():
    graph = co_occurrence(Csr.marking([[0, 1], [0, 1], [1, 2], [3]]), 4)
    assert graph.toarray().tolist() == [[0, 1, 0, 0], [1, 0, 1, 0], [0, 1, 0, 0], [0, 0, 0, 0]]


def test_a_convolution_is_the_normalised_adjacency_with_self_loops():
    network, graph = LabelGcn(3, 2), as_graph(co_occurrence(Csr.marking([[0, 1], [1, 2]]), 3))
    r = 1 / 6**0.5
    normalised = torch.tensor([[1 / 2, r, 0], [r, 1 / 3, r], [0, r, 1 / 2]])
    found = network.first(torch.eye(3), graph)
    torch.testing.assert_close(found, normalised @ network.first.lin.weight.T)


def test_label_vectors_follow_a_dense_graph_and_do_not_collapse():
    torch.manual_seed(0)
    # Two topics of ten labels, and one more label that is on every document.
    held = Csr.marking([[*range(10), 20], [*range(10, 20), 20]])
    names = torch.nn.functional.normalize(torch.randn(21, 32))
    cosines = (vectors := fit_label_vectors(held, names, 16, ignore)) @ vectors.T
    assert cosines[:10, :10].mean() > cosines[:10, 10:20].mean() + 0.3
    assert (cosines - torch.eye(21)).max() < 0.999


def test_a_documents_goal_is_the_mean_of_its_label_vectors():
    vectors = np.array([[1, 0], [0, 2], [3, 4]], np.float32)
    goals = mean_label_vectors(Csr.marking([[0, 2], [1], []]), vectors)
    assert goals.tolist() == [[2, 2], [0, 2], [0, 0]]


def test_the_distance_is_huber():
    points, goals = torch.tensor([[0.5, 3.0], [1.0, -2.0]]), torch.tensor([[0.0, 0.0], [0.0, 0.0]])
    assert distance(points, goals).item() == 0.125 + 2.5 + 0.5 + 1.5


POINTS = np.array([[1, 0], [1, 1], [1, 4], [1, 7], [1, 12], [1, 13]], np.float32)


def search(point, probes, neighbours):
    centres = np.array([[1, 5 / 3], [1, 32 / 3]], np.float32)
    derivation = Derivation(torch.tensor, centres, POINTS, np.arange(6), probes, neighbours, None)
    nearest = derivation.nearest([point])
    return nearest.rows[nearest.similarities > 0].tolist()


def test_neighbours_come_from_the_nearest_clusters():
    assert search([1.0, 6.0], probes=1, neighbours=2) == [2, 1]
    assert search([1.0, 6.0], probes=2, neighbours=2) == [3, 2]
    assert search([1.0, 6.0], probes=1, neighbours=5) == [2, 1, 0]
    assert sorted(k_means(POINTS[[0, 1, 4, 5]], 2, 0)[:, 1]) == [0.5, 12.5]


@pytest.mark.parametrize(("top", "expected"), [(None, [1, 1, 1, 0]), (2, [0, 1, 1, 0])])
def test_provisional_labels_are_the_neighbours(top, expected):
    held = Csr.marking([[0, 1], [1, 2], [3]])
    nearest = NearestDocuments(np.array([[1, 0, 2]]), np.array([[0.9, 0.8, 0]]))
    found = Derivation(None, None, None, None, 1, 3, top).provisional(nearest, held, 4)
    assert found.toarray().tolist() == [expected]


def gru(inputs, weights, suffix):
    w, u, b, c = (
        np.split(weights[f"gru.{name}_l0{suffix}"], 3)
        for name in ("weight_ih", "weight_hh", "bias_ih", "bias_hh")
    )
    states = [np.zeros(interaction.HIDDEN)]
    for x in inputs:
        h = states[-1]
        reset, update = (expit(w[i] @ x + b[i] + u[i] @ h + c[i]) for i in (0, 1))
        states.append(
            (1 - update) * np.tanh(w[2] @ x + b[2] + reset * (u[2] @ h + c[2])) + update * h
        )
    return np.array(states[1:])


@pytest.mark.parametrize("whole", [False, True])
def test_the_network_is_equations_4_6_to_4_11(whole):
    torch.manual_seed(0)
    encoder = StaticEncoder(torch.zeros(1, 4), torch.ones(1))
    network = interaction.InteractionNetwork(encoder, 9, 2, whole, noise=True)
    network.start_from(torch.randn(9, 2), torch.randn(9, 4), torch.randn(10))
    weights = {name: value.numpy() for name, value in network.state_dict().items()}
    h = torch.nn.functional.normalize(torch.randn(3, 4))

    def by_hand(h):
        m = interaction.SCALE * h @ (weights["label_vectors"] @ weights["to_queries"]).T
        joined = np.hstack([softmax(m, axis=0) @ weights["narrow"] / 3, 2 * h])
        forward, backward = gru(joined, weights, ""), gru(joined[::-1], weights, "_reverse")
        states = np.hstack([forward[-1:], backward[-1:]] if whole else [forward, backward[::-1]])
        return m, states @ weights["output.weight"].T + weights["output.bias"]

    m, logits = by_hand(h.numpy())
    with torch.no_grad():
        found = network.outputs(None, h)
        # Training sees the same, beside a longer document.
        trained = network.logits(network.states(torch.cat([h, torch.randn(5, 4)]), [3, 5])).float()
    np.testing.assert_allclose(found.attention, m, atol=1e-4)
    if whole:
        alone = np.vstack([by_hand(row[None])[1] for row in h.numpy()])
        np.testing.assert_allclose(found.document, logits[0, :-1], atol=1e-4)
        np.testing.assert_allclose(found.segments, alone[:, :-1], atol=1e-4)
    else:
        np.testing.assert_allclose(found.segments, logits[:, :-1], atol=1e-4)
        np.testing.assert_allclose(found.noise, logits[:, -1], atol=1e-4)
    np.testing.assert_allclose(trained[: len(logits)], logits, atol=0.05)
