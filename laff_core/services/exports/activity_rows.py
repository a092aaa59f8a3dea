"""The activity export: one row for each month and person."""

from collections.abc import Iterator
from datetime import datetime

from laff_core.corpus.writers import Columns, Row
from laff_core.services.team.activity import Activity, month_of
from laff_core.store.project_store import ProjectStore

COLUMNS: Columns = {
    "month": str,
    "person": str,
    "documents": int,
    "timed": int,
    "median_seconds": float,
    "total_seconds": float,
    "with_suggestions": int,
    "accepted_unchanged": float,
    "most_rejected": list,
    "most_added": list,
}


def rows(store: ProjectStore, since: datetime | None) -> Iterator[Row]:
    """Whole months, from that of `since`. With figures by person off, each is everyone's."""
    activity = Activity(store)
    for figures in activity.by_person() or activity.by_month():
        if since is None or figures.month >= month_of(since):
            timing, share = figures.timing, figures.unchanged_share
            yield {
                "month": figures.month,
                "person": figures.person,
                "documents": figures.documents,
                "timed": timing.documents if timing else 0,
                "median_seconds": timing and round(timing.median_seconds, 1),
                "total_seconds": timing and round(timing.total_seconds, 1),
                "with_suggestions": figures.suggested,
                "accepted_unchanged": share and round(share, 4),
                "most_rejected": [label.name for label in figures.rejected],
                "most_added": [label.name for label in figures.added],
            }
