"""The control that switches between a page's views. The address bar holds the choice."""

from collections.abc import Mapping

import streamlit as st

from laff_app.pages.shared import session


def choose_view(page: str, titles: Mapping[str, str], *forgotten: str) -> str:
    """The view that is asked for, or else the first. A switch drops the `forgotten` parameters."""
    key, asked = session.scoped(f"{page}_view"), session.param("view")
    st.session_state[key] = asked if asked in titles else next(iter(titles))

    def switch() -> None:
        session.set_params(view=st.session_state[key], **dict.fromkeys(forgotten))

    st.segmented_control(
        "View",
        list(titles),
        required=True,
        format_func=titles.__getitem__,
        key=key,
        on_change=switch,
        label_visibility="collapsed",
    )
    return st.session_state[key]
