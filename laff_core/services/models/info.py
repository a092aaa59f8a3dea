"""What is on record about a model."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from laff_core.engine.settings import Settings
from laff_core.services.phrases import counted

# How the note of a preliminary model starts.
PRELIMINARY_NOTE = "It is a preliminary model"


@dataclass(frozen=True, slots=True)
class LabelChange:
    """A label's F1, in percent, under two models, and how many check documents have it."""

    id: str
    name: str
    before: float
    after: float
    documents: int


@dataclass(frozen=True, slots=True)
class Comparison:
    """A new model beside the model `against`, on the same check documents."""

    against: int
    documents: int
    before: dict[str, float]
    after: dict[str, float]
    verdict: Literal["better", "same", "worse", "too few"]
    # The change in RP@5, and half the width of its 95% interval.
    difference: float
    margin: float
    # Segments and documents corrected since the older model, and how many each model gets right.
    corrections: int
    followed_before: int
    followed_after: int
    gained: list[LabelChange]
    lost: list[LabelChange]

    @classmethod
    def from_dict(cls, values: Mapping[str, Any]) -> "Comparison":
        changes = {name: [LabelChange(**x) for x in values[name]] for name in ("gained", "lost")}
        return cls(**{**values, **changes})


@dataclass(frozen=True, slots=True)
class ModelInfo:
    """A model's record.

    `scores` are in percent, as measured when it was trained: on the `checked` documents of dev
    that no fitting had seen, with `strategy`, the dial at `rare` and fewer/more at `more`.
    """

    number: int
    recipe: str
    settings: dict[str, Any]
    # The model that it is an update of.
    base: int | None
    created_at: datetime
    seconds: float
    # In bytes.
    size: int
    documents: int
    last_correction: int
    scores: dict[str, float]
    checked: int
    notes: list[str]
    comparison: Comparison | None
    active: bool
    pinned: bool
    key: int
    # Release 0.1 did not record the strategy, and always scored with the dial at 0.
    strategy: str | None = None
    rare: float = 0.0
    # A hash of all that it learned from, if it was trained in this project.
    digest: str | None = None
    more: float = 0.0

    @property
    def learned_from(self) -> str:
        """What it learned from, in words that follow "It learned from"."""
        return counted(self.documents, "document") if self.documents else "the vocabulary alone"

    @property
    def preliminary(self) -> bool:
        """Whether it was made from a sample, to stand in until the full model was ready."""
        return any(note.startswith(PRELIMINARY_NOTE) for note in self.notes)

    @property
    def quick(self) -> bool:
        """Whether an update of it takes minutes at most."""
        return Settings.stored(self.settings).quick

    @property
    def id(self) -> int:
        """What commands, routes and scripts call its number."""
        return self.number
