from types import SimpleNamespace

import numpy as np
import pytest

from laff_core.engine import strategies
from laff_core.engine.sentences import Probabilities
from laff_core.engine.strategies import STRATEGIES

# Three segments of one document, of which the last is NOISE, and then one that is all NOISE.
SEGMENTS = np.array([[0.9, 0.6, 0.1], [0.7, 0.0, 0.8], [0.0, 0.4, 0.3], [0.2, 0.1, 0.3]], "f4")


@pytest.mark.parametrize(
    ("strategy", "expected"),
    [
        ("voting", [[1.0, 0.5, 0.5], [1.0, 0.0, 1.0]]),
        ("probability", [[0.8, 0.6, 0.8], [0.2, 0.0, 0.3]]),
        ("first-label", [[0.9, 0.0, 0.8], [0.0, 0.0, 0.3]]),
    ],
)
def test_the_thesis_strategies_on_a_worked_case(strategy, expected, monkeypatch):
    monkeypatch.setattr(strategies, "BALLOT", 2)
    scores = SimpleNamespace(segment_starts=np.array([0, 3, 4]), ranked=3)
    probabilities = Probabilities(scores, None, None, SEGMENTS, 0.5, None, np.ones((2, 3), bool))
    np.testing.assert_allclose(STRATEGIES[strategy](probabilities), expected, atol=2e-4)


@pytest.mark.parametrize("strategy", strategies.VOTING_STRATEGIES)
def test_a_label_that_the_sentence_learner_adds_gets_votes_and_one_only_asked_about_none(strategy):
    scores = SimpleNamespace(segment_starts=np.array([0, 1]), ranked=1)
    segments, allowed = np.array([[0.1, 0.8, 0.9]], "f4"), np.array([[True, True, False]])
    [found] = STRATEGIES[strategy](Probabilities(scores, None, None, segments, 0.5, None, allowed))
    assert found[1] > 0.79 > 0.01 > found[2]
