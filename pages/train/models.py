"""The list of models: their scores, and activating, pinning and removing them."""

from collections.abc import Sequence

import streamlit as st

from laff_app.pages.shared import roles, session
from laff_app.pages.shared.downloads import model_download
from laff_app.pages.shared.markup import counted, duration
from laff_app.pages.shared.notices import confirm_done, shown_errors
from laff_app.pages.train.scores import HEADLINE
from laff_core import Project
from laff_core.services.models.info import ModelInfo

_WIDTHS = [2.2, 3.5, *[1.2] * len(HEADLINE), 4.0]
# One width for Pin, Unpin and Activate, so that the rows line up.
_BUTTON_WIDTH = 76


def show_models(project: Project, models: Sequence[ModelInfo]) -> None:
    st.subheader("Models", anchor=False)
    with st.container(key="laff_rows_models", gap=None):
        _, _, *scores, _ = st.columns(_WIDTHS, gap="xsmall")
        for column, (name, meaning) in zip(scores, HEADLINE.items(), strict=True):
            column.caption(name, help=meaning)
        for model in models:
            with st.container(key=f"model_{model.number}"):
                _row(project, model)
    st.caption(
        "Scores are from the part of dev that no model was tuned on. A new model becomes active "
        "by itself, unless it is clearly worse there or the active one is pinned."
    )


def _row(project: Project, model: ModelInfo) -> None:
    name, origin, *scores, actions = st.columns(_WIDTHS, gap="xsmall", vertical_alignment="center")
    state = "Active, pinned" if model.pinned else "Active"
    name.markdown(f"**Model {model.number}**" + (f" :green-badge[{state}]" if model.active else ""))
    how = f"Update of model {model.base}" if model.base else f"Recipe {model.recipe}"
    origin.caption(
        f"{how} · {counted(model.documents, 'document')}  \n"
        f"{session.local_time(model.created_at)} · {duration(model.seconds)} · "
        f"{model.size / 1e6:,.0f} MB"
    )
    for column, metric in zip(scores, HEADLINE, strict=True):
        column.markdown(f"{model.scores[metric]:.1f}" if metric in model.scores else "–")
    with actions, st.container(horizontal=True, horizontal_alignment="right"):
        _actions(project, model)


def _actions(project: Project, model: ModelInfo) -> None:
    number = model.number
    st.button(
        "Details",
        key=f"details_{number}",
        type="tertiary",
        on_click=session.set_params,
        kwargs={"model": number},
    )
    model_download(project, number)
    if model.active and model.pinned:
        st.button(
            "Unpin",
            key=f"unpin_{number}",
            width=_BUTTON_WIDTH,
            on_click=project.models.unpin,
            **roles.lock("admin"),
        )
    else:
        st.button(
            "Pin" if model.active else "Activate",
            key=f"activate_{number}",
            width=_BUTTON_WIDTH,
            on_click=project.models.activate,
            args=[number],
            **roles.lock("admin"),
        )
    if st.button(
        "Remove",
        key=f"remove_{number}",
        type="tertiary",
        **roles.lock("admin", disabled=model.active),
    ):
        _confirm_removal(project, number)


@st.dialog("Remove this model?")
def _confirm_removal(project: Project, number: int) -> None:
    st.markdown(f"Model {number} is deleted for good. Documents and corrections stay as they are.")
    if st.button(f"Remove model {number}", type="primary"):
        with shown_errors():
            project.models.remove(number)
            confirm_done(f"Removed model {number}.")
            st.rerun()
