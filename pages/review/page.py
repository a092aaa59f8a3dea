"""Review: the segments most worth a look, one at a time, each within its document."""

from dataclasses import dataclass, field
from uuid import uuid4

import streamlit as st

from laff_app.pages.reader.component import reader_asks, reader_is_open, show_reader
from laff_app.pages.shared import session
from laff_app.pages.shared.jobs import job_outcome, job_progress
from laff_app.pages.shared.label_filter import label_filter
from laff_app.pages.shared.markup import counted
from laff_app.pages.shared.notices import empty_state
from laff_core import Project
from laff_core.services.curation.review.reasons import DOCUMENT_REASONS
from laff_core.services.curation.review.service import REASONS, QueuePage, QueueStatus

# The queue is read again after this many, to drop what the new corrections have settled.
_BATCH = 20
# The filters share one line.
_SHORT_TITLES = {"disagree": "Disagreement", "missing": "Missing label", "wrong": "Wrong label"}


@dataclass
class _Sitting:
    """What this tab has been shown. A batch stays fixed while it is on screen."""

    filters: object = None
    batch: QueuePage | None = None
    signature: str = ""
    passed: set[str] = field(default_factory=set)


def render(project: Project) -> None:
    selection = st.session_state.get(session.scoped("review_selection"))
    bar = st.container(horizontal=True, vertical_alignment="center", key="review_filters")
    if not selection and not _queue_is_ready(project):
        return
    sitting = st.session_state.setdefault(session.scoped("review_sitting"), _Sitting())
    status = project.review.status()
    ticked = st.session_state.get(session.scoped("review_reasons")) or ()
    reasons = tuple(reason for reason in ticked if reason in status.reasons)
    label = session.param("label")
    filters = (selection, reasons, label, status.stale)
    if reader_asks("review", "more") and sitting.batch:
        sitting.passed |= {item.key for item in sitting.batch.items}
        sitting.batch = None
    if sitting.batch is None or sitting.filters != filters or not reader_is_open("review"):
        sitting.filters, sitting.signature = filters, uuid4().hex
        sitting.batch = (
            project.review.chosen(selection, sitting.passed)
            if selection
            else project.review.find(reasons, label, sitting.passed, _BATCH)
        )
    with bar:
        if selection:
            _selection_bar(len(selection))
        else:
            _filter_bar(project, sitting.batch, status)
    if sitting.batch.items:
        show_reader(project, "review", _for_reader(sitting.batch, sitting.signature))
    else:
        _nothing_left(filtered=bool(reasons or label))
        # Settled segments count as passed too, but do not come back.
        if sitting.passed and (selection or project.review.find(reasons, label, limit=1).items):
            st.button("Show the skipped segments again", on_click=sitting.passed.clear)


def _queue_is_ready(project: Project) -> bool:
    if project.models.active() is None:
        st.title("Review", anchor=False)
        advice = "A model's doubts and disagreements decide which segments are worth a look."
        empty_state("Nothing to review without a model", advice, "train", "Train a model")
        return False
    if project.review.status().built:
        return True
    st.title("Review", anchor=False)
    job = next(iter(project.jobs.recent("review", limit=1)), None)
    if job and job.state in ("failed", "cancelled"):
        job_outcome(job, "Finding segments")
        st.button("Try again", type="primary", on_click=_build_queue, args=[project])
    else:
        running = job if job and not job.finished else project.jobs.submit("review")

        def start_early(_: object) -> None:
            # On a large project, the job publishes a first queue long before it ends.
            if project.review.status().built:
                st.rerun()

        job_progress(project, running, "Finding the segments most worth a look", start_early)
    return False


def _build_queue(project: Project) -> None:
    project.jobs.submit("review")


def _filter_bar(project: Project, batch: QueuePage, status: QueueStatus) -> None:
    st.pills(
        "Reasons",
        status.reasons,
        selection_mode="multi",
        format_func=lambda reason: f"{_title(reason)} :gray[{batch.by_reason.get(reason, 0):,}]",
        key=session.scoped("review_reasons"),
        label_visibility="collapsed",
        width="stretch",
    )
    label_filter(project)
    if status.stale:
        busy = bool(project.jobs.unfinished("review"))
        st.button(
            "Refreshing…" if busy else "Refresh",
            help="There is a newer model, or more documents, than this queue was made from.",
            disabled=busy,
            on_click=_build_queue,
            args=[project],
        )


def _title(reason: str) -> str:
    return _SHORT_TITLES.get(reason, REASONS[reason])


def _selection_bar(size: int) -> None:
    st.markdown(f"**{counted(size, 'segment')}** chosen on the Map", width="stretch")
    key = session.scoped("review_selection")
    st.button("Back to the whole queue", on_click=st.session_state.pop, args=[key])


def _for_reader(batch: QueuePage, signature: str) -> dict[str, object]:
    items = [
        {
            "document": item.document,
            "span": item.span,
            "label": item.label,
            "kind": REASONS.get(item.reason, "From the Map"),
            "reason": item.explanation,
            "repeats": item.repeats,
            "aboutDocument": item.reason in DOCUMENT_REASONS,
        }
        for item in batch.items
    ]
    return {"signature": signature, "items": items, "done": batch.done, "left": batch.left}


def _nothing_left(filtered: bool) -> None:
    if filtered:
        empty_state("Nothing left with these filters", "Clear them to see the rest of the queue.")
    else:
        advice = "Retrain, so that the model learns from your corrections and finds new doubts."
        empty_state("Nothing left to review", advice, "train")
