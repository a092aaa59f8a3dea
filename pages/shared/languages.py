"""Choosing a project's language, and the one in which a person reads labels."""

import streamlit as st

from laff_app.pages.shared import session
from laff_core import Project
from laff_core.frontend import LANGUAGES, language_name


def choose_language(current: str | None, disabled: bool = False) -> str | None:
    """A select box for a language: one of those listed, or any code that is typed."""
    codes = list(dict.fromkeys([*LANGUAGES, *filter(None, [current])]))
    return st.selectbox(
        "Language of the documents",
        codes,
        codes.index(current) if current else None,
        format_func=lambda code: f"{LANGUAGES[code]} ({code})" if code in LANGUAGES else code,
        placeholder="As the first import proposes",
        accept_new_options=True,
        disabled=disabled,
        help="It picks the encoder and the labels' names, and stands in where a document's own "
        "language is unclear. For a language that is not listed, type its code.",
    )


def choose_display_language(project: Project) -> None:
    """A select box, where the vocabulary has several languages. The browser remembers it."""
    codes, key = project.vocabulary.languages(), "laff_display_language"
    if len(codes) < 2:
        return
    chosen = session.display_language()
    st.session_state[key] = chosen if chosen in codes else codes[0]
    st.selectbox(
        "Language of the labels",
        codes,
        format_func=lambda code: f"Labels in {language_name(code)}",
        key=key,
        on_change=lambda: session.set_display_language(st.session_state[key]),
        label_visibility="collapsed",
    )
