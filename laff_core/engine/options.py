"""What a caller may choose when predicting."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from laff_core.errors import InputError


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

    def __post_init__(self) -> None:
        if not 0 <= self.rare <= 1:
            raise InputError(f"The rare-label dial goes from 0 to 1, so {self.rare} is outside it.")
        if self.top is not None and self.top < 1:
            raise InputError(f"Ask for at least one label, not {self.top}.")
