"""The ticked documents, which stay ticked from one page of the list, or one search, to the next."""

from collections.abc import Iterable

import streamlit as st

from laff_app.pages.shared import session
from laff_core import Project
from laff_core.frontend import DocumentFilter


class Selection:
    """The ticks of one list: the documents, or the trash."""

    def __init__(self, trashed: bool) -> None:
        self.ids: set[str] = set()
        self._trashed = trashed
        # Part of each checkbox's key, so that a change to many ticks draws them all afresh.
        self._version = 0

    @classmethod
    def of(cls, project: Project, trashed: bool) -> "Selection":
        """This tab's selection, less the documents that have since left the list."""
        key = session.scoped(f"documents_selection_{trashed}")
        selection: Selection = st.session_state.setdefault(key, cls(trashed))
        if selection.ids:
            selection.ids.intersection_update(project.documents.ids(selection.filter()))
        return selection

    def filter(self) -> DocumentFilter:
        return DocumentFilter(ids=tuple(self.ids), trashed=self._trashed)

    def add(self, ids: Iterable[str]) -> None:
        self.ids.update(ids)
        self._version += 1

    def clear(self) -> None:
        self.ids.clear()
        self._version += 1

    def checkbox(self, id: str, label: str) -> None:
        key = session.scoped(f"documents_tick_{self._trashed}_{self._version}_{id}")

        def tick() -> None:
            (self.ids.add if st.session_state[key] else self.ids.discard)(id)

        st.checkbox(label, id in self.ids, key=key, on_change=tick, label_visibility="collapsed")
