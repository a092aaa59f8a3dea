"""Each loss against its formula, worked out with plain numbers."""

from math import exp, log

import pytest
import torch

from laff_core.engine.losses import LOSSES, build_loss
from laff_core.engine.losses.focal import focal

COUNTS, DOCUMENTS = [50, 2, 10], 100
LOGITS, RIGHT = [1.0, -0.5, 2.0], [True, True, False]


def sigma(z):
    return 1 / (1 + exp(-z))


def losses(name, gamma=None):
    loss = build_loss(name, torch.tensor(COUNTS), DOCUMENTS, gamma)
    return loss(torch.tensor([LOGITS]), torch.tensor([RIGHT]), torch.arange(3))[0].tolist()


def test_cross_entropy():
    assert losses("bce") == pytest.approx([0.313262, 0.974077, 2.126928], rel=1e-5)


def test_focal_weighs_right_labels_by_inverse_propensity():
    c = (log(100) - 1) * 2.5**0.55
    inverse = [1 + c * exp(-0.55 * log(count + 1.5)) for count in COUNTS]  # 4.15
    p = list(map(sigma, LOGITS))
    expected = [
        -inverse[0] * (1 - p[0]) ** 3 * log(p[0]),
        -inverse[1] * (1 - p[1]) ** 3 * log(p[1]),
        -(p[2] ** 3) * log(1 - p[2]),
    ]
    assert losses("focal") == pytest.approx(expected, rel=1e-5)
    assert losses("focal", gamma=0)[2] == pytest.approx(losses("bce")[2])


def test_class_balanced():
    errors = [1 - sigma(1), 1 - sigma(-0.5), sigma(2)]
    expected = [-(e**2) * log(1 - e) / (1 - 0.9**n) for e, n in zip(errors, COUNTS, strict=True)]
    assert losses("class-balanced") == pytest.approx(expected, rel=1e-5)


def test_distribution_balanced():
    weights = [0.1 + sigma(10 * ((1 / n) / (1 / 50 + 1 / 2) - 0.3)) for n in COUNTS]
    shifted = [z - 0.05 * log(100 / n - 1) for z, n in zip(LOGITS, COUNTS, strict=True)]
    q = [sigma(shifted[0]), sigma(shifted[1]), sigma(2 * shifted[2])]
    expected = [
        -weights[0] * (1 - q[0]) ** 2 * log(q[0]),
        -weights[1] * (1 - q[1]) ** 2 * log(q[1]),
        -weights[2] / 2 * q[2] ** 2 * log(1 - q[2]),
    ]
    assert losses("distribution-balanced") == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("gamma", [0, 0.5, 3])
def test_the_focal_slope_is_the_derivative(gamma):
    logits = torch.linspace(-6, 6, 12, dtype=torch.float64, requires_grad=True)
    right, weights = torch.arange(12) % 2 == 0, torch.linspace(1, 3, 12, dtype=torch.float64)
    assert torch.autograd.gradcheck(lambda z: focal(z, right, weights, gamma), logits)


@pytest.mark.parametrize("name", LOSSES)
def test_extreme_logits_and_unseen_labels_stay_finite(name):
    logits = torch.tensor([[-1e4, 1e4, 0.0]] * 2, requires_grad=True)
    right = torch.tensor([[True, False, True], [False] * 3])
    found = build_loss(name, torch.tensor([0, 1, 1]), 1)(logits, right, torch.arange(3))
    found.sum().backward()
    assert found.isfinite().all()
    assert logits.grad[0, 0] < 0 < logits.grad[0, 1] < torch.inf
