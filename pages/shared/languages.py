"""Choosing a project's language."""

import streamlit as st

from laff_core.frontend import LANGUAGES


def choose_language(current: str = "en", key: str | None = None, disabled: bool = False) -> str:
    """A select box for a language: one of those listed, or any code that is typed."""
    codes = list(dict.fromkeys([*LANGUAGES, current]))
    return st.selectbox(
        "Language of the documents",
        codes,
        codes.index(current),
        format_func=lambda code: f"{LANGUAGES[code]} ({code})" if code in LANGUAGES else code,
        accept_new_options=True,
        key=key,
        disabled=disabled,
        help="It picks the rules for sentence ends, the stemmer and the encoder. "
        "For a language that is not listed, type its code.",
    )
