"""What waits for a decision: differences between two indexers, and colleagues' flags."""

import streamlit as st

from laff_app.pages.shared import links, roles, session
from laff_app.pages.shared.markup import plain
from laff_app.pages.shared.notices import shown_errors, warn
from laff_core import Project
from laff_core.frontend import DocumentFilter, DocumentRow, Note, counted

_MOST_FLAGS = 20


def show_attention(project: Project) -> None:
    if differing := project.documents.count(DocumentFilter(double_indexing=("differs",))):
        text = f"Two people differ on {counted(differing, 'document')}. **Settle the differences**"
        links.page_link("inspect", text, ":material/compare_arrows:", queue="differences")
    flags = [note for note in project.notes.open() if not note.term]
    if not flags:
        return
    me = session.curator().casefold()
    own = {note.id for note in flags if (note.recipient or "").casefold() == me}
    flags.sort(key=lambda note: (note.id not in own, note.recipient is not None))
    title = f"{counted(len(flags), 'flag')} from colleagues" + f", {len(own):,} for you" * bool(own)
    titles = project.documents.titles(x.document for x in flags[:_MOST_FLAGS] if x.document)
    with st.expander(title, expanded=bool(own), icon=":material/flag:"):
        with st.container(key="laff_rows_flags", gap=None):
            for note in flags[:_MOST_FLAGS]:
                _flag(project, note, titles.get(note.document or ""))
        if len(flags) > _MOST_FLAGS:
            st.caption(f"These are the first {_MOST_FLAGS}. Resolve some to see the others.")


def assignee_badge(row: DocumentRow) -> str:
    """Markdown for who has a document, if anyone does."""
    if row.double_indexing == "differs":
        return ":violet-badge[:material/compare_arrows: to settle]"
    if row.second_assignee:
        both = f"{plain(row.assignee or '', 9)}, {plain(row.second_assignee, 9)}"
        return f":violet-badge[:material/group: {both}]"
    return f":gray-badge[:material/person: {plain(row.assignee, 16)}]" if row.assignee else ""


def _flag(project: Project, note: Note, title: str | None) -> None:
    def resolve() -> None:
        with shown_errors(warn):
            project.notes.close(note.id)

    document = note.document or ""
    whom = f" for {note.recipient}" if note.recipient else ""
    with st.container(horizontal=True, vertical_alignment="center"):
        with st.container(gap=None):
            links.document_link(document, f"**{plain(title or document, 100)}**")
            byline = plain(f"{note.user}{whom} · {session.local_time(note.created_at)}")
            st.markdown(f"{plain(note.text)} &nbsp; :small[:gray[{byline}]]")
        key = session.scoped(f"resolve_{note.id}")
        st.button("Resolve", key=key, on_click=resolve, **roles.lock("curator"))
