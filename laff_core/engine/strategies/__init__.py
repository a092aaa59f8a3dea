"""Rules that turn segment predictions into a score from 0 to 1 for each candidate label."""

from collections.abc import Callable

from laff_core.engine.arrays import Array
from laff_core.engine.beliefs import Beliefs
from laff_core.engine.strategies import pooled, thesis

STRATEGIES: dict[str, Callable[[Beliefs], Array]] = {
    "learned": pooled.learned,
    "attention": pooled.attention,
    "document": pooled.document,
    "voting": thesis.voting,
    "probability": thesis.probability,
    "first-label": thesis.first_label,
}
# What a model offers, its default first.
THESIS_STRATEGIES = ("voting", "probability", "first-label")
DOCUMENT_STRATEGIES = ("document", *THESIS_STRATEGIES)
NETWORK_STRATEGIES = tuple(name for name in STRATEGIES if name not in ("learned", "document"))
RANKER_STRATEGIES = ("learned", *NETWORK_STRATEGIES)
