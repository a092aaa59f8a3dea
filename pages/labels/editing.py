"""Add, rename, merge, retire and restore labels. None of these loses a correction."""

from collections.abc import Callable

import streamlit as st

from laff_app.pages.shared import links, roles, session
from laff_app.pages.shared.markup import plain
from laff_app.pages.shared.notices import confirm_done
from laff_core import Label, LaffError, Project
from laff_core.frontend import counted, language_name

_WIDTH = 360
_DEFINITION_HELP = "What it means, and when to use it. It shows wherever the label is chosen."
_SYNONYMS_HELP = "One a line. The next training also looks for these in the text."


def add_label(project: Project) -> None:
    popover, chosen = session.scoped("labels_add"), session.param("label")
    parent = project.vocabulary.by_id().get(chosen or "")

    def add() -> str:
        fields = ("name", "more", "definition", "under")
        values = {field: st.session_state.get(f"{form}_{field}") for field in fields}
        label = project.vocabulary.add(
            values["name"] or "",
            parents=[parent.id] if parent and values["under"] else [],
            synonyms=(values["more"] or "").splitlines(),
            definition=values["definition"] or "",
        )
        session.set_params(label=label.id)
        advice = " Retrain to have it suggested." if project.models.active() else ""
        return f"Added {label.name}.{advice}"

    form = f"{popover}_{chosen}"
    with st.popover(
        "Add a label",
        icon=":material/add:",
        key=popover,
        on_change="rerun",
        **roles.lock("curator"),
    ):
        with st.form(form, border=False, width=_WIDTH):
            st.text_input("Name of the new label", key=f"{form}_name")
            st.text_area("Its synonyms", key=f"{form}_more", help=_SYNONYMS_HELP)
            st.text_area("Its definition", key=f"{form}_definition", help=_DEFINITION_HELP)
            if parent:
                st.checkbox(f"Under {plain(parent.name, 40)}", key=f"{form}_under")
            st.form_submit_button("Add", type="primary", on_click=_attempt, args=[popover, add])
        _show_refusal(popover)


def edit_label(project: Project, label: Label) -> None:
    popover = session.scoped(f"labels_edit_{label.id}")
    with st.popover(
        "Edit", icon=":material/edit:", key=popover, on_change="rerun", **roles.lock("curator")
    ):
        tabs = ["Rename", "Define", "Merge", "Retire"]
        rename, define, merge, retire = st.tabs(tabs, width=_WIDTH)
        with rename:
            _rename(project, label, popover)
        with define:
            _define(project, label, popover)
        with merge:
            _merge(project, label, popover)
        with retire:
            _retire(project, label, popover)
        _show_refusal(popover)


def show_withdrawn(project: Project, id: str) -> None:
    label, successor = project.vocabulary.get(id), project.vocabulary.merged_into(id)
    today, key = project.vocabulary.aliases()[id], session.scoped(f"labels_restore_{id}")

    def restore() -> str:
        project.vocabulary.restore(id)
        return f"Restored {label.name}."

    st.header(plain(label.name, 120), anchor=False)
    if successor:
        name = plain(project.vocabulary.name(successor), 80)
        text = f"Merged into **{name}**"
        if today is None:
            text += ", which is out of use too"
        elif today != successor:
            text += f", which is now part of **{plain(project.vocabulary.name(today), 80)}**"
        links.page_link("labels", text, ":material/merge:", label=successor)
    else:
        st.markdown("This label is retired, so it is neither suggested nor counted.")
    st.caption("Restoring it brings back its documents and corrections as they were.")
    with st.container(horizontal=True, vertical_alignment="center"):
        lock = roles.lock("curator")
        st.button("Restore", type="primary", on_click=_attempt, args=[key, restore], **lock)
        links.page_link("history", "Its history", ":material/history:", label=id)
    _show_refusal(key)


def _rename(project: Project, label: Label, popover: str) -> None:
    form = f"{popover}_{hash(label)}"

    def rename() -> str:
        name, synonyms = st.session_state[f"{form}_name"], st.session_state[f"{form}_more"]
        # Unless they were edited, synonyms keep their spacing and anyone else's change.
        edited = synonyms.splitlines() != list(label.synonyms)
        project.vocabulary.rename(label.id, name, synonyms.splitlines() if edited else None)
        return f"Saved {name}."

    with st.form(form, border=False):
        st.text_input(f"Name{_in_language(project, label)}", label.name, key=f"{form}_name")
        st.text_area("Synonyms", "\n".join(label.synonyms), key=f"{form}_more", help=_SYNONYMS_HELP)
        st.form_submit_button("Save", type="primary", on_click=_attempt, args=[popover, rename])


def _define(project: Project, label: Label, popover: str) -> None:
    form = f"{popover}_definition_{hash(label.definition)}"

    def define() -> str:
        project.vocabulary.define(label.id, st.session_state[f"{form}_text"])
        return f"Saved the definition of {label.name}."

    with st.form(form, border=False):
        title = f"Definition and scope notes{_in_language(project, label)}"
        st.text_area(title, label.definition, 220, key=f"{form}_text", help=_DEFINITION_HELP)
        st.form_submit_button(
            "Save definition", type="primary", on_click=_attempt, args=[popover, define]
        )


def _in_language(project: Project, label: Label) -> str:
    code = project.vocabulary.edited_language(label.id)
    return f" in {plain(language_name(code))}" if code else ""


def _merge(project: Project, label: Label, popover: str) -> None:
    query = st.text_input("Merge into", key=f"{popover}_query", type="search", live=True)
    hits = {hit.id: hit for hit in project.label_search.find(query, 6) if hit.id != label.id}
    captions = [plain(hit.excerpt or hit.definition, 48) for hit in hits.values()]
    into = (
        st.radio(
            "The label that stays",
            hits,
            index=None,
            format_func=lambda id: plain(project.vocabulary.name(id), 60),
            captions=captions if any(captions) else None,
            key=f"{popover}_{query}",
            label_visibility="collapsed",
        )
        if hits
        else None
    )

    def merge() -> str:
        project.vocabulary.merge(label.id, into or "")
        session.set_params(label=into)
        return f"Merged {label.name} into {project.vocabulary.name(into or '')}."

    st.caption("Its documents and corrections pass to the other label. This can be undone.")
    st.button("Merge", type="primary", disabled=not into, on_click=_attempt, args=[popover, merge])


def _retire(project: Project, label: Label, popover: str) -> None:
    def retire() -> str:
        project.vocabulary.retire(label.id)
        return f"Retired {label.name}."

    st.caption(
        "It is no longer suggested or counted. Its corrections are kept, so this can be undone."
    )
    if narrower := project.label_profiles.hierarchy().children(label.id):
        st.caption(f"What is under it ({counted(len(narrower), 'label')}) moves up one level.")
    st.button("Retire", type="primary", on_click=_attempt, args=[popover, retire])


def _attempt(popover: str, change: Callable[[], str]) -> None:
    """Close the popover on success. A refusal is shown inside it, beside what was typed."""
    try:
        confirm_done(change())
        st.session_state[popover] = False
    except LaffError as error:
        st.session_state[f"{popover}_refusal"] = str(error)


def _show_refusal(popover: str) -> None:
    if refusal := st.session_state.pop(f"{popover}_refusal", None):
        st.error(plain(refusal), icon=":material/error:", width=_WIDTH)
