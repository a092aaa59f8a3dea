"""Send a visitor on to the work at hand, or show published data being set up."""

import streamlit as st

from laff_app.pages.shared import links, roles
from laff_app.pages.shared.curves import show_curves
from laff_app.pages.shared.eurlex_files import eurlex_files
from laff_app.pages.shared.jobs import job_outcome, job_progress
from laff_core import Project
from laff_core.frontend import DEMO, EURLEX57K, DocumentFilter, Sample

# What each is called, and what happens while the user waits.
_SAMPLES = {
    DEMO: (
        "the demo",
        "LAFF is fetching some 14,800 medical abstracts and learning how librarians indexed them. "
        "About a minute after the download, a preliminary model opens an abstract that it has "
        "never seen, for you to check and correct. The full model follows a few minutes later. "
        "This happens once, and carries on if you close the tab.",
    ),
    EURLEX57K: (
        "EURLEX57K",
        "LAFF is reading the laws and learning how the EU's Publications Office indexed them. "
        "This happens once, and carries on if you close the tab. A preliminary model then opens a "
        "law from the test split, which it has never seen, and the full model follows.",
    ),
}


def render(project: Project | None) -> None:
    if project is None:
        links.open_page("start")
    sample = next(iter(project.samples.started()), None)
    if project.models.active() is None:
        if sample is None:
            links.open_page("start")
        _progress(project, sample)
        return
    unseen = DocumentFilter(splits=("test",) if sample == EURLEX57K else ("inbox",))
    if sample and (rows := project.documents.find(unseen, limit=1).rows):
        links.open_document(rows[0].id)
    links.open_page("inbox")


def _progress(project: Project, sample: Sample) -> None:
    name, story = _SAMPLES[sample]
    st.title(f"Setting up {name}", anchor=False)
    st.markdown(story)
    steps = [
        (title, jobs[0])
        for title, kind in (("Getting the documents", sample.kind), ("Training", "train"))
        if (jobs := project.jobs.recent(kind, limit=1))
    ]
    for title, job in steps:
        if job.state == "done":
            st.success(f"**{title}** · Done", icon=":material/check:")
        elif job.finished:
            job_outcome(job, title)
            break
        else:
            if job.kind == "train":
                project.models.prepare()
            job_progress(project, job, title, show_curves)
            break
    without_documents = steps[0][1].state in ("failed", "cancelled")
    if without_documents or all(job.finished for _, job in steps):
        with st.container(horizontal=True, vertical_alignment="center"):
            again = "Download it" if steps[0][1].params.get("paths") and without_documents else None
            st.button(
                again or "Try again",
                type="primary",
                on_click=lambda: project.samples.set_up(sample),
                **roles.lock("admin"),
            )
            if sample == EURLEX57K and without_documents:
                eurlex_files()
            links.page_link(
                "start", "Start with your own documents", ":material/arrow_forward:", new=1
            )
    st.caption(sample.credit)
