"""A batch of the review queue, as the JSON that the reader steps through."""

from collections.abc import Collection, Sequence

from laff_app.pages.reader.views import Json
from laff_core import Project
from laff_core.frontend import DOCUMENT_REASONS, REASONS, QueuePage, ReviewItem

# The queue is read again after this many, to drop what the new corrections have settled.
BATCH = 20


def next_batch(
    project: Project,
    reasons: Sequence[str],
    label: str | None,
    region: str | None,
    skip: Sequence[str],
) -> Json:
    """The best items whose keys are not in `skip`. The progress counts those in `skip` too."""

    def read(skip: Collection[str]) -> QueuePage:
        if region:
            return project.review.chosen(project.review.region(region), skip, BATCH)
        return project.review.find(reasons, label, skip, BATCH)

    batch = read(set(skip))
    whole = read(()) if skip else batch
    return {
        "items": [_item(item) for item in batch.items],
        "done": whole.done,
        "total": whole.done + whole.left,
        "skipped": any(item.key in skip for item in whole.items),
    }


def _item(item: ReviewItem) -> Json:
    return {
        "key": item.key,
        "document": item.document,
        "span": item.span,
        "label": item.label,
        "kind": REASONS.get(item.reason, "From the Map"),
        "reason": item.explanation,
        "repeats": item.repeats,
        # One of QUESTIONS in review.js.
        "question": "documentLabel" if item.reason in DOCUMENT_REASONS else "segment",
    }
