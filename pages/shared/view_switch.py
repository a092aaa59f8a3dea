"""A page's title, with the choice among its views."""

from collections.abc import Sequence

import streamlit as st

from laff_app.pages.shared import session


def view_switch(title: str, name: str, views: Sequence[str], **captions: str) -> str:
    """The chosen view. The address holds it, unless it is the first.

    A view goes by its own name, unless `captions` has another for it.
    """
    key, view = session.scoped(name), session.param("view")

    def switch() -> None:
        chosen = st.session_state[key]
        session.set_params(view=None if chosen == views[0] else chosen)

    st.title(title, anchor=False, width="content")
    st.session_state[key] = view if view in views else views[0]
    chosen = st.segmented_control(
        "View",
        views,
        format_func=lambda view: captions.get(view, view.title()),
        key=key,
        on_change=switch,
        required=True,
        label_visibility="collapsed",
    )
    st.space("stretch")
    return chosen or views[0]
