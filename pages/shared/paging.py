"""Long lists, a page at a time."""

from collections.abc import Callable, Hashable, Sequence
from math import ceil
from typing import Protocol, TypeVar

import streamlit as st

from laff_app.pages.shared import session
from laff_core.frontend import Page


class _Counted(Protocol):
    @property
    def total(self) -> int: ...


_Page = TypeVar("_Page", bound=_Counted)
_Row = TypeVar("_Row")


def read_page(name: str, query: Hashable, size: int, read: Callable[[int, int], _Page]) -> _Page:
    """The user's page of the list `name`, by `read(offset, limit)`. A new query starts over."""
    number_key, query_key = session.scoped(f"{name}_page"), session.scoped(f"{name}_query")
    if st.session_state.get(query_key) != query:
        st.session_state[query_key] = query
        st.session_state[number_key] = 1
    number = st.session_state.get(number_key, 1)
    page = read((number - 1) * size, size)
    # The list can shrink under its last page.
    if number > (last := _last(page.total, size)):
        st.session_state[number_key] = last
        page = read((last - 1) * size, size)
    return page


def slice_page(name: str, query: Hashable, size: int, rows: Sequence[_Row]) -> Page[_Row]:
    """Like `read_page`, for a list that is in memory."""
    return read_page(name, query, size, lambda at, n: Page(list(rows[at : at + n]), len(rows)))


def page_buttons(name: str, total: int, size: int) -> None:
    if total > size:
        st.pagination(
            _last(total, size), key=session.scoped(f"{name}_page"), persist_state="session"
        )


def _last(total: int, size: int) -> int:
    return max(1, ceil(total / size))
