"""Scores, or the progress of the job that is computing them."""

from collections.abc import Sequence
from typing import Any

import streamlit as st

from laff_app.pages.shared.jobs import job_outcome, job_progress
from laff_core import Project
from laff_core.frontend import Job, Report, Scoreboard


def report_or_progress(
    project: Project, model: int, split: str, corrected: bool = False, beside: Sequence[int] = ()
) -> Report | None:
    """The report, or None while its job is shown. It shares its documents with those `beside`."""
    params: dict[str, Any] = {"model": model, "split": split, "corrected": corrected}
    if others := sorted(set(beside) - {model}):
        params["beside"] = others
    # The job is read first, so that one ending in between is not taken for a stale report.
    job = next((job for job in project.jobs.recent("report") if job.params == params), None)
    if report := project.reports.get(model, split, corrected, others):
        return report
    _follow(project, job, params, f"Scoring model {model} on {split}")
    return None


def scoreboard_with_progress(project: Project) -> Scoreboard:
    """The scoreboard so far. Any job that is filling its gaps is shown."""
    job = next((job for job in project.jobs.recent("report") if "models" in job.params), None)
    board = project.reports.scoreboard()
    if board.pending:
        if job and job.finished and not set(board.pending) <= set(job.params["models"]):
            job = None
        _follow(project, job, {"models": board.pending}, "Scoring the models")
    return board


def _submit(project: Project, params: dict[str, Any]) -> None:
    project.jobs.submit("report", params)


def _follow(project: Project, job: Job | None, params: dict[str, Any], title: str) -> None:
    """Show a job, and start it if need be. One that failed or was cancelled waits for a click."""
    if job and job.state in ("failed", "cancelled"):
        job_outcome(job, title)
        st.button(
            "Try again",
            key=f"score_again_{params.get('model')}",
            on_click=_submit,
            args=[project, params],
        )
        return
    if job is None or job.finished:
        job = project.jobs.submit("report", params)
    job_progress(project, job, title)


def usual_strategy(project: Project, report: Report) -> str:
    """The strategy that the project predicts with, if this model has it."""
    chosen = project.settings().strategy
    return chosen if chosen and chosen in report.strategies else report.default_strategy
