"""Ways from one page to another that keep the current project."""

from collections.abc import Mapping
from typing import NoReturn

import streamlit as st

from laff_app.pages.shared import session

_PAGES = "laff_pages"


def register(pages: Mapping[str, st.Page]) -> None:
    """Let links name pages by their address."""
    st.session_state[_PAGES] = pages


def page_link(page: str, text: str, icon: str | None = None, /, **params: object) -> None:
    """A link that changes page without reloading. `text` is Markdown."""
    if target := st.session_state[_PAGES].get(page):
        st.page_link(target, label=text, icon=icon, query_params=_with_project(params))


def document_link(
    document: str, text: str, segment: int | None = None, label: str | None = None
) -> None:
    page_link("inspect", text, document=document, segment=segment, label=label)


def open_page(page: str, /, **params: object) -> NoReturn:
    st.switch_page(st.session_state[_PAGES][page], query_params=_with_project(params))


def open_document(document: str, segment: int | None = None, label: str | None = None) -> NoReturn:
    open_page("inspect", document=document, segment=segment, label=label)


def _with_project(params: Mapping[str, object]) -> dict[str, str]:
    merged = {"project": session.project_name(), **params}
    return {name: str(value) for name, value in merged.items() if value is not None}
