from math import exp, log

import pytest
import torch

from laff_core.engine.losses import build_loss
from laff_core.research.networks.aplc import LabelClusters

BCE = build_loss("bce", torch.ones(5), 1)


def sigma(z):
    return 1 / (1 + exp(-z))


def worked():
    """Two head labels, and a tail of two. For the input (1, 2) its logits are 1, -2, a gate of 0.5,
    and then 3 and -1.5."""
    clusters = LabelClusters(2, [2, 2], 2)
    weights = {
        "head.weight": [[1, 0], [0, -1], [0.5, 0]],
        "tails.0.0.weight": [[1.0, 1.0]],
        "tails.0.1.weight": [[1], [-0.5]],
    }
    clusters.load_state_dict({name: torch.tensor(rows) for name, rows in weights.items()})
    return clusters, torch.tensor([[1.0, 2.0]])


P = [sigma(1), sigma(-2), sigma(0.5) * sigma(3), sigma(0.5) * sigma(-1.5)]


@pytest.mark.parametrize(
    ("d", "q", "sizes"), [(768, 2, [1978, 1978]), (768, 4, [700, 200, 100]), (64, 2, [30])]
)
def test_the_parameter_count_is_the_papers(d, q, sizes):
    head, *tails = sizes
    formula = d * (head + len(tails)) + sum(d / q**i * (d + n) for i, n in enumerate(tails, 1))
    assert sum(weight.numel() for weight in LabelClusters(d, sizes, q).parameters()) == formula


def test_a_tail_labels_probability_is_its_gates_times_its_own():
    clusters, hidden = worked()
    assert clusters(hidden).sigmoid()[0].tolist() == pytest.approx(P)


@pytest.mark.parametrize(
    ("right", "known", "expected"),
    [
        ([1, 0, 0, 0], [1] * 4, -(log(P[0]) + log(1 - P[1]) + log(1 - sigma(0.5))) / 3),
        ([0, 0, 1, 0], [1] * 4, -(log(1 - P[0]) + log(1 - P[1]) + log(P[2]) + log(1 - P[3])) / 4),
        ([1, 0, 0, 0], [1, 0, 0, 1], -(log(P[0]) + log(1 - P[3])) / 4),
    ],
    ids=["a shut tail", "an open tail", "a partial list"],
)
def test_the_loss(right, known, expected):
    clusters, hidden = worked()
    masks = (torch.tensor([mask]).bool() for mask in (right, known))
    assert clusters.loss(hidden, *masks, BCE).item() == pytest.approx(expected, rel=1e-4)
