"""Dropping documents into the inbox, and following their import and tagging."""

import streamlit as st

from laff_app.pages.shared import links, roles
from laff_app.pages.shared.jobs import job_outcome, job_progress
from laff_app.pages.shared.markup import counted
from laff_app.pages.shared.uploads import drop_zone, import_status
from laff_core import Project


def take_in(project: Project) -> None:
    uploader, progress = st.container(), st.container()
    with progress:
        import_status(project, earlier=False)
        _tagging(project)
    with uploader:
        drop_zone(project, "Drop new documents here: PDF, Word, web pages, text, tables or a zip")


def _tagging(project: Project) -> None:
    if project.models.active() is None:
        if project.documents.counts()["inbox"] and not project.jobs.unfinished("train"):
            links.page_link("train", "Train a model, to have these tagged", ":material/info:")
        return
    missing = project.predictions.missing(("inbox",))
    if not missing:
        return
    job = next(iter(project.jobs.recent("tag", limit=1)), None)
    if not roles.may("curator"):
        if job and not job.finished:
            job_progress(project, job, "Tagging")
    elif job and job.state in ("failed", "cancelled"):
        job_outcome(job, "Tagging")
        if st.button(f"Tag {counted(missing, 'document')}"):
            project.jobs.tag()
            st.rerun()
    else:
        job_progress(project, job if job and not job.finished else project.jobs.tag(), "Tagging")
