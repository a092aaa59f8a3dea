"""Empty states, errors and confirmations."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from uuid import uuid4

import streamlit as st

from laff_app.pages.shared.links import page_link
from laff_app.pages.shared.markup import plain
from laff_core.frontend import known_cause


def empty_state(title: str, advice: str, page: str | None = None, action: str = "") -> None:
    """Say that there is nothing here and what to do next, with a link to `page` if one helps.

    The texts are Markdown, so pass users' words through `plain`.
    """
    with st.container(border=True, horizontal_alignment="center"):
        st.space("small")
        st.subheader(title, anchor=False, text_alignment="center")
        st.markdown(advice, text_alignment="center")
        if page:
            page_link(page, f"**{action or 'Go to ' + page.title()}**", ":material/arrow_forward:")
        st.space("small")


def show_error(message: object) -> None:
    lines = (plain(line) for line in str(message).splitlines())
    st.error("  \n".join(lines), icon=":material/error:")


@contextmanager
def shown_errors(show: Callable[[str], None] = show_error) -> Iterator[None]:
    """Show a failure with a known cause where it happened, and go on with the page.

    A callback has no place on the page, so it passes `warn`.
    """
    try:
        yield
    except Exception as error:
        if not (cause := known_cause(error)):
            raise
        show(cause)


def show_script_error(error: Exception) -> bool:
    """Show a failure whose cause is known. Any other is a fault, and keeps its traceback."""
    if cause := known_cause(error):
        show_error(cause)
        # A failed callback ends the run before anything is drawn, even the sidebar.
        st.button("Back to the page", key=uuid4().hex, icon=":material/arrow_back:")
    return bool(cause)


def confirm_done(message: str) -> None:
    """Tell the user that an action is stored. `message` is plain text."""
    st.toast(plain(message), icon=":material/check:")


def warn(message: str) -> None:
    """Tell the user, until they dismiss it, that an action did less than they may expect."""
    st.toast(plain(message), icon=":material/warning:", duration="infinite")
