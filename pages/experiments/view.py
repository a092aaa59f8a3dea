"""Choose an experiment, run it, and see its results."""

import streamlit as st

from laff_app.pages.experiments.launch import show_launcher
from laff_app.pages.experiments.results import show_results
from laff_app.pages.shared import session
from laff_app.pages.shared.jobs import job_outcome, job_progress
from laff_app.pages.shared.markup import plain
from laff_app.pages.shared.notices import empty_state, shown_errors
from laff_core import Project
from laff_core.frontend import EXPERIMENTS, Job, Result


def show_experiments(project: Project) -> None:
    if not project.documents.counts()["train"]:
        advice = "Experiments compare the papers' methods on your labelled documents. Import some."
        empty_state("Nothing to experiment on", advice, "start")
        return
    results = project.experiments.results()
    name = _choice({result.setup.experiment for result in results if result.rows})
    with st.container(border=True):
        st.markdown(plain(EXPERIMENTS[name].about))
        with shown_errors():
            show_launcher(project, name)
    with st.container():
        _jobs(project, name, results)
    if own := [result for result in results if result.setup.experiment == name and result.rows]:
        show_results(project, own)
    else:
        st.caption(
            "No results yet. Runs ignore corrections and never change the active model. "
            "They go on if you leave this page."
        )


def _choice(with_results: set[str]) -> str:
    key, asked = session.scoped("experiment"), session.param("experiment")
    st.session_state[key] = asked if asked in EXPERIMENTS else next(iter(EXPERIMENTS))
    return st.selectbox(
        "Experiment",
        list(EXPERIMENTS),
        format_func=lambda name: EXPERIMENTS[name].title + " ✓" * (name in with_results),
        key=key,
        on_change=lambda: session.set_params(experiment=st.session_state[key]),
        label_visibility="collapsed",
        width=420,
    )


def _jobs(project: Project, name: str, results: list[Result]) -> None:
    """Every experiment that is under way, as one may be waiting for another."""
    shown = sum(len(result.rows) for result in results)

    def show_new_runs(job: Job) -> None:
        key, run = session.scoped(f"experiment_run_{job.id}"), job.stage.partition(":")[0]
        before, st.session_state[key] = st.session_state.get(key, run), run
        if run != before and sum(len(x.rows) for x in project.experiments.results()) != shown:
            st.rerun()

    jobs = project.jobs.recent("experiment")
    for job in reversed(jobs):
        if not job.finished:
            job_progress(project, job, EXPERIMENTS[job.params["experiment"]].title, show_new_runs)
    if last := next((job for job in jobs if job.params["experiment"] == name), None):
        job_outcome(last, "The experiment")
