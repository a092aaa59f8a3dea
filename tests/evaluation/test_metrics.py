import json
import math
import random
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

from laff_core.evaluation.bootstrap import differences, intervals
from laff_core.evaluation.metrics import Answer, Frequencies, micro_f1, scores, scores_by_group
from tests.corpora import write_jsonl

SCORER = Path(__file__).parents[3] / "shared" / "tools" / "score"
FREQUENCIES = Frequencies({"a": 60, "b": 50, "c": 49, "d": 1}, 100)


def answer(truth, ranked, selected=""):
    return Answer(frozenset(truth), list(ranked), frozenset(selected))


def random_answers(seed, count=200):
    rng, labels = random.Random(seed), "abcdefghijklmn"
    rankings = (rng.sample(labels, rng.randint(0, 10)) for _ in range(count))
    return [
        answer(rng.sample(labels, rng.randint(0, 9)), ranked, ranked[: rng.randint(0, 4)])
        for ranked in rankings
    ]


def test_a_case_worked_by_hand():
    answers = [answer("ad", "axd", "ax"), answer("b", "cb", "b"), answer("", "a", "a")]
    result = scores(answers, FREQUENCIES)
    a, b, d = (1 + (math.log(100) - 1) * 2.5**0.55 / (n + 1.5) ** 0.55 for n in (60, 50, 1))
    second = 1 / math.log2(3)
    expected = {
        "P@1": 1 / 2,
        "P@3": 3 / 6,
        "RP@3": 1,
        "nDCG@3": (1.5 / (1 + second) + second) / 2,
        "PSP@1": a / (d + b),
        "PSP@3": 1,
        "PSnDCG@3": ((a + d / 2) / (1 + second) + b * second)
        / ((d + a * second) / (1 + second) + b),
        "Cov@1": 1 / 3,
        "C@1": 2 / 3,
        "C@3": 5 / 3,
        "microF1": 4 / 6,
        "macroF1": 2 / 3,
    }
    assert {key: result[key] for key in expected} == pytest.approx(
        {key: 100 * value for key, value in expected.items()}, abs=0.006
    )


def test_the_thesis_coverage_counts_wrong_labels_too_and_cov_does_not():
    answers = [answer("abc", "axbyc"), answer("ad", "azxdw"), answer("e", "xa")]
    result = scores(answers, FREQUENCIES)
    # Five labels are true. Offered by rank 1: a x; by 3: a b x z; by 5: those and c d w y.
    assert [result[f"C@{k}"] for k in (1, 3, 5, 7)] == [40, 80, 160, 160]
    # Rightly offered: a; then a b; then a b c d.
    assert [result[f"Cov@{k}"] for k in (1, 3, 5, 7)] == [20, 40, 80, 80]


@pytest.mark.parametrize("documents", [0, 1, 2, 100])
def test_the_best_ranking_scores_100_however_little_was_trained_on(documents):
    frequencies = FREQUENCIES._replace(documents=documents)
    truths = [a.truth for a in random_answers(0)]
    best = [answer(t, sorted(t, key=frequencies.weight, reverse=True), t) for t in truths]
    result = scores(best, frequencies)
    assert {v for k, v in result.items() if k.startswith(("RP", "nDCG", "PS", "m"))} == {100}


def test_nothing_to_score():
    assert scores([answer("", "a")], FREQUENCIES) == intervals([], FREQUENCIES) == {}
    assert set(scores([answer("a", "")], FREQUENCIES).values()) == {0}


def test_groups_rank_only_their_own_labels_and_count_every_wrong_selection():
    answers = [answer("ac", "bdac", "ac"), answer("bz", "bdz", "bd")]
    groups = scores_by_group(answers, FREQUENCIES)
    assert {name: (g["labels"], g["documents"], g["P@1"]) for name, g in groups.items()} == {
        "frequent": (2, 2, 50),
        "few-shot": (1, 1, 0),
        "unseen": (1, 1, 100),
    }
    assert groups["few-shot"]["microF1"] == 66.67


def test_micro_f1():
    assert micro_f1([("ab", "a"), ("", "c"), ("", "")]) == 50


def test_an_interval_has_the_width_that_theory_gives():
    answers = [answer("a", "a" if number % 2 else "b") for number in range(400)]
    assert intervals(answers, FREQUENCIES)["P@1"] == pytest.approx((45.1, 54.9), abs=0.6)


def test_pairing_finds_a_gain_that_separate_intervals_hide():
    before = [answer("a", "a" if number < 200 else "b") for number in range(400)]
    after = [answer("a", "a" if number < 210 else "b") for number in range(400)]
    assert intervals(after, FREQUENCIES)["P@1"].low < 50
    assert 0 < differences(before, after, FREQUENCIES)["P@1"].low < 2.5


@pytest.mark.skipif(not SCORER.exists(), reason="the independent scorer is not at hand")
def test_agrees_with_the_independent_scorer(tmp_path):
    answers, train = random_answers(1), [a.truth - {"n"} for a in random_answers(2, 90)]
    files = {
        "gold": [sorted(a.truth) for a in answers],
        "output": [[{"id": x, "selected": x in a.selected} for x in a.ranked] for a in answers],
        "train": [sorted(labels) for labels in train],
    }
    gold, output, trained = (
        write_jsonl(tmp_path / name, ({"id": i, "labels": x} for i, x in enumerate(rows)))
        for name, rows in files.items()
    )
    command = [sys.executable, SCORER, "documents", gold, output, "--train", trained]
    theirs = json.loads(subprocess.check_output(command))
    del theirs["missing"]
    ours = scores(answers, Frequencies(Counter(x for t in train for x in t), len(train)))
    assert {key: ours[key] for key in theirs} == theirs
