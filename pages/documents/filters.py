"""The row of controls that narrows the list."""

from collections.abc import Mapping
from typing import Any

import streamlit as st

from laff_app.pages.shared import session
from laff_app.pages.shared.label_filter import label_filter
from laff_core import Project
from laff_core.services.documents import DocumentFilter

_REVIEW = {
    "new": "Not reviewed",
    "started": "Started",
    "confirmed": "Confirmed",
    "unanchored": "Corrections to place",
}
_ERRORS = {"any": "With errors", "missed": "Missed labels", "extra": "Extra labels"}
_SPLITS = {split: split.title() for split in ("inbox", "train", "dev", "test")}
_KEYS = ("search", "split", "review", "errors")


def choose_filter(project: Project, trashed: bool) -> DocumentFilter:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        search = st.text_input(
            "Search",
            key=_key("search"),
            type="search",
            live="400ms",
            placeholder="Search text, titles and ids",
            label_visibility="collapsed",
            persist_state="session",
        )
        label = label_filter(project)
        split = _choice("split", "Any split", _SPLITS, 120)
        review = _choice("review", "Any review state", _REVIEW, 180)
        errors = _choice("errors", "Right or wrong", _ERRORS, 165)
    return DocumentFilter(
        search=search.strip(),
        label=label,
        splits=(split,) if split else (),
        review=review,
        errors=errors,
        trashed=trashed,
    )


def clear_filter() -> None:
    for name in _KEYS:
        st.session_state[_key(name)] = "" if name == "search" else None
    session.set_params(label=None)


def _choice(name: str, anything: str, options: Mapping[str, str], width: int) -> Any:
    return st.selectbox(
        name.title(),
        list(options),
        index=None,
        format_func=options.__getitem__,
        key=_key(name),
        placeholder=anything,
        label_visibility="collapsed",
        width=width,
        persist_state="session",
    )


def _key(name: str) -> str:
    return session.scoped(f"documents_{name}")
