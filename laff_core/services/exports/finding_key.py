"""The key to a workbook of findings, for a reader who has never seen LAFF."""

from collections.abc import Iterator, Mapping
from datetime import date
from typing import Any

from laff_core.corpus.writers import Worksheet
from laff_core.services.curation.progress import SentenceProgress
from laff_core.services.models.service import Models
from laff_core.store.project_store import ProjectStore

_SHEETS = {
    "Findings": "A row for each document, and a column for each label that was found.",
    "Quotes": "A row for each label of each sentence. Start and end count characters.",
    "Labels": "How many documents have each label, and how many quotes it has.",
}
_CHECKED = {
    "checked": "A person accepted the label. In Findings, it may have unchecked quotes too.",
    "empty cell": "The label was not found, which does not prove that it is absent.",
}
_UNCHECKED = {
    "suggested": "The model chose the label, and no person has checked it.",
    "imported": "The label came with the document.",
    "derived": "The document has the label, and the model chose this sentence as its source.",
    "score": "From 0 to 1: the higher, the surer the model is.",
}


def key_sheet(store: ProjectStore, choices: Mapping[str, Any]) -> Worksheet:
    """It is worked out only if it is written. `choices` are those of the export."""
    rows = ({"term": term, "meaning": meaning} for term, meaning in _entries(store, choices))
    return Worksheet("Key", {"term": str, "meaning": str}, rows)


def _entries(store: ProjectStore, choices: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    yield "Project", f"{store.name}, exported from LAFF on {date.today()}."
    yield from (_SHEETS | _CHECKED).items()
    if choices.get("checked"):
        return
    yield from _UNCHECKED.items()
    active = store.settings().active_model
    if choices.get("model") is None and active is None:
        return
    number = Models(store).get(choices.get("model")).number
    points = SentenceProgress(store).curve().points if number == active else ()
    quality = "How often its suggestions for sentences are right has not been measured."
    if points:
        scores = points[-1][1]
        quality = (
            f"About {scores.precision:.0f}% of the labels that it suggests for sentences are "
            f"right, and it finds about {scores.recall:.0f}% of the true ones. That was measured "
            f"on {scores.segments:,} sentences that a person confirmed, with each one held out."
        )
    yield f"Model {number}", quality
