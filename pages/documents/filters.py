"""The row of controls that narrows the list."""

from collections.abc import Mapping
from typing import Any

import streamlit as st

from laff_app.pages.documents.field_filter import describe_fields, field_filter
from laff_app.pages.shared import session
from laff_app.pages.shared.label_filter import label_filter
from laff_app.pages.shared.markup import shorten
from laff_core import Project
from laff_core.frontend import DocumentFilter, Split

_REVIEW = {
    "new": "Not reviewed",
    "started": "Started",
    "confirmed": "Confirmed",
    "unanchored": "Corrections to place",
}
_ERRORS = {"any": "With errors", "missed": "Missed labels", "extra": "Extra labels"}
_SPLITS = {split: split.title() for split in ("inbox", "train", "dev", "test")}
_KEYS = ("search", "split", "review", "errors", "fields")


def choose_filter(project: Project, trashed: bool) -> DocumentFilter:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        search = st.text_input(
            "Search",
            key=_key("search", trashed),
            type="search",
            live="400ms",
            placeholder="Search text, titles and ids",
            label_visibility="collapsed",
            persist_state="session",
        )
        label = label_filter(project)
        by_field = field_filter(project, _key("fields", trashed))
        splits = split_choice(_key("split", trashed))
        review = _choice("Review", "Any review state", _REVIEW, _key("review", trashed), 180)
        errors = None
        if not trashed:
            errors = _choice("Errors", "Right or wrong", _ERRORS, _key("errors", trashed), 165)
    return DocumentFilter(
        search=search.strip(),
        label=label,
        splits=splits,
        review=review,
        errors=errors,
        trashed=trashed,
        **by_field,
    )


def split_choice(key: str) -> tuple[Split, ...]:
    """The chosen split, or none for any."""
    split = _choice("Split", "Any split", _SPLITS, key, 120)
    return (split,) if split else ()


def describe(project: Project, chosen: DocumentFilter) -> str:
    """The conditions that are set, in the controls' own words. It is plain text."""
    parts = [
        chosen.search and f"Search “{shorten(chosen.search, 60)}”",
        chosen.label and f"Label “{shorten(project.vocabulary.name(chosen.label), 60)}”",
        *describe_fields(chosen),
        *(_SPLITS[split] for split in chosen.splits),
        chosen.review and _REVIEW[chosen.review],
        chosen.errors and _ERRORS[chosen.errors],
    ]
    return " · ".join(filter(None, parts))


def clear_filter(trashed: bool) -> None:
    for name in _KEYS:
        st.session_state[_key(name, trashed)] = "" if name == "search" else None
    session.set_params(label=None)


def _choice(name: str, anything: str, options: Mapping[str, str], key: str, width: int) -> Any:
    return st.selectbox(
        name,
        list(options),
        index=None,
        format_func=options.__getitem__,
        key=key,
        placeholder=anything,
        label_visibility="collapsed",
        width=width,
        persist_state="session",
    )


def _key(name: str, trashed: bool) -> str:
    """The trash has filters of its own."""
    return session.scoped(f"{'trash' if trashed else 'documents'}_{name}")
