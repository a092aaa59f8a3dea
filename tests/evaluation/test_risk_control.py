import numpy as np
import pytest
from scipy import stats

from benchmarks.release import outcome
from laff_core.evaluation.risk_control import Frontier, Tallies, measured


def documents(count, seed):
    """From easy to hard, by a model that is too sure of itself and misses some labels."""
    rng, rows = np.random.default_rng(seed), []
    for ease in rng.normal(1, 1, count):
        logits = np.sort(rng.normal(ease, 1.5, 8))[::-1]
        scores, chances = (1 / (1 + np.exp(-x)) for x in (logits + 0.7, logits))
        truth = {id for id in range(8) if rng.random() < chances[id]}
        truth |= set(range(8, 8 + rng.poisson(2)))
        rows.append((scores.mean(), [(id, x, x > 0.3) for id, x in enumerate(scores)], truth))
    return Tallies.of(rows)


@pytest.fixture(scope="module")
def population():
    return documents(6000, seed=0)


def outcomes(population, waiting, target):
    draws = np.random.default_rng(1).integers(len(population), size=(30, 400))
    rules = (Frontier(population.take(x), waiting).rule(*target) for x in draws)
    return np.array([outcome(waiting, rule) for rule in rules])


def test_a_rule_meets_its_target_on_unseen_documents_and_passes_most_of_what_could(population):
    found = outcomes(population, population, (0.85, 0.62))
    possible = Frontier(population, population).reach(0.85, 0.62)[0] / len(population)
    assert 0.2 < possible < 0.9
    assert (found[:, 1:] >= (0.85, 0.62)).all(1).mean() >= 0.8
    assert (found[:, 1:] >= (0.84, 0.61)).all(1).mean() >= 0.9
    assert found[:, 0].mean() > 0.7 * possible


def test_what_a_release_leaves_over_does_not_ride_on_the_documents_that_went(population):
    left = population.take(
        np.flatnonzero(population.quality < np.quantile(population.quality, 0.7))
    )
    found = outcomes(population, left, (0.85, 0.62))
    assert (found[:, 1:] < (0.84, 0.61)).any(1).mean() <= 0.1
    as_if_fresh = Frontier(population, population).rule(0.85, 0.62)
    assert min(np.subtract(outcome(left, as_if_fresh)[1:], (0.85, 0.62))) < -0.03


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
