"""The form that starts an experiment."""

import streamlit as st

from laff_app.pages.shared import roles, session
from laff_app.pages.shared.markup import counted
from laff_app.pages.train.settings import setting_inputs
from laff_core import Project
from laff_core.frontend import EXPERIMENTS, FEWEST_DOCUMENTS, QUICK_DOCUMENTS, Setup


def show_launcher(project: Project, name: str) -> None:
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
