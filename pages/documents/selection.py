"""The ticked rows of the list of documents."""

import streamlit as st

from laff_app.pages.shared import session
from laff_app.pages.shared.ticks import Ticks
from laff_core import Project
from laff_core.frontend import DocumentFilter


class Selection(Ticks[str]):
    """The ticked documents of the list or of the trash. They outlast a search too."""

    def __init__(self, trashed: bool) -> None:
        super().__init__(f"documents_tick_{trashed}")
        self._trashed = trashed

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
