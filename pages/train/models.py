"""The list of models: their scores, and activating, pinning and removing them."""

from collections.abc import Sequence

import streamlit as st

from laff_app.pages.shared import roles, session
from laff_app.pages.shared.downloads import model_download
from laff_app.pages.shared.notices import confirm_done, shown_errors
from laff_app.pages.train.scores import HEADLINE
from laff_core import Project
from laff_core.frontend import ModelInfo, Scoreboard, duration

# In pixels. Only the description gives way on a narrow screen.
_SCORE_WIDTH, _ACTIONS_WIDTH = 60, 272
# One width for Pin, Unpin and Activate, so that the rows line up.
_BUTTON_WIDTH = 76


def show_models(project: Project, models: Sequence[ModelInfo], board: Scoreboard) -> None:
    st.subheader("Models", anchor=False)
    with st.container(key="laff_rows_models", gap=None):
        if board.documents:
            with st.container(horizontal=True, horizontal_alignment="right", gap=None):
                for name in HEADLINE:
                    st.caption(name, width=_SCORE_WIDTH)
                st.space(_ACTIONS_WIDTH)
        for model in models:
            key = f"model_{model.number}"
            with st.container(key=key, horizontal=True, vertical_alignment="center", gap=None):
                _row(project, model, board)
    scope = f"Scored on {board.scope}, {board.conditions(board.rows)}. " * bool(board.rows)
    st.caption(
        f"{scope}The active model makes the suggestions. A new one takes its place by itself, "
        "unless it is clearly worse or someone has pinned the active one."
    )


def _row(project: Project, model: ModelInfo, board: Scoreboard) -> None:
    state = "Active, pinned" if model.pinned else "Active"
    badge = f" :green-badge[{state}]" if model.active else ""
    how = f"Update of model {model.base}" if model.base else f"Recipe {model.recipe}"
    how = "Preliminary" if model.preliminary else how
    with st.container(gap=None):
        st.markdown(f"**Model {model.number}**{badge}")
        st.caption(
            f"{how} · {model.learned_from}  \n"
            f"{session.local_time(model.created_at)} · {duration(model.seconds)} · "
            f"{model.size / 1e6:,.0f} MB"
        )
    row = board.rows.get(model.number)
    for metric in HEADLINE if board.documents else ():
        st.markdown(f"{row.scores[metric]:.1f}" if row else "–", width=_SCORE_WIDTH)
    with st.container(horizontal=True, horizontal_alignment="right", width=_ACTIONS_WIDTH):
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
