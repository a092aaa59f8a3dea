"""Choose one label to filter by. The search runs on the server, as vocabularies are large."""

from collections.abc import Callable
from heapq import nlargest

import streamlit as st

from laff_app.pages.shared import session
from laff_app.pages.shared.markup import plain
from laff_core import Project

_OFFERED = 8
# A text input has no autofocus, so typing would go to the button, and a space would close the menu.
_FOCUS = """<script>
document.querySelector('[data-testid="stPopoverBody"] input[type="search"]')?.focus();
</script>"""


def label_filter(project: Project, none: str = "Any label") -> str | None:
    """The chosen label's id, which the address holds as `label`."""
    chosen = session.param("label")
    caption = plain(project.vocabulary.name(chosen), 24) if chosen else none
    label_menu(project, caption, lambda id: session.set_params(label=id), none if chosen else None)
    return chosen


def label_menu(
    project: Project,
    caption: str,
    take: Callable[[str | None], None],
    none: str | None = None,
    name: str = "label_filter",
) -> None:
    """A search for a label, which opens on the most used. The choice called `none` gives None."""
    open_key, query_key = session.scoped(name), session.scoped(f"{name}_query")

    def choose(label: str | None) -> None:
        take(label)
        st.session_state[open_key] = False

    with st.popover(caption, icon=":material/sell:", key=open_key, on_change="rerun"):
        query = st.text_input("Find a label", key=query_key, type="search", live=True, width=320)
        is_open = st.session_state.get(open_key)
        ids = _offered(project, query) if is_open else []
        with st.container(gap=None):
            for label in map(project.vocabulary.get, ids):
                st.button(
                    plain(project.vocabulary.name(label.id), 60),
                    key=f"{name}_{label.id}",
                    help=plain(label.definition, 400) or None,
                    type="tertiary",
                    on_click=choose,
                    args=[label.id],
                )
        if query.strip() and not ids:
            st.caption("No label matches.")
        if none:
            st.button(none, icon=":material/close:", on_click=choose, args=[None])
        if is_open:
            st.html(_FOCUS, unsafe_allow_javascript=True)


def in_use(project: Project, id: str | None) -> str | None:
    """The label in use that an id from the address stands for, if there is one."""
    current = id and project.vocabulary.aliases().get(id, id)
    return current if current in project.vocabulary.by_id() else None


def _offered(project: Project, query: str) -> list[str]:
    if query.strip():
        return [match.id for match in project.label_search.find(query, _OFFERED)]
    counts = project.vocabulary.counts(None)
    return nlargest(_OFFERED, project.vocabulary.by_id(), key=lambda id: counts.get(id, 0))
