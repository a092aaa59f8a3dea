"""What the engine is given: segmented documents, and all that is known of their labels."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from pathlib import Path
from typing import overload

from laff_core.corpus.records import Fields, Label, Span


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


_UNKNOWN = Verdict()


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
    # Given or detected. An empty one stands for the project's.
    language: str = ""
    fields: Fields = field(default_factory=dict)

    def quote(self, span: Span) -> str:
        """The text that a span covers."""
        return (self.title if span.field == "title" else self.text)[span.start : span.end]


class Trait(IntEnum):
    """What every training asks of all its examples. Each is one bit."""

    TEACHES = 1  # It has text, and something is known of its labels.
    CORRECTED = 2


def traits_of(example: Example) -> int:
    teaches = bool(example.spans and (example.corrections or example.labels != _UNKNOWN))
    return Trait.TEACHES * teaches + Trait.CORRECTED * bool(example.edited or example.corrections)


class LazyExamples(Sequence[Example]):
    """Examples that are read as they are asked for. A slice is lazy too."""

    @abstractmethod
    def pick(self, positions: Iterable[int]) -> "LazyExamples":
        """Those at these positions, without reading any."""

    @abstractmethod
    def traits(self) -> Iterator[int]:
        """Each one's `traits_of`, without reading any."""

    @abstractmethod
    def __iter__(self) -> Iterator[Example]: ...

    @overload
    def __getitem__(self, position: int) -> Example: ...
    @overload
    def __getitem__(self, position: slice) -> "LazyExamples": ...
    def __getitem__(self, position: int | slice) -> "Example | LazyExamples":
        if isinstance(position, slice):
            return self.pick(range(len(self))[position])
        [example] = self.pick([position])
        return example


def evenly_spaced(count: int, most: int) -> list[int]:
    """At most so many of `count` positions. Files are often sorted, so the first would not do."""
    kept = min(most, count)
    return [at * count // kept for at in range(kept)]


def pick(examples: Sequence[Example], positions: Iterable[int]) -> Sequence[Example]:
    """Those at these positions. Unlike a list of them, this leaves lazy examples unread."""
    if isinstance(examples, LazyExamples):
        return examples.pick(positions)
    return [examples[position] for position in positions]


def where(examples: Sequence[Example], wanted: Callable[[Example], object]) -> Sequence[Example]:
    """Those that are wanted. Lazy examples are read once, and not kept."""
    return pick(examples, (at for at, example in enumerate(examples) if wanted(example)))


def having(examples: Sequence[Example], trait: Trait) -> Sequence[Example]:
    """Those with this trait. A quick update would notice each further pass over all the text."""
    traits = examples.traits() if isinstance(examples, LazyExamples) else map(traits_of, examples)
    return pick(examples, (at for at, own in enumerate(traits) if own & trait))


@dataclass(frozen=True, slots=True)
class TrainingSet:
    """One snapshot of a project.

    `train` holds training documents and corrected inbox documents. `fit` is the part of dev
    that may decide stopping, the ranker and thresholds, with its imported labels only.
    Both may be far larger than memory, so take parts of them with `pick` and `where`.
    """

    labels: Sequence[Label]
    train: Sequence[Example]
    fit: Sequence[Example]
    language: str = "en"
    # Where it was opened from, before anything was picked from it.
    folder: Path | None = None
    # For an update: the base model's documents that stay as it knows them, and are not in `train`.
    standing: frozenset[str] = frozenset()
    # The documents' fields that a model may learn from.
    fields: tuple[str, ...] = ()
