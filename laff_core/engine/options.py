"""What a caller may choose when predicting."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from math import exp
from typing import TYPE_CHECKING, TypeVar

from laff_core.engine.rules import NO_RULES, Rules
from laff_core.errors import InputError

if TYPE_CHECKING:
    from laff_core.engine.arrays import Array

Threshold = TypeVar("Threshold", float, "Array")

# How far the thresholds move, in log odds, at either end of the fewer/more control.
WIDEST_SHIFT = 2.0


@dataclass(frozen=True, slots=True)
class PredictOptions:
    """Choices for one call of `Model.predict`."""

    # None takes the model's own default.
    strategy: str | None = None
    # From 0 to 1: how far rare labels move up the order.
    rare: float = 0.0
    # Exactly this many labels. None gives the top ten and any others that are selected.
    top: int | None = None
    # Without segments there is no evidence either, which is quicker for scoring.
    segments: bool = True
    # Place each document's known labels on its segments. It never changes a prediction.
    assign: bool = False
    # A merged label's successor, or None for a retired label.
    aliases: Mapping[str, str | None] = field(default_factory=dict)
    # From -1 to 1: select fewer or more labels than the model's own thresholds do.
    more: float = 0.0
    rules: Rules = NO_RULES

    def __post_init__(self) -> None:
        if not 0 <= self.rare <= 1:
            raise InputError(f"The rare-label dial goes from 0 to 1, so {self.rare} is outside it.")
        if self.top is not None and self.top < 1:
            raise InputError(f"Ask for at least one label, not {self.top}.")
        if not -1 <= self.more <= 1:
            raise InputError(f"Fewer/more goes from -1 to 1, so {self.more} is outside it.")


def shifted(threshold: Threshold, more: float) -> Threshold:
    """A threshold, or an array of them, once fewer/more has moved its log odds."""
    if not more:
        return threshold
    return threshold / (threshold + (1 - threshold) * exp(WIDEST_SHIFT * more))
