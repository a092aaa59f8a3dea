"""Why a segment may be worth a look."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from laff_core.corpus.examples import Example
from laff_core.engine.results import Prediction, Segment

if TYPE_CHECKING:
    from laff_core.engine.arrays import Array
    from laff_core.engine.learner.stack import Estimates

REASONS = {
    "uncertain": "Uncertain",
    "overlooked": "Probably not NOISE",
    "disagree": "Assigned and predicted disagree",
    "rare": "Rare label",
    "missing": "Probably missing from the document",
    "wrong": "Probably wrong for the document",
    "random": "Spot check",
}
# These ask about a label of the document, and show the segment that bears on it most.
DOCUMENT_REASONS = ("missing", "wrong")

# A label with fewer examples is rare.
RARE = 10
# Out-of-fold probabilities beyond which a document's labels are in doubt.
PROBABLY_MISSING = 0.7
PROBABLY_WRONG = 0.1
# Memorising a wrong label seldom makes the model this sure of it on a segment.
FIRM_SUPPORT = 0.9
# Related documents alone can suggest a label, so some segment must be this likely to have it too.
LEAST_SUPPORT = 0.1
# The least doubt, as `acquisition.doubt` has it, that is a reason.
LEAST_DOUBT = 0.04
# The chance of some label from which a segment with none selected is probably not NOISE.
PROBABLY_RELEVANT = 0.45


class Flag(NamedTuple):
    """A doubt about a document's label, at the segment that bears on it most.

    `score` is the probability that the doubt rests on, and `priority` goes from 0 to 1.
    """

    position: int
    reason: str
    label: str
    score: float
    priority: float


class LabelAuditor:
    """The source of flags, which learns meanwhile how well the model knows each label."""

    def __init__(self) -> None:
        self._opinions: defaultdict[str, list[float]] = defaultdict(lambda: [0.0, 0.0])

    def flags(
        self, example: Example, prediction: Prediction, opinion: Mapping[str, float]
    ) -> Iterator[Flag]:
        """A document's flags. `opinion` must come from a model that has not memorised it."""
        known = example.labels
        for label in sorted(known.accepted & opinion.keys()):
            self._opinions[label][0] += opinion[label]
            self._opinions[label][1] += 1
            if opinion[label] < PROBABLY_WRONG:
                position, support = _strongest(prediction, label)
                if support < FIRM_SUPPORT:
                    yield Flag(position, "wrong", label, opinion[label], 1 - support**2)
        ruled_on = known.accepted | known.rejected
        for label, score in opinion.items() if known.complete else ():
            if score > PROBABLY_MISSING and label not in ruled_on:
                position, support = _strongest(prediction, label)
                if support >= LEAST_SUPPORT or position in _naming(prediction, label):
                    yield Flag(position, "missing", label, score, score**4)

    def weighed(self, flag: Flag) -> float:
        """A flag's final priority.

        Once all documents are seen: overlooking a label is telling only if that is unusual.
        """
        if flag.reason != "wrong":
            return flag.priority
        total, documents = self._opinions[flag.label]
        usual = total / (documents + RARE)
        return flag.priority * (usual * (1 - flag.score) ** 4 if usual > 0.3 else 0.0)


class SegmentReasons(NamedTuple):
    """For each segment: its reason, and the number and probability of the label that it names."""

    reasons: "Array"
    labels: "Array"
    scores: "Array"


def segment_reasons(
    estimates: "Estimates",
    doubts: "Array",
    threshold: float,
    assigned: "Array",
    derived: "Array",
    examples: "Array",
) -> SegmentReasons:
    """`assigned` marks the estimates' cells, where `derived` says that a segment has such labels.

    `examples` counts each label's.
    """
    labels, chances, relevance = estimates
    selected = chances >= threshold
    any_label = np.maximum(relevance, 1 - (1 - chances).prod(1))
    cells = {
        "disagree": (selected != assigned) & derived[:, None],
        "rare": (selected | assigned) & (examples[labels] < RARE),
        "overlooked": (~selected.any(1) & (any_label >= PROBABLY_RELEVANT))[:, None],
        "uncertain": (doubts >= LEAST_DOUBT)[:, None],
    }
    found = [np.broadcast_to(x, labels.shape) & (labels >= 0) for x in cells.values()]
    applies = [x.any(1) for x in found]
    named = np.select([x[:, None] for x in applies], found, labels >= 0)
    at = np.arange(len(labels)), np.where(named, chances * (1 - chances), -1).argmax(1)
    return SegmentReasons(np.select(applies, list(cells), "random"), labels[at], chances[at])


def explain(reason: str, name: str, score: float, assigned: bool, examples: int) -> str:
    """The reason in a sentence, for a label with that name and that many examples."""
    if reason == "random":
        return "Drawn at random, so that the measure of progress stays fair."
    if not name:
        return "This may have a label, but the model cannot tell which."
    if reason == "uncertain":
        return f"The model is unsure whether this is about “{name}” ({score:.2f})."
    if reason == "overlooked":
        return f"This probably has a label, though none is sure. “{name}” has {score:.2f}."
    if reason == "disagree" and assigned:
        return f"“{name}” is assigned here, but the model does not predict it."
    if reason == "disagree":
        return f"The model predicts “{name}” here ({score:.2f}), but it is not assigned."
    if reason == "rare":
        count = {0: "no example", 1: "only 1 example"}.get(examples, f"only {examples} examples")
        return f"“{name}” has {count} to learn from."
    if reason == "missing":
        return (
            f"The document lacks “{name}”, but its words and similar documents give it {score:.2f}."
        )
    return f"The document has “{name}”, but its words and similar documents give it {score:.2f}."


def _strongest(prediction: Prediction, label: str) -> tuple[int, float]:
    """The position of the segment that bears most on a label, and its probability there."""

    def support(position: int) -> tuple[float, float]:
        segment = prediction.segments[position]
        return segment.attention.get(label, 0.0), _score(segment, label)

    position = max(range(len(prediction.segments)), key=support)
    return position, support(position)[1]


def _naming(prediction: Prediction, label: str) -> set[int | None]:
    """The segments that name a label or have one of its cues.

    A model that has memorised a document without the label gives even those a low probability.
    """
    evidence = next((x.evidence for x in prediction.labels if x.id == label), None)
    if evidence is None:
        return set()
    return {x.segment for x in evidence.matches} | {x.segment for x in evidence.reasons}


def _score(segment: Segment, label: str) -> float:
    return next((guess.score for guess in segment.predicted if guess.id == label), 0.0)
