"""Dropping documents into the inbox, and following their import and tagging."""

import streamlit as st

from laff_app.pages.shared import links, session
from laff_app.pages.shared.jobs import job_outcome, job_progress
from laff_app.pages.shared.markup import counted
from laff_app.pages.shared.uploads import import_status
from laff_core import Project


def take_in(project: Project) -> None:
    uploader, progress = st.container(), st.container()
    with progress:
        import_status(project, earlier=False)
        _tagging(project)
    # A new key is the one way to empty an uploader.
    turn_key = session.scoped("inbox_upload_turn")
    key = session.scoped(f"inbox_upload_{st.session_state.setdefault(turn_key, 0)}")

    def submit() -> None:
        files = st.session_state[key]
        paths = [project.imports.keep_upload(file.name, file.getvalue()) for file in files]
        if paths:
            job = project.jobs.import_files(paths, split="inbox")
            st.session_state[session.scoped("upload_job")] = job.id
            st.session_state[turn_key] += 1

    uploader.file_uploader(
        "Drop new documents here: text files, JSON Lines, CSV or PubMed XML",
        accept_multiple_files=True,
        key=key,
        on_change=submit,
    )


def _tagging(project: Project) -> None:
    if project.models.active() is None:
        if project.documents.counts()["inbox"]:
            links.page_link("train", "Train a model, to have these tagged", ":material/info:")
        return
    missing = project.predictions.missing(("inbox",))
    if not missing:
        return
    job = next(iter(project.jobs.recent("tag", limit=1)), None)
    if job and job.state in ("failed", "cancelled"):
        job_outcome(job, "Tagging")
        if st.button(f"Tag {counted(missing, 'document')}"):
            project.jobs.tag()
            st.rerun()
    else:
        job_progress(project, job if job and not job.finished else project.jobs.tag(), "Tagging")
