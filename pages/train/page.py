"""Launch training and follow it."""

import streamlit as st

from laff_app.pages.evaluate.score_jobs import scoreboard_with_progress
from laff_app.pages.shared import roles, session
from laff_app.pages.shared.curves import show_curves
from laff_app.pages.shared.jobs import job_outcome, job_progress
from laff_app.pages.shared.notices import empty_state
from laff_app.pages.shared.uploads import model_upload
from laff_app.pages.train.changes import show_changes
from laff_app.pages.train.launch import show_launchers
from laff_app.pages.train.models import show_models
from laff_app.pages.train.progress import show_progress
from laff_app.pages.train.workers import show_workers
from laff_core import Project
from laff_core.frontend import Job


def render(project: Project) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.title("Train", anchor=False)
        model_upload(project)
    if not project.vocabulary.labels():
        advice = "Import labelled documents or a vocabulary. Either one is enough."
        empty_state("Nothing to learn from yet", advice, "start")
        return
    models = project.models.all()
    active = next((model for model in models if model.active), None)
    jobs = project.jobs.recent("train")
    running = [job for job in reversed(jobs) if not job.finished]
    roles.explain("curator")
    show_launchers(project, active, running)
    with st.container():
        for job in running:
            title = "Updating" if job.params.get("update") else "Training"
            job_progress(project, job, title, show_curves)
        if jobs and not running:
            _show_outcome(jobs[0])
        board = scoreboard_with_progress(project)
    progress = st.container()
    if models:
        shown = next((m for m in models if str(m.number) == session.param("model")), models[0])
        made = {j.result["model"]: j for j in jobs if j.result and not j.result.get("unchanged")}
        show_changes(project, shown, board, made.get(shown.number))
        show_models(project, models, board)
    show_workers(project)
    if active:
        # Last, since it takes a moment.
        with progress:
            show_progress(project)


def _show_outcome(job: Job) -> None:
    job_outcome(job, "The last training")
    if job.result and job.result.get("unchanged"):
        number = job.result["model"]
        st.info(
            f"There was nothing new to learn since model {number}, so the update stored no model.",
            icon=":material/info:",
        )
