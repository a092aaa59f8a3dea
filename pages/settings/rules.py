"""The rules for suggestions, each of which is stored as soon as it is changed."""

from collections.abc import Callable

import streamlit as st

from laff_app.pages.shared import roles, session
from laff_app.pages.shared.label_filter import label_menu
from laff_app.pages.shared.markup import plain
from laff_app.pages.shared.notices import confirm_done, shown_errors, warn
from laff_core import Project
from laff_core.frontend import MOST_LABELS

_LISTS = {
    "exclude": ("Labels never to suggest", "Add a label"),
    "exclude_branches": ("Branches never to suggest: a label and all under it", "Add a branch"),
}


def show_rules(project: Project) -> None:
    settings, locked = project.settings(), not roles.may("admin")
    st.caption("They apply at once, to every suggestion. People can still assign any label.")
    for name in _LISTS:
        _label_list(project, name, getattr(settings, name))
    chosen = settings.exclude_collections
    if collections := sorted({*project.vocabulary.collections(), *chosen}):
        key, store = _stored(project, "exclude_collections", chosen)
        title = "Collections never to suggest"
        st.multiselect(title, collections, key=key, on_change=store, disabled=locked)
    left, right = st.columns(2, gap="medium", vertical_alignment="bottom")
    key, store = _stored(project, "max_labels", settings.max_labels)
    left.number_input(
        "Most labels to select for a document",
        1,
        MOST_LABELS,
        None,
        key=key,
        on_change=store,
        placeholder="No limit",
        disabled=locked,
    )
    key, store = _stored(project, "most_specific", settings.most_specific)
    right.checkbox(
        "Not both a term and its broader term",
        key=key,
        on_change=store,
        help="Where both are likely, the narrower one is suggested.",
        disabled=locked,
    )


def _label_list(project: Project, name: str, ids: list[str]) -> None:
    title, action = _LISTS[name]

    def change(id: str | None, add: bool = True) -> None:
        others = [x for x in getattr(project.settings(), name) if x != id]
        _save(project, name, [*others, id] if add else others)

    st.markdown(f":small[{title}]")
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        for id in ids:
            st.button(
                plain(project.vocabulary.name(id), 40),
                key=f"{name}_{id}",
                icon=":material/close:",
                on_click=change,
                args=[id, False],
                **roles.lock("admin", help="Suggest it again"),
            )
        if roles.may("admin"):
            label_menu(project, action, change, name=f"add_to_{name}")
        elif not ids:
            st.caption("None")


def _stored(project: Project, name: str, value: object) -> tuple[str, Callable[[], None]]:
    """The key of a widget that shows a stored rule, and the callback that stores a change."""
    key = session.scoped(f"rule_{name}")
    st.session_state[key] = value
    return key, lambda: _save(project, name, st.session_state[key])


def _save(project: Project, name: str, value: object) -> None:
    with shown_errors(warn):
        project.configure(**{name: value})
        confirm_done("Saved.")
