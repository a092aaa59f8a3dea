"""Rules that turn segment predictions into a score from 0 to 1 for each candidate label."""

from collections.abc import Callable

from laff_core.inference.beliefs import Beliefs
from laff_core.inference.strategies import pooled, thesis
from laff_core.models.arrays import Array

STRATEGIES: dict[str, Callable[[Beliefs], Array]] = {
    "learned": pooled.learned,
    "attention": pooled.attention,
    "voting": thesis.voting,
    "probability": thesis.probability,
    "first-label": thesis.first_label,
}
