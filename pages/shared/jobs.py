"""A job's live progress."""

from collections.abc import Callable

import streamlit as st

from laff_app.pages.shared import roles
from laff_app.pages.shared.markup import plain, shorten
from laff_app.pages.shared.notices import show_error
from laff_app.pages.shared.preliminary import show_preliminary_notice
from laff_core import Project
from laff_core.frontend import Job, duration


def job_progress(
    project: Project, job: Job, title: str, extra: Callable[[Job], None] | None = None
) -> None:
    """Follow `job`, with a button to cancel it, and rerun the whole page once it ends.

    It also reruns when a preliminary model arrives. `extra` draws more of the job under the bar,
    each time that it is read again.
    """
    if job.finished:
        job_outcome(job, title)
        return
    awaits_model = job.params.get("preliminary") and not project.settings().active_model

    @st.fragment(run_every=1)
    def follow() -> None:
        now = project.jobs.get(job.id)
        if now.finished or (awaits_model and project.settings().active_model):
            st.rerun()
        with st.container(horizontal=True, vertical_alignment="bottom"):
            st.progress(min(max(now.fraction, 0.0), 1.0), f"**{title}** · {_status(now)}")
            st.button(
                "Cancel",
                key=f"cancel_job_{job.id}",
                on_click=project.jobs.cancel,
                args=[job.id],
                **roles.lock(roles.to_cancel(now), disabled=now.cancelling),
            )
        _remarks(project, now)
        if extra:
            extra(now)

    with st.container(border=True):
        follow()


def follow_training(project: Project) -> None:
    """Rerun the page when a first training starts, or another model becomes active."""

    def state() -> tuple[int | None, list[Job]]:
        active = project.settings().active_model
        return active, [] if active else project.jobs.unfinished("train")

    active, running = state()
    if running:
        job_progress(project, running[0], "Training the first model")
        return
    show_preliminary_notice(project)

    @st.fragment(run_every=3)
    def watch() -> None:
        if state() != (active, []):
            st.rerun()

    watch()


def indexing_job(project: Project, followed: int | None) -> Job:
    """The job that indexes sentences, started if need be. One that failed is not started again."""
    if followed and (job := project.jobs.get(followed)).state != "done":
        return job
    return next(iter(project.jobs.unfinished("similar")), None) or project.jobs.submit("similar")


def job_outcome(job: Job, title: str) -> None:
    """Say so if the job failed or was cancelled."""
    if job.state == "failed":
        show_error(f"{title} failed. {job.error}")
    elif job.state == "cancelled":
        st.info(f"{title} was cancelled.", icon=":material/cancel:")


def _remarks(project: Project, job: Job) -> None:
    if job.interruption:
        where = f", with {job.reached:.0%} done" if job.reached >= 0.01 else ""
        verb = "Will resume" if job.state == "queued" else "Resumed"
        st.caption(f":material/history: {verb} after {job.interruption}{where}.")
    if holdup := project.jobs.holdup(job):
        st.warning(_with_commands(holdup), icon=":material/schedule:")


def _with_commands(message: str) -> str:
    """Markdown for a message whose commands are in backticks, so that they can be copied."""
    shown = []
    for at, piece in enumerate(message.split("`")):
        gap = " " * piece.startswith(" ")
        shown.append(f" `{shorten(piece)}`" if at % 2 else gap + plain(piece))
    return "".join(shown)


def _status(job: Job) -> str:
    if job.cancelling:
        return "Stopping"
    if job.state == "queued":
        return "Waiting its turn"
    parts = [plain(job.stage or "Starting"), f"{job.fraction:.0%}"]
    if job.seconds_left is not None:
        parts.append(f"about {duration(job.seconds_left)} left")
    if job.device not in (None, "cpu"):
        parts.append(plain(f"on {job.device}"))
    return " · ".join(parts)
