from functools import cache

import numpy as np
import pytest
from scipy import special, stats

from benchmarks.release import in_hindsight, outcome
from laff_core.engine.results import expected_f1
from laff_core.evaluation.risk_control import Frontier, Tallies, measured

TARGET = 0.85, 0.58
# By how many logits a model overrates a document's labels, given how easy it finds the document.
OVERCONFIDENCE = {
    "none": lambda ease: 0,
    "everywhere": lambda ease: 0.5,
    "at its best": lambda ease: max(ease - 1, 0),
}


@cache
def population(overconfidence, count=4000):
    """From easy to hard. A document's labels err together, and some true ones are never listed."""
    rng, rows = np.random.default_rng(0), []
    for ease in rng.normal(0.7, 0.7, count):
        logits = rng.normal(ease, 1.5, 8)
        chances = special.expit(logits - OVERCONFIDENCE[overconfidence](ease) + rng.normal(0, 0.3))
        truth = {*np.flatnonzero(rng.random(8) < chances), *range(8, 8 + rng.poisson(2))}
        scores = special.expit(logits)
        quality = expected_f1([x for x in scores if x > 0.3], scores.sum() + 2)
        rows.append((quality, [(id, x, x > 0.3) for id, x in enumerate(scores)], truth))
    return Tallies.of(rows)


def outcomes(documents, waiting, samples=20):
    """[samples, 3]: the share that passes, with its precision and recall."""
    draws = np.random.default_rng(1).integers(len(documents), size=(samples, 400))
    rules = (Frontier(documents.take(x), waiting).rule(*TARGET) for x in draws)
    return np.array([outcome(waiting, rule) for rule in rules])


@pytest.mark.parametrize("overconfidence", OVERCONFIDENCE)
def test_a_rule_meets_its_target_on_unseen_documents(overconfidence):
    documents = population(overconfidence)
    found = outcomes(documents, documents)
    assert (found[:, 0] > 0).mean() > 0.6
    # Each bound may miss 2 of 20 on average, and 4 are within chance of that.
    assert (found[:, 1:] < TARGET).sum(0).max() <= 4
    assert (found[:, 1:] + 0.01 < TARGET).any(1).sum() <= 1
    if overconfidence == "none":
        assert 0.9 > in_hindsight(documents, TARGET) > found[:, 0].mean() > 0.45


def test_what_a_release_leaves_over_does_not_ride_on_the_documents_that_went():
    documents = population("none")
    left = documents.take(np.flatnonzero(documents.quality < np.quantile(documents.quality, 0.7)))
    found = outcomes(documents, left, samples=10)
    assert not (found[:, 1:] + 0.01 < TARGET).any()
    as_if_fresh = Frontier(documents, documents).rule(*TARGET)
    assert min(np.subtract(outcome(left, as_if_fresh)[1:], TARGET)) < -0.02


def test_good_documents_do_not_vouch_for_a_kind_that_was_never_held_back():
    documents = population("none")
    order = np.argsort(documents.quality)
    assert Frontier(documents.take(order[-400:]), documents.take(order[:400])).rule(0.5) is None


def test_flawless_documents_vouch_only_for_as_much_as_their_number_allows():
    flawless = Tallies.of([(0.9, [("a", 0.9, True), ("b", 0.9, True)], {"a", "b"})] * 60)
    frontier = Frontier(flawless, flawless)
    assert frontier.rule(0.95, 0.95).documents == 60
    assert frontier.rule(0.97) is None


def test_the_interval_is_clopper_pearsons_with_a_document_as_the_unit():
    exact = stats.binomtest(240, 300).proportion_ci(0.8)
    for labels in (1, 5):
        low, value, high = measured([(labels, labels)] * 240 + [(0, labels)] * 60)
        assert (low, value, high) == pytest.approx((exact.low, 0.8, exact.high), abs=0.001)
    assert measured([(0, 0)]) == (0, 0, 1)
