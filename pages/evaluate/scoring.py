"""Get a report, or show the job that is making it."""

import streamlit as st

from laff_app.pages.shared.jobs import job_outcome, job_progress
from laff_core import Project
from laff_core.services.models.reports import Report


def report_or_progress(
    project: Project, model: int, split: str, corrected: bool = False
) -> Report | None:
    """Start the job if need be. One that failed or was cancelled waits to be asked for again."""
    params = {"model": model, "split": split, "corrected": corrected}
    # The job is read first, so that one ending in between is not taken for a stale report.
    job = next((job for job in project.jobs.recent("report") if job.params == params), None)
    if report := project.reports.get(model, split, corrected):
        return report
    title = f"Scoring model {model} on {split}"
    if job and job.state in ("failed", "cancelled"):
        job_outcome(job, title)
        if st.button("Try again", key=f"score_again_{model}"):
            project.jobs.submit("report", params)
            st.rerun()
        return None
    if job is None or job.finished:
        job = project.jobs.submit("report", params)
    job_progress(project, job, title)
    return None


def usual_strategy(project: Project, report: Report) -> str:
    """The strategy that the project predicts with, if this model has it."""
    chosen = project.settings().strategy
    return chosen if chosen and chosen in report.strategies else report.default_strategy
