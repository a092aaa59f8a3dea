"""Why a segment may be worth a look, and how much."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from laff_core.corpus.examples import Example
from laff_core.inference.results import Prediction, Segment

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


class Finding(NamedTuple):
    """`score` is the probability that the reason rests on, and `priority` goes from 0 to 1."""

    position: int
    reason: str
    label: str
    score: float
    priority: float


class Reviewer:
    """Finds what is worth a look, and learns meanwhile how well the model knows each label."""

    def __init__(self, counts: Mapping[str, int], threshold: float) -> None:
        self._counts = counts
        self._threshold = threshold
        self._opinions: defaultdict[str, list[float]] = defaultdict(lambda: [0.0, 0.0])

    def findings(
        self, example: Example, prediction: Prediction, opinion: Mapping[str, float]
    ) -> Iterator[Finding]:
        """`opinion` must come from a model that has not memorised the document."""
        for position, segment in enumerate(prediction.segments):
            if position not in example.corrections:
                yield from self._of_segment(position, segment, example)
        known = example.labels
        for label in sorted(known.accepted & opinion.keys()):
            self._opinions[label][0] += opinion[label]
            self._opinions[label][1] += 1
            if opinion[label] < PROBABLY_WRONG:
                yield Finding(_strongest(prediction, label), "wrong", label, opinion[label], 1.0)
        ruled_on = known.accepted | known.rejected
        for label, score in opinion.items() if known.complete else ():
            if score > PROBABLY_MISSING and label not in ruled_on:
                yield Finding(_strongest(prediction, label), "missing", label, score, score**4)

    def weighed(self, finding: Finding) -> Finding:
        """Once all documents are seen: overlooking a label is telling only if that is unusual."""
        if finding.reason != "wrong":
            return finding
        total, documents = self._opinions[finding.label]
        usual = total / (documents + RARE)
        return finding._replace(priority=usual * (1 - finding.score) ** 4 if usual > 0.3 else 0.0)

    def _of_segment(self, position: int, segment: Segment, example: Example) -> Iterator[Finding]:
        predicted = {suggestion.id: suggestion for suggestion in segment.predicted}
        assigned = segment.assigned or ()
        for label in dict.fromkeys([*predicted, *assigned]):
            score = predicted[label].score if label in predicted else 0.0
            selected = label in predicted and predicted[label].selected
            doubt = self._doubt(score)
            if segment.assigned is not None and selected != (label in assigned):
                yield Finding(position, "disagree", label, score, 0.4 + 0.5 * doubt)
            elif (selected or label in assigned) and self._counts.get(label, 0) < RARE:
                yield Finding(position, "rare", label, score, 0.3 + 0.5 * doubt)
            elif doubt > 0.3:
                yield Finding(position, "uncertain", label, score, 0.8 * doubt)

    def _doubt(self, score: float) -> float:
        """1 at the threshold, falling to 0 at either end of the scale."""
        if score < self._threshold:
            return score / self._threshold
        return (1 - score) / max(1 - self._threshold, 1e-6)


def explain(reason: str, name: str, score: float, assigned: bool, documents: int) -> str:
    """The reason in a sentence, for a label with that name and that many training documents."""
    if reason == "uncertain":
        return f"The model cannot tell whether this is about “{name}” ({score:.2f})."
    if reason == "disagree" and assigned:
        return f"“{name}” is assigned here, but the model does not predict it."
    if reason == "disagree":
        return f"The model predicts “{name}” here ({score:.2f}), but it is not assigned."
    if reason == "rare":
        count = {0: "no training document", 1: "only 1 training document"}.get(documents)
        return f"“{name}” has {count or f'only {documents} training documents'}."
    if reason == "missing":
        return f"The document lacks “{name}”, which the model rates at {score:.2f}."
    return f"The document has “{name}”, which the model rates at only {score:.2f}."


def _strongest(prediction: Prediction, label: str) -> int:
    def support(position: int) -> tuple[float, float]:
        segment = prediction.segments[position]
        score = next((guess.score for guess in segment.predicted if guess.id == label), 0.0)
        return segment.attention.get(label, 0.0), score

    return max(range(len(prediction.segments)), key=support)
