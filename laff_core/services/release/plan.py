"""What a release would do: its rule, its documents, and what other targets would pass."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from laff_core.evaluation.risk_control import (
    CONFIDENCE,
    FEWEST_TO_CALIBRATE,
    Frontier,
    Rule,
    Tallies,
)
from laff_core.services.phrases import counted, promise
from laff_core.services.release.calibration import Candidate

PRECISIONS = [x / 100 for x in range(50, 100)]
# A mean expected quality this far under that of the held-back documents is worth a word.
UNLIKE, FEWEST_TO_COMPARE = 0.1, 20
# More held-back documents are advised only if this share of the waiting ones would likely pass.
WORTH_CALIBRATING = 0.1


@dataclass(frozen=True, slots=True)
class ReleasedDocument:
    """A document that passes. `labels` are ids, best first, and `quality` is the expected F1."""

    id: str
    labels: list[str]
    scores: list[float]
    quality: float
    # Whether it was drawn for the audit.
    audit: bool = False


class CurvePoint(NamedTuple):
    """How many documents pass at one precision: by the lower bound, the estimate and the upper."""

    precision: float
    passing: int
    likely: int
    most: int


@dataclass(frozen=True, slots=True)
class ReleasePlan:
    """The documents that pass a target. `summary` says how many, or why none does."""

    documents: list[ReleasedDocument]
    summary: str
    # How many were considered, and how many held-back documents the rule was chosen on.
    candidates: int
    calibration_size: int
    rule: Rule | None = None
    notes: list[str] = field(default_factory=list)
    curve: list[CurvePoint] = field(default_factory=list)
    # The release's number, once it is stored.
    number: int | None = None


def plan(
    held_back: Tallies, candidates: Sequence[Candidate], precision: float, recall: float | None
) -> ReleasePlan:
    nothing = ReleasePlan([], "", len(candidates), len(held_back))
    if len(held_back) < FEWEST_TO_CALIBRATE:
        return replace(
            nothing,
            summary=f"Nothing can be released: {counted(len(held_back), 'held-back document')} "
            f"would be too few to vouch for any quality. It takes at least {FEWEST_TO_CALIBRATE}, "
            "and several hundred are better. Import more labelled documents into test.",
        )
    if not candidates:
        return replace(
            nothing,
            summary="Nothing can be released: no document waits that nobody has started on.",
        )
    waiting = Tallies.of((x.quality, x.ranking, ()) for x in candidates)
    frontier, least = Frontier(held_back, waiting), recall or 0
    curve = [
        CurvePoint(x, rule.documents if rule else 0, *frontier.reach(x, least))
        for x in sorted({*PRECISIONS, precision})
        for rule in [frontier.rule(x, least)]
    ]
    nothing = replace(nothing, curve=curve)
    target, total = promise(precision, recall), counted(len(candidates), "waiting document")
    if (rule := frontier.rule(precision, least)) is None:
        cause = "The model is not sure enough of these. Leave them to people, or ask for less."
        if frontier.reach(precision, least)[0] >= WORTH_CALIBRATING * len(candidates):
            cause = (
                f"The {len(held_back):,} held-back documents are too few to vouch for that. "
                "Ask for less, or import more labelled documents into test."
            )
        return replace(nothing, summary=f"Of {total}, none passes at {target}. {cause}")
    passing = [
        ReleasedDocument(x.id, list(scores), list(scores.values()), x.quality)
        for x in candidates
        if x.quality >= rule.least_quality
        if (scores := {id: y for id, y, chosen in x.ranking if chosen and y >= rule.least_score})
    ]
    summary = (
        f"Of {total}, {len(passing):,} {'passes' if len(passing) == 1 else 'pass'} at {target}. "
        f"Expect {rule.precision.value:.0%} of their labels to be right, and "
        f"{rule.recall.value:.0%} of the true ones to be found. That goes by "
        f"{len(held_back):,} held-back documents, and meets the target with about "
        f"{CONFIDENCE:.0%} confidence."
    )
    notes = _cautions(held_back, waiting)
    return replace(nothing, documents=passing, summary=summary, rule=rule, notes=notes)


def _cautions(held_back: Tallies, waiting: Tallies) -> list[str]:
    usual, now = held_back.quality.mean(), waiting.quality.mean()
    if len(waiting) < FEWEST_TO_COMPARE or now > usual - UNLIKE:
        return []
    return [
        f"The waiting documents' expected quality is {now:.0%} on average, and that of the "
        f"held-back ones {usual:.0%}. Unless a release has taken the best already, they may be on "
        "other subjects. Then only the audit can tell whether the promise holds."
    ]
