"""Choose an experiment, run it, and see its results."""

import streamlit as st

from laff_app.pages.experiments.results import show_results
from laff_app.pages.shared import roles, session
from laff_app.pages.shared.jobs import job_outcome, job_progress
from laff_app.pages.shared.markup import plain
from laff_app.pages.shared.notices import empty_state, shown_errors
from laff_app.pages.train.settings import setting_inputs
from laff_core import Project
from laff_core.frontend import (
    EXPERIMENTS,
    FEWEST_DOCUMENTS,
    QUICK_DOCUMENTS,
    Job,
    Result,
    Setup,
    counted,
)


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
            _show_launcher(project, name)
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


def _show_launcher(project: Project, name: str) -> None:
    row = st.container(horizontal=True, vertical_alignment="center")
    with row:
        button = st.container(width="content")
        documents = _size(project)
        with st.popover("Settings", icon=":material/tune:", **roles.lock("admin")):
            settings = setting_inputs(project.experiments.setting_keys(name), f"experiment_{name}")
    setup = Setup(name, documents, None, settings)
    remaining, runs = len(project.experiments.remaining(setup)), len(EXPERIMENTS[name].arms)
    result = project.experiments.result(setup)
    current = bool(result and not result.stale and not remaining)
    busy = any(job.params == setup.as_dict() for job in project.jobs.unfinished("experiment"))
    button.button(
        "Run",
        type="primary",
        icon=":material/play_arrow:",
        on_click=_submit,
        args=[project, setup],
        **roles.lock("admin", busy or current),
    )
    if current:
        row.caption("It has been run with these choices.")
    elif remaining == runs:
        row.caption(f"It trains {counted(runs, 'model')}.")
    elif remaining:
        row.caption(f"{remaining} of its {runs} models left to train.")
    else:
        row.caption("Nothing is left to train: other experiments have made its runs.")


def _submit(project: Project, setup: Setup) -> None:
    project.jobs.submit("experiment", setup.as_dict())


def _size(project: Project) -> int | None:
    """How many documents to train on, or None for all."""
    total = project.documents.counts()["train"]
    quick = st.toggle(
        "Quick",
        total > QUICK_DOCUMENTS,
        key=session.scoped("experiment_quick"),
        help="Train on a seeded subset of the documents, and score on fewer too.",
    )
    if not quick:
        return None
    size = st.number_input(
        "Training documents",
        FEWEST_DOCUMENTS,
        value=QUICK_DOCUMENTS,
        step=500,
        key=session.scoped("experiment_size"),
        label_visibility="collapsed",
        width=150,
    )
    st.markdown("documents", width="content")
    return int(size)
