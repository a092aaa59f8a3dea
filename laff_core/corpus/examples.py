"""What the engine is given: segmented documents, and all that is known of their labels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from laff_core.corpus.records import Label, Span


@dataclass(frozen=True, slots=True)
class Verdict:
    """What is known of the labels of one segment or document.

    Other labels are unknown, unless the list is `complete`: then they are all wrong, except
    those in `later`, which joined the vocabulary after the list was confirmed.
    A complete verdict with nothing accepted is NOISE.
    """

    accepted: frozenset[str] = frozenset()
    rejected: frozenset[str] = frozenset()
    complete: bool = False
    later: frozenset[str] = frozenset()


@dataclass(frozen=True, slots=True)
class Example:
    """A segmented document. `corrections` maps a position in `spans` to people's verdict."""

    id: str
    title: str
    text: str
    spans: Sequence[Span]
    labels: Verdict = Verdict()
    corrections: Mapping[int, Verdict] = field(default_factory=dict)
    # Whether a person has had a hand in `labels`, which a model must then follow.
    edited: bool = False

    def quote(self, span: Span) -> str:
        """The text that a span covers."""
        return (self.title if span.field == "title" else self.text)[span.start : span.end]


@dataclass(frozen=True, slots=True)
class TrainingSet:
    """One snapshot of a project.

    `train` holds training documents and corrected inbox documents. `fit` is the part of dev
    that may decide stopping, the ranker and thresholds, with its imported labels only.
    """

    labels: Sequence[Label]
    train: Sequence[Example]
    fit: Sequence[Example]
    language: str = "en"
