"""Send a visitor on to the work at hand, or show the demo being set up."""

import streamlit as st

from laff_app.pages.shared import links
from laff_app.pages.shared.curves import show_curves
from laff_app.pages.shared.jobs import job_outcome, job_progress
from laff_core import Project
from laff_core.curation.documents import DocumentFilter
from laff_core.jobs import demo

_INBOX = DocumentFilter(splits=("inbox",))


def render(project: Project | None) -> None:
    if project is None:
        links.open_page("start")
    is_demo = bool(project.jobs.recent(demo.KIND, limit=1))
    if project.models.active() is None:
        if not is_demo:
            links.open_page("start")
        _demo_progress(project)
    elif is_demo and (waiting := project.documents.find(_INBOX, limit=1).rows):
        links.open_document(waiting[0].id)
    else:
        links.open_page("inbox")


def _demo_progress(project: Project) -> None:
    st.title("Setting up the demo", anchor=False)
    st.markdown(
        "LAFF is fetching some 14,800 medical abstracts and learning how librarians indexed them. "
        "This takes a few minutes, once, and carries on if you close the tab. Then it opens an "
        "abstract that the model has never seen, for you to check and correct."
    )
    steps = [
        (title, jobs[0])
        for title, kind in (("Getting the abstracts", demo.KIND), ("Training", "train"))
        if (jobs := project.jobs.recent(kind, limit=1))
    ]
    for title, job in steps:
        if job.state == "done":
            st.success(f"**{title}** · Done", icon=":material/check:")
        elif job.finished:
            job_outcome(job, title)
            break
        else:
            job_progress(project, job, title, show_curves)
            break
    if all(job.finished for _, job in steps) or steps[0][1].state in ("failed", "cancelled"):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.button("Try again", type="primary", on_click=demo.set_up, args=[project.store])
            links.page_link(
                "start", "Start with your own documents", ":material/arrow_forward:", new=1
            )
    st.caption(demo.CREDIT)
