"""Ticks, which stay from one page of a list to the next."""

from collections.abc import Hashable, Iterable
from typing import Generic, TypeVar

import streamlit as st

from laff_app.pages.shared import session

Id = TypeVar("Id", bound=Hashable)


class Ticks(Generic[Id]):
    """The ticked rows of the list called `name`."""

    def __init__(self, name: str) -> None:
        self.ids: set[Id] = set()
        self._name = name
        # Part of each checkbox's key, so that a change to many ticks draws them all afresh.
        self._version = 0

    def add(self, ids: Iterable[Id]) -> None:
        self.ids.update(ids)
        self._version += 1

    def clear(self) -> None:
        self.ids.clear()
        self._version += 1

    def checkbox(self, id: Id, label: str) -> None:
        version = self._version
        key = session.scoped(f"{self._name}_{version}_{id}")

        def tick() -> None:
            # A slow browser still reports boxes that were replaced, as if they had been clicked.
            if version == self._version:
                (self.ids.add if st.session_state[key] else self.ids.discard)(id)

        st.checkbox(label, id in self.ids, key=key, on_change=tick, label_visibility="collapsed")
