"""One model's report on some labelled documents: every strategy, with intervals and the dial."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from laff_core.corpus.examples import Example
from laff_core.engine.options import PredictOptions
from laff_core.engine.rules import NO_RULES, Rules
from laff_core.evaluation.bootstrap import intervals
from laff_core.evaluation.metrics import Answer, Frequencies, scores, scores_by_group
from laff_core.evaluation.rankings import PackedRanking, RankedLabel, Ranking

if TYPE_CHECKING:
    from laff_core.engine.model import Model

DIAL = tuple(step / 10 for step in range(11))
KEPT = 10


@dataclass(frozen=True, slots=True)
class StrategyReport:
    """One strategy's figures, in percent. `dial` has the scores at each step of DIAL."""

    scores: dict[str, float]
    intervals: dict[str, tuple[float, float]]
    groups: dict[str, dict[str, float]]
    dial: list[dict[str, float]]


def depth(aliases: Mapping[str, str | None], rules: Rules = NO_RULES) -> int:
    """The most labels to ask a model for. More would widen its shortlist, and change its order."""
    from laff_core.engine.scores import CANDIDATES

    # A model makes room for the retired, merged and ruled out labels that will drop.
    return CANDIDATES - min(CANDIDATES if rules else len(aliases), CANDIDATES // 2)


def rank(
    model: "Model",
    examples: Iterable[Example],
    aliases: Mapping[str, str | None],
    rare: float = 0,
    more: float = 0,
    rules: Rules = NO_RULES,
) -> dict[str, list[Ranking]]:
    """By strategy, each example's candidates in order."""
    options = PredictOptions(
        rare=rare,
        top=depth(aliases, rules),
        segments=False,
        aliases=aliases,
        more=more,
        rules=rules,
    )
    rankings: dict[str, list[Ranking]] = {strategy: [] for strategy in model.strategies}
    for predictions in model.predict_by(model.strategies, examples, options):
        for column, prediction in zip(rankings.values(), predictions, strict=True):
            column.append(PackedRanking(prediction.labels))
    return rankings


def answers_of(truths: Iterable[Iterable[str]], rankings: Iterable[Ranking]) -> list[Answer]:
    return [
        Answer(
            frozenset(truth),
            [label for label, _, _ in ranking],
            frozenset(label for label, _, selected in ranking if selected),
        )
        for truth, ranking in zip(truths, rankings, strict=True)
    ]


def report(
    truths: Sequence[Iterable[str]],
    rankings: Sequence[Ranking],
    frequencies: Frequencies,
    dial: list[dict[str, float]],
) -> StrategyReport:
    answers = answers_of(truths, rankings)
    return StrategyReport(
        scores(answers, frequencies),
        dict(intervals(answers, frequencies)),
        scores_by_group(answers, frequencies),
        dial,
    )


def dial_scores(
    truths: Sequence[Iterable[str]],
    rankings: Sequence[Ranking],
    frequencies: Frequencies,
    own: Frequencies,
) -> list[dict[str, float]]:
    """The scores at each step of DIAL, from rankings made with the dial at 0.

    Scores weigh labels by `frequencies`, and the dial by the model's `own`.
    """
    answers = answers_of(truths, rankings)
    labels = {label for answer in answers for label in answer.ranked}
    weights = {label: own.weight(label) for label in labels}
    dial = []
    for rare in DIAL:
        lift = {label: weight**rare for label, weight in weights.items()}
        turned = (
            answer._replace(ranked=_lifted(ranking, lift))
            for answer, ranking in zip(answers, rankings, strict=True)
        )
        dial.append(scores(turned, frequencies))
    return dial


def shortened(ranking: Ranking) -> list[RankedLabel]:
    """The part of a ranking that users see: the top ten and any others that are selected."""
    return [
        (label, round(score, 3), selected)
        for place, (label, score, selected) in enumerate(ranking)
        if place < KEPT or selected
    ]


def _lifted(ranking: Ranking, lift: Mapping[str, float]) -> list[str]:
    """The first labels once the dial has reordered them."""
    return [label for label, _, _ in sorted(ranking, key=lambda x: -x[1] * lift[x[0]])[:KEPT]]
