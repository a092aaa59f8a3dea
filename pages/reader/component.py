"""The reader as a Streamlit component.

It is two components. The reader itself is sent once. The wire is tiny and lives in a fragment,
so an edit reruns nothing else.
"""

import hashlib
from collections.abc import Mapping
from typing import Any, NoReturn
from uuid import uuid4

import streamlit as st

from laff_app.pages.reader import sources
from laff_app.pages.reader.conversation import Conversation
from laff_app.pages.reader.heatmap import show_heatmap
from laff_app.pages.shared import links, roles, session
from laff_core import LaffError, Project

_reader = st.components.v2.component(
    "laff_reader", js=sources.reader_script(), css=sources.reader_style()
)
_wire = st.components.v2.component("laff_wire", js=sources.wire_script())

_WIRE, _HEATMAP, _ARRIVAL = "reader_wire", "reader_heatmap", "reader_arrival"
_PAGE_STYLE = f"<style>{sources.page_style()}</style>"


def _reader_is_open(page: str) -> bool:
    """Whether this page's last run drew the reader. Streamlit drops its state otherwise."""
    return _key(page) in st.session_state


def reader_asks(page: str, event: str) -> bool:
    """Whether this run is for one of the reader's events, such as its wish to `add` a document."""
    return _reader_is_open(page) and bool(st.session_state[_key(page)].get(event))


def open_in_reader(document: str) -> NoReturn:
    """Open a document in the reader.

    The reader writes the address bar itself, so it is told, not sent to an address.
    """
    st.session_state[_ARRIVAL] = {"document": document, "key": uuid4().hex}
    st.rerun()


def show_reader(project: Project, page: str, review: Mapping[str, Any] | None = None) -> None:
    key = session.scoped("conversation")
    if key not in st.session_state:
        st.session_state[key] = Conversation(project)
        project.label_search.prepare()
    conversation: Conversation = st.session_state[key]
    if not _reader_is_open(page):
        conversation.forget_heatmap()
    data = {
        "page": page,
        "project": project.name,
        "scope": _scope(project),
        "user": session.curator(),
        "readOnly": roles.refusal("curator"),
        "mayConfigure": roles.may("admin"),
        "review": review,
        "arrival": st.session_state.pop(_ARRIVAL, None),
    }
    with st.container(gap=None):
        asked = _reader(
            key=_key(page),
            data=data,
            on_add_change=_nothing,
            on_recount_change=_nothing,
            on_go_change=_nothing,
        )
        _carry(conversation)
        _heatmap(conversation)
        st.html(_PAGE_STYLE)
    if asked.get("go") == "train":
        links.open_page("train")


@st.fragment(key=_WIRE)
def _carry(conversation: Conversation) -> None:
    def answer() -> None:
        if _WIRE not in st.session_state:
            # The tab has just gone to another page. Its unsaved edits come again.
            return
        shown, request = conversation.heatmap, st.session_state[_WIRE]["request"]
        try:
            account = session.account_name()
            conversation.take(request, account or session.curator(), logged_in=bool(account))
        except LaffError as error:
            conversation.refuse(request, error)
        if conversation.heatmap is not shown:
            st.rerun([_WIRE, _HEATMAP])

    _wire(key=_WIRE, data=conversation.reply, on_request_change=answer)


@st.fragment(key=_HEATMAP)
def _heatmap(conversation: Conversation) -> None:
    if conversation.heatmap is not None:
        show_heatmap(conversation.heatmap, _HEATMAP)


def _key(page: str) -> str:
    """Another display language draws the reader afresh, since it keeps labels' names."""
    language = session.display_language()
    return f"reader_{page}_{language}" if language else f"reader_{page}"


def _scope(project: Project) -> str:
    """Keeps unsaved edits from another login, and from another project on the same port."""
    whose = f"{project.workspace}\n{project.name}\n{session.account_name() or ''}"
    return hashlib.sha256(whose.encode()).hexdigest()[:16]


def _nothing() -> None:
    """A component may only send the events that have a callback."""
