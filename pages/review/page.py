"""Review: the segments most worth a look, one at a time, each within its document.

The page holds the filters. The reader fetches the items itself, through reader/questions.py.
"""

import streamlit as st

from laff_app.pages.reader.component import show_reader
from laff_app.pages.shared import session
from laff_app.pages.shared.jobs import job_outcome, job_progress
from laff_app.pages.shared.label_filter import label_filter
from laff_app.pages.shared.markup import plain
from laff_app.pages.shared.notices import empty_state
from laff_core import Project
from laff_core.frontend import REASONS, NotFoundError, QueueStatus, counted

# The filters share one line.
_SHORT_TITLES = {"disagree": "Disagreement", "missing": "Missing label", "wrong": "Wrong label"}


def render(project: Project) -> None:
    bar = st.container(horizontal=True, vertical_alignment="center", key="review_filters")
    if region := session.param("region"):
        with bar:
            found = _region_bar(project, region)
        if found:
            filters: dict[str, object] = {"reasons": [], "label": None, "region": region}
            show_reader(project, "review", {"filters": filters, "version": None})
    elif _queue_is_ready(project):
        status = project.review.status()
        with bar:
            reasons, label = _filter_bar(project, status)
        if label and project.predictions.beyond([label]):
            name = plain(project.vocabulary.name(label), 60)
            advice = "A new label is learned at Retrain. Then refresh this queue."
            empty_state(f"The model does not know “{name}”", advice, "train")
            return
        wanted = {"reasons": reasons, "label": label, "region": None}
        show_reader(project, "review", {"filters": wanted, "version": status.version})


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


def _filter_bar(project: Project, status: QueueStatus) -> tuple[list[str], str | None]:
    """Draw the filters, and return the chosen reasons and label."""
    counts = project.review.find(label=session.param("label"), limit=0).by_reason
    ticked = st.pills(
        "Reasons",
        status.reasons,
        selection_mode="multi",
        format_func=lambda reason: f"{_title(reason)} :gray[{counts.get(reason, 0):,}]",
        key=session.scoped("review_reasons"),
        label_visibility="collapsed",
        width="stretch",
    )
    label = label_filter(project)
    if status.stale:
        _refresh_button(project)
    return [reason for reason in status.reasons if reason in ticked], label


def _refresh_button(project: Project) -> None:
    """Build the queue again, follow that job, and say if it failed."""
    job = next(iter(project.jobs.recent("review", limit=1)), None)
    why = "There is a newer model, or more documents, than this queue was made from."
    if job is None or job.finished:
        failed = job is not None and job.state == "failed"
        st.button(
            "Refresh failed. Try again" if failed else "Refresh",
            help=plain(job.error or why) if job and failed else why,
            on_click=_build_queue,
            args=[project],
        )
        return

    @st.fragment(run_every=1)
    def follow() -> None:
        now = project.jobs.get(job.id)
        if now.finished:
            st.rerun()
        st.button(f"Refreshing… {now.fraction:.0%}", key="review_refreshing", disabled=True)

    with st.container(width="content"):
        follow()


def _title(reason: str) -> str:
    return _SHORT_TITLES.get(reason, REASONS[reason])


def _region_bar(project: Project, region: str) -> bool:
    """Name the region, and return whether the project has it."""
    try:
        size = len(project.review.region(region))
        text = f"**{counted(size, 'segment')}** chosen on the Map"
    except NotFoundError as error:
        size, text = 0, plain(str(error))
    st.markdown(text, width="stretch")
    st.button("Back to the whole queue", on_click=session.set_params, kwargs={"region": None})
    return size > 0
