"""Launch training and follow it."""

import streamlit as st

from laff_app.pages.shared import session
from laff_app.pages.shared.curves import show_curves
from laff_app.pages.shared.jobs import job_outcome, job_progress
from laff_app.pages.shared.markup import counted, plain
from laff_app.pages.shared.notices import empty_state, shown_errors
from laff_app.pages.train.changes import show_changes
from laff_app.pages.train.models import show_models
from laff_core import Project
from laff_core.curation.model_info import ModelInfo
from laff_core.training.recipes import RECIPES
from laff_core.training.settings import Settings


def render(project: Project) -> None:
    st.title("Train", anchor=False)
    if not project.vocabulary.labels():
        advice = "Import labelled documents or a vocabulary. Either one is enough."
        empty_state("Nothing to learn from yet", advice, "start")
        return
    models = project.models.all()
    active = next((model for model in models if model.active), None)
    jobs = project.jobs.recent("train")
    running = [job for job in reversed(jobs) if not job.finished]
    _launchers(project, active, busy=bool(running))
    with st.container():
        for job in running:
            title = "Updating" if job.params.get("update") else "Training"
            job_progress(project, job, title, show_curves)
        if jobs and not running:
            job_outcome(jobs[0], "The last training")
    if models:
        shown = next((m for m in models if str(m.number) == session.param("model")), models[0])
        made_by = next((j for j in jobs if (j.result or {}).get("model") == shown.number), None)
        show_changes(shown, made_by)
        show_models(project, models)


def _launchers(project: Project, active: ModelInfo | None, busy: bool) -> None:
    update, afresh = st.columns(2, gap="medium")
    with update, st.container(border=True, height="stretch"):
        st.subheader("Quick update", anchor=False)
        if active:
            unlearned = counted(project.corrections.unlearned(), "correction")
            st.markdown(
                f"**{unlearned}** since model {active.number}. An update learns them, and any new "
                "labels and documents."
            )
        else:
            st.markdown("Once there is a model, an update teaches it your corrections.")
        st.button(
            "Retrain",
            type="primary" if active else "secondary",
            icon=":material/refresh:",
            disabled=busy or not active,
            on_click=_launch,
            args=[project, {}, True],
        )
    with afresh, st.container(border=True, height="stretch"):
        st.subheader("Full training", anchor=False)
        documents = counted(project.documents.counts()["train"], "training document")
        labels = counted(len(project.vocabulary.labels()), "label")
        st.markdown(f"Learns afresh from **{documents}**, {labels} and the corrections so far.")
        with st.container(horizontal=True):
            button = st.container(width="content")
            with st.popover("Settings", icon=":material/tune:"):
                settings = _settings()
        if button.button(
            "Train a model",
            type="secondary" if active else "primary",
            icon=":material/play_arrow:",
            disabled=busy,
        ):
            with shown_errors():
                _launch(project, settings, False)
                st.rerun()


def _launch(project: Project, settings: dict[str, object], update: bool) -> None:
    project.jobs.train(settings, update=update)
    session.set_params(model=None)


def _settings() -> dict[str, object]:
    """The choices that differ from the defaults."""
    usual = Settings()
    recipes = list(RECIPES)
    recipe = st.selectbox("Recipe", recipes, recipes.index(usual.recipe), width=360)
    st.caption(plain(RECIPES[recipe].summary), width=360)
    encoder = st.selectbox(
        "Encoder",
        [usual.encoder, "corpus"],
        format_func=lambda name: "From this corpus alone" if name == "corpus" else "Pretrained",
        help="The pretrained one is downloaded once, and knows more words.",
    )
    epochs = st.number_input("Epochs", 1, 1000, value=None, placeholder="Until dev stops improving")
    seed = st.number_input("Seed", 0, 2**31 - 1, value=usual.seed)
    chosen = {"recipe": recipe, "encoder": encoder, "epochs": epochs, "seed": seed}
    return {key: value for key, value in chosen.items() if value not in (None, getattr(usual, key))}
