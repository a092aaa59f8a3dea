"""The project's language and segmenter, and applying them to what is stored."""

import streamlit as st

from laff_app.pages.shared import links, roles, session
from laff_app.pages.shared.jobs import job_outcome, job_progress
from laff_app.pages.shared.languages import choose_language
from laff_app.pages.shared.markup import counted, plain
from laff_app.pages.shared.notices import confirm_done, shown_errors
from laff_core import Project


def text_settings(project: Project) -> None:
    settings, changed_key = project.settings(), session.scoped("text_settings_changed")
    infos = {info.name: info for info in project.segmenting.describe()}
    left, right = st.columns(2, gap="medium")
    with left:
        language = choose_language(settings.language, disabled=not roles.may("admin"))
    segmenter = right.selectbox(
        "Segmenter",
        list(infos),
        list(infos).index(settings.segmenter),
        format_func=lambda name: name if infos[name].ready else f"{name} (not set up)",
        disabled=not roles.may("admin"),
    )
    right.caption(plain(f"{infos[segmenter].purpose}. {infos[segmenter].note}"))
    same = (language, segmenter) == (settings.language, settings.segmenter)
    if st.button("Save", key="save_text", type="primary", **roles.lock("admin", same)):
        with shown_errors():
            project.configure(language=language, segmenter=segmenter)
            st.session_state[changed_key] = True
            confirm_done("Saved.")
            st.rerun()
    _resegmenting(project)
    if st.session_state.get(changed_key) and project.models.active():
        advice = "Models keep the language that they were trained in. Train a new one"
        links.page_link("train", advice, ":material/info:")


def _resegmenting(project: Project) -> None:
    total, own_key = sum(project.documents.counts().values()), session.scoped("resegment_job")
    if running := project.jobs.unfinished("resegment"):
        job_progress(project, running[0], "Segmenting")
        return
    if not total:
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        if st.button(f"Segment {counted(total, 'document')} again", **roles.lock("admin")):
            st.session_state[own_key] = project.jobs.submit("resegment").id
            st.rerun()
        st.caption("A change applies to new text, until you do this. Corrections are kept.")
    if own := st.session_state.get(own_key):
        job = project.jobs.get(own)
        job_outcome(job, "Segmenting")
        if job.result:
            changed = counted(job.result["changed"], "document")
            st.success(f"Done: {changed} got other segments.", icon=":material/check:")
            if job.result["warning"]:
                st.warning(plain(job.result["warning"]), icon=":material/warning:")
