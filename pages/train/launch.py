"""The two ways to start a training. A long one says how long before it starts."""

from collections.abc import Sequence
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from laff_app.pages.shared import roles, session
from laff_app.pages.shared.jobs import job_outcome, job_progress
from laff_app.pages.shared.markup import plain
from laff_app.pages.shared.notices import show_error
from laff_app.pages.train.settings import offer_transformer, recipe_inputs
from laff_core import InputError, Project
from laff_core.frontend import Job, ModelInfo, Settings, counted, describe_estimate

_ESTIMATE = "train_estimate"


def show_launchers(project: Project, active: ModelInfo | None, running: Sequence[Job]) -> None:
    """The cards for an update and a full training. A second run needs a worker to spare."""
    workers = sum(worker.responding for worker in project.jobs.workers())
    busy = len(running) >= max(workers, 1)
    update, afresh = st.columns(2, gap="medium")
    with update, st.container(border=True, height="stretch"):
        _update(project, active, busy)
    with afresh, st.container(border=True, height="stretch"):
        _full_training(project, first=active is None, busy=busy)


def _update(project: Project, active: ModelInfo | None, busy: bool) -> None:
    slow = active and project.jobs.is_long({"settings": {}, "update": True})
    st.subheader("Update" if slow else "Quick update", anchor=False)
    if active is None:
        st.markdown("Once there is a model, an update teaches it your corrections.")
        st.button("Retrain", icon=":material/refresh:", disabled=True)
        return
    unlearned = counted(project.corrections.unlearned(), "correction")
    st.markdown(
        f"**{unlearned}** since model {active.number}. Corrected sentences count at once. Retrain "
        "also learns new labels, new documents and the labels of whole documents."
    )
    _start(project, {}, st.container(), update=True, primary=True, busy=busy)


def _full_training(project: Project, first: bool, busy: bool) -> None:
    st.subheader("Full training", anchor=False)
    count = project.documents.counts()["train"]
    labels = counted(len(project.vocabulary.labels()), "label")
    documents = counted(count, "training document")
    sources = f"**{documents}**, {labels}" if count else f"**{labels}**"
    st.markdown(f"Learns afresh from {sources} and the corrections so far.")
    offer = st.empty()
    if gpu := next((worker for worker in project.jobs.workers() if worker.offers_gpu), None):
        with offer:
            offer_transformer(gpu.hardware)
    with st.container(horizontal=True):
        place = st.container(width="content")
        with st.popover("Settings", icon=":material/tune:", **roles.lock("admin")):
            settings = recipe_inputs()
    if settings != {"recipe": Settings().recipe}:
        st.caption(plain(" · ".join(f"{key}: {value}" for key, value in settings.items())))
    _start(project, settings, place, update=False, primary=first, busy=busy)


def _start(
    project: Project,
    settings: dict[str, str],
    place: DeltaGenerator,
    update: bool,
    primary: bool,
    busy: bool,
) -> None:
    """Put the button in `place`, and beneath it the estimate or what is wrong with `settings`."""
    label, icon = ("Retrain", "refresh") if update else ("Train a model", "play_arrow")
    params, action = {"settings": settings, "update": update}, _launch
    try:
        is_long = project.jobs.is_long(params)
    except InputError as error:
        show_error(error)
        is_long, busy = False, True
    if is_long:
        estimate = _estimate(project, params)
        if estimate and estimate.result:
            primary = True
        else:
            label, icon, action = "Estimate the time", "timer", _ask_estimate
            busy = busy or bool(estimate and not estimate.finished)
    place.button(
        label,
        key="start_update" if update else "start_training",
        type="primary" if primary else "secondary",
        icon=f":material/{icon}:",
        on_click=action,
        args=[project, params],
        **roles.lock("curator", disabled=busy),
    )


def _estimate(project: Project, params: dict[str, Any]) -> Job | None:
    """Show the estimate that this tab asked for, if it is for this training."""
    id = st.session_state.get(session.scoped(_ESTIMATE))
    job = project.jobs.get(id) if id else None
    if job is None or job.params != params:
        st.caption("This recipe can take long, so a few of its steps are timed first.")
        return None
    if job.result:
        place = "the CPU" if job.device in (None, "cpu") else f"the GPU {job.device}"
        words = describe_estimate(job.result["seconds"], params["update"], place)
        st.info(plain(words), icon=":material/timer:")
    elif job.finished:
        job_outcome(job, "The estimate")
    else:
        job_progress(project, job, "Estimating")
    return job


def _ask_estimate(project: Project, params: dict[str, Any]) -> None:
    st.session_state[session.scoped(_ESTIMATE)] = project.jobs.submit("estimate", params).id


def _launch(project: Project, params: dict[str, Any]) -> None:
    project.jobs.train(**params)
    st.session_state.pop(session.scoped(_ESTIMATE), None)
    session.set_params(model=None)
