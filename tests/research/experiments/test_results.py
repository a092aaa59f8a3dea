import re
from pathlib import Path

import pytest

from laff_core.evaluation.metrics import Frequencies
from laff_core.research.experiments import published
from laff_core.research.experiments.label_tree import reranked
from laff_core.research.experiments.results import Gap, verdict

THESIS = Path(__file__).parents[3] / "shared" / "papers" / "laff-thesis.txt"
AHEAD, LEVEL, BEHIND = Gap(2, 1, 3), Gap(1, -1, 3), Gap(-2, -3, -1)


@pytest.mark.parametrize(
    ("gaps", "documents", "expected"),
    [
        ([AHEAD, AHEAD], 500, "holds"),
        ([AHEAD, LEVEL], 500, "holds in part"),
        ([AHEAD, BEHIND], 500, "mixed"),
        ([LEVEL, BEHIND], 500, "does not hold"),
        ([LEVEL, Gap(0, 0, 0)], 500, "too close to tell"),
        ([AHEAD], 29, "too few documents"),
    ],
)
def test_verdicts(gaps, documents, expected):
    assert verdict(gaps, documents) == expected


def test_reranking_lifts_a_rare_label_as_far_as_its_propensity_says():
    # Of 100 documents, the inverse propensities are 1.619 for 60, and 4.605 for 1.
    frequencies = Frequencies({"common": 60, "rare": 1}, 100)
    assert reranked({"common": 0.9, "rare": 0.32}, frequencies) == ["rare", "common"]
    assert reranked({"common": 0.9, "rare": 0.31}, frequencies) == ["common", "rare"]


@pytest.mark.skipif(not THESIS.exists(), reason="The thesis is not beside the repository.")
def test_published_figures_are_those_of_the_thesis():
    printed = re.findall(r'"NOISE" Label((?:\t[\d.]+){8})', THESIS.read_text(encoding="utf-8"))
    ours = [
        published.figures(corpus, {"recipe": "thesis", "noise": noise})[strategy]
        for corpus in published.CORPORA
        for strategy in ("voting", "probability", "first-label")
        for noise in ("true", "false")
    ]
    for line, figures in zip(printed, ours, strict=True):
        values = [float(cell) for cell in line.split()]
        expected = [*values[:4], *(100 * ratio for ratio in values[4:])]
        assert list(figures.values()) == pytest.approx(expected)
