"""Why a segment may be worth a look, and how much."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from laff_core.corpus.examples import Example, Verdict
from laff_core.engine.results import Prediction, Segment

REASONS = {
    "uncertain": "Uncertain",
    "disagree": "Assigned and predicted disagree",
    "rare": "Rare label",
    "missing": "Probably missing from the document",
    "wrong": "Probably wrong for the document",
}
# These ask about a label of the document, and show the segment that bears on it most.
DOCUMENT_REASONS = ("missing", "wrong")

# A label with fewer training documents is rare.
RARE = 10
# Out-of-fold probabilities beyond which a document's labels are in doubt.
PROBABLY_MISSING = 0.7
PROBABLY_WRONG = 0.1
# Memorising a wrong label seldom makes the model this sure of it on a segment.
FIRM_SUPPORT = 0.9
# Doubt is 4p(1 - p), so this takes in probabilities from about 0.15 to 0.85.
LEAST_DOUBT = 0.5
# What a disagreement or a rare label is worth, beside one label that is an even chance.
BONUS = 0.25


class Flag(NamedTuple):
    """One reason to look at a segment.

    `score` is the probability that the reason rests on, and `priority` goes from 0 to 1.
    """

    position: int
    reason: str
    label: str
    score: float
    priority: float


class Reviewer:
    """The source of flags, which learns meanwhile how well the model knows each label."""

    def __init__(self, counts: Mapping[str, int]) -> None:
        self._counts = counts
        self._opinions: defaultdict[str, list[float]] = defaultdict(lambda: [0.0, 0.0])

    def flags(
        self, example: Example, prediction: Prediction, opinion: Mapping[str, float]
    ) -> Iterator[Flag]:
        """A document's flags. `opinion` must come from a model that has not memorised it."""
        for position, segment in enumerate(prediction.segments):
            if position not in example.corrections:
                yield from self._of_segment(position, segment, example.labels)
        known = example.labels
        for label in sorted(known.accepted & opinion.keys()):
            self._opinions[label][0] += opinion[label]
            self._opinions[label][1] += 1
            if opinion[label] < PROBABLY_WRONG:
                position = _strongest(prediction, label)
                support = _score(prediction.segments[position], label)
                if support < FIRM_SUPPORT:
                    yield Flag(position, "wrong", label, opinion[label], 1 - support**2)
        ruled_on = known.accepted | known.rejected
        for label, score in opinion.items() if known.complete else ():
            if score > PROBABLY_MISSING and label not in ruled_on:
                yield Flag(_strongest(prediction, label), "missing", label, score, score**4)

    def weighed(self, flag: Flag) -> Flag:
        """A flag with its final priority.

        Once all documents are seen: overlooking a label is telling only if that is unusual.
        """
        if flag.reason != "wrong":
            return flag
        total, documents = self._opinions[flag.label]
        usual = total / (documents + RARE)
        weight = usual * (1 - flag.score) ** 4 if usual > 0.3 else 0.0
        return flag._replace(priority=flag.priority * weight)

    def _of_segment(self, position: int, segment: Segment, known: Verdict) -> Iterator[Flag]:
        """One flag at most. A look settles all of a segment's labels, so their doubts add up."""
        assigned = segment.assigned or []
        scores = dict.fromkeys(assigned, 0.0) | {x.id: x.score for x in segment.predicted}
        selected = {guess.id for guess in segment.predicted if guess.selected}
        # A complete list already rules the other labels out.
        doubts = {
            label: 4 * score * (1 - score) * (label in known.accepted or not known.complete)
            for label, score in scores.items()
        }
        disputed = set() if segment.assigned is None else selected.symmetric_difference(assigned)
        reasons = {
            "disagree": disputed,
            "rare": {x for x in selected.union(assigned) if self._counts.get(x, 0) < RARE},
            "uncertain": {label for label, doubt in doubts.items() if doubt > LEAST_DOUBT},
        }
        for reason, labels in reasons.items():
            if labels:
                label = max(sorted(labels), key=doubts.__getitem__)
                worth = sum(doubts.values()) + BONUS * (reason != "uncertain")
                yield Flag(position, reason, label, scores[label], worth / (1 + worth))
                return


def explain(reason: str, name: str, score: float, assigned: bool, documents: int) -> str:
    """The reason in a sentence, for a label with that name and that many training documents."""
    if reason == "uncertain":
        return f"The model is unsure whether this is about “{name}” ({score:.2f})."
    if reason == "disagree" and assigned:
        return f"“{name}” is assigned here, but the model does not predict it."
    if reason == "disagree":
        return f"The model predicts “{name}” here ({score:.2f}), but it is not assigned."
    if reason == "rare":
        count = {0: "no training document", 1: "only 1 training document"}.get(documents)
        return f"“{name}” has {count or f'only {documents} training documents'}."
    if reason == "missing":
        return (
            f"The document lacks “{name}”, but its words and similar documents give it {score:.2f}."
        )
    return f"The document has “{name}”, but its words and similar documents give it {score:.2f}."


def _strongest(prediction: Prediction, label: str) -> int:
    def support(position: int) -> tuple[float, float]:
        segment = prediction.segments[position]
        return segment.attention.get(label, 0.0), _score(segment, label)

    return max(range(len(prediction.segments)), key=support)


def _score(segment: Segment, label: str) -> float:
    return next((guess.score for guess in segment.predicted if guess.id == label), 0.0)
