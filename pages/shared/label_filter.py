"""Choose one label to filter by. The search runs on the server, as vocabularies are large."""

import streamlit as st

from laff_app.pages.shared import session
from laff_app.pages.shared.markup import plain
from laff_core import Project


def label_filter(project: Project) -> str | None:
    """The chosen label's id, which the address holds as `label`."""
    chosen = session.param("label")
    open_key, query_key = session.scoped("label_filter"), session.scoped("label_filter_query")

    def choose(label: str | None) -> None:
        session.set_params(label=label)
        st.session_state[open_key] = False

    caption = plain(project.vocabulary.name(chosen), 24) if chosen else "Any label"
    with st.popover(caption, icon=":material/sell:", key=open_key, on_change="rerun"):
        query = st.text_input("Find a label", key=query_key, type="search", live=True, width=320)
        matches = project.label_search.find(query, 8) if query.strip() else []
        with st.container(gap=None):
            for match in matches:
                st.button(
                    plain(match.name, 48),
                    key=f"label_filter_{match.id}",
                    help=plain(match.definition, 400) or None,
                    type="tertiary",
                    on_click=choose,
                    args=[match.id],
                )
        if query.strip() and not matches:
            st.caption("No label matches.")
        if chosen:
            st.button("Any label", icon=":material/close:", on_click=choose, args=[None])
    return chosen
