"""What a model says about a document."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from laff_core.corpus.records import Field

# The model is sure of NOISE where a segment's chance of having any label is under this.
SURE_NOISE = 0.1


class Word(NamedTuple):
    """A word that drove a label. Offsets are into the field of segment number `segment`."""

    text: str
    segment: int
    start: int
    end: int
    weight: float


class Match(NamedTuple):
    """A place where the text uses a label's name or a synonym, which `name` gives."""

    name: str
    segment: int
    start: int
    end: int


class Neighbour(NamedTuple):
    """A similar training document that has the label."""

    id: str
    similarity: float


class Reason(NamedTuple):
    """Evidence in a sentence of its own, with the place in the text that it is about, if any."""

    text: str
    segment: int | None = None
    start: int | None = None
    end: int | None = None


class Cue(NamedTuple):
    """A phrase that speaks for a label, which had `hits` of the training texts where it occurs."""

    phrase: str
    hits: int
    occurrences: int


class _EvidenceTuple(NamedTuple):
    segments: list[int]
    words: list[Word]
    matches: list[Match]
    neighbours: list[Neighbour]


class Evidence(_EvidenceTuple):
    """Why a label was suggested. Every list has its strongest item first."""

    # Not one of the tuple's items, since programs may unpack those four.
    reasons: Sequence[Reason] = ()


def evidence_from(lists: Mapping[str, Sequence[list[Any]]], count: int) -> list[Evidence]:
    """`count` labels' evidence, from a list for each of them under the names of its fields."""
    columns = [lists.get(name) or [[] for _ in range(count)] for name in Evidence._fields]
    # A third of the cost of calling the class.
    found = [tuple.__new__(Evidence, row) for row in zip(*columns, strict=True)]
    for evidence, reasons in zip(found, lists.get("reasons", ()), strict=False):
        if reasons:
            evidence.reasons = reasons
    return found


@dataclass(slots=True)
class Suggestion:
    """A label for a document or a segment. Only a document's labels carry evidence."""

    id: str
    name: str
    score: float
    selected: bool
    evidence: Evidence | None = None


@dataclass(slots=True)
class Segment:
    """One segment's labels. `assigned` is None when unknown, and empty for assigned NOISE.

    `neighbours` has the training documents behind each label that the thesis's method derived.
    `noise` says that no label is selected, and `relevance` is the chance that it has one even so.
    """

    field: Field
    start: int
    end: int
    noise: bool
    predicted: list[Suggestion]
    attention: dict[str, float]
    assigned: list[str] | None = None
    neighbours: dict[str, list[Neighbour]] | None = None
    relevance: float | None = None

    @property
    def is_sure_noise(self) -> bool:
        """Whether it is NOISE beyond much doubt, and not merely short of evidence."""
        return self.noise and self.relevance is not None and self.relevance < SURE_NOISE


@dataclass(slots=True)
class Prediction:
    """A document's ranked labels and its segments.

    `missed` holds known labels that were not suggested, when assigned labels were asked for.
    `quality` is the F1 that the model expects of the selected labels, from 0 to 1.
    """

    id: str
    title: str
    text: str
    labels: list[Suggestion]
    segments: list[Segment]
    missed: list[Suggestion] = field(default_factory=list)
    quality: float = 0.0


def expected_f1(selected: Sequence[float], true: float) -> float:
    """From each selected label's chance of being right, and the expected number of true labels."""
    return min(2 * sum(selected) / (len(selected) + true), 1) if selected else 0.0
