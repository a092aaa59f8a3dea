"""Choose a language, or values of fields, to filter by. Values are searched on the server."""

from typing import Any

import streamlit as st

from laff_app.pages.shared.markup import plain, shorten
from laff_core import Project
from laff_core.frontend import DocumentFilter, language_name

# No field can have this name.
_LANGUAGE = ""


def field_filter(project: Project, key: str) -> dict[str, Any]:
    """The `language` and `fields` of a DocumentFilter. The choices are kept under `key`."""
    chosen: dict[str, str] = st.session_state.get(key) or {}

    def choose(name: str, value: str | None) -> None:
        now = {**chosen, name: value}
        st.session_state[key] = {x: y for x, y in now.items() if y is not None}
        st.session_state[f"{key}_open"] = False

    caption = f"Fields :primary-badge[{len(chosen)}]" if chosen else "Fields"
    popover = st.popover(caption, key=f"{key}_open", on_change="rerun")
    if popover.open:
        with popover, st.container(width=320):
            for name, value in chosen.items():
                st.button(
                    plain(_condition(name, value), 40),
                    f"{key}_off_{name}",
                    icon=":material/close:",
                    on_click=choose,
                    args=(name, None),
                )
            names = [*project.fields.names(), _LANGUAGE]
            name = st.selectbox("Field", names, format_func=_title, key=f"{key}_name")
            found = _values(project, name, key)
            with st.container(gap=None):
                for at, (value, count) in enumerate(found):
                    shown = language_name(value) if name == _LANGUAGE else value
                    text = f"{plain(shown, 38)} :small[:gray[{count:,}]]"
                    st.button(
                        text, f"{key}_{at}", on_click=choose, args=(name, value), type="tertiary"
                    )
            if not found:
                st.caption("No value matches.")
    fields = tuple((name, value) for name, value in chosen.items() if name != _LANGUAGE)
    return {"language": chosen.get(_LANGUAGE), "fields": fields}


def describe_fields(chosen: DocumentFilter) -> list[str]:
    """Those conditions of a filter, as plain text."""
    pairs = [*chosen.fields, *([(_LANGUAGE, chosen.language)] if chosen.language else ())]
    return [_condition(name, value) for name, value in pairs]


def _values(project: Project, name: str, key: str) -> list[tuple[str, int]]:
    if name == _LANGUAGE:
        return project.fields.languages()
    part = st.text_input(
        "Find a value",
        key=f"{key}_part_{name}",
        type="search",
        live=True,
        placeholder="Find a value",
        label_visibility="collapsed",
    )
    return project.fields.values(name, part, 8)


def _title(name: str) -> str:
    return name or "Language"


def _condition(name: str, value: str) -> str:
    return f"{_title(name)}: {shorten(value if name else language_name(value), 60)}"
