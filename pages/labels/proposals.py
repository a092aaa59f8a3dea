"""Terms that people propose for the vocabulary, and adopting or declining them."""

import streamlit as st

from laff_app.pages.shared import links, roles, session
from laff_app.pages.shared.markup import plain
from laff_app.pages.shared.notices import confirm_done, shown_errors, warn
from laff_core import Project
from laff_core.frontend import Note, counted

_MOST_PROPOSALS = 20


def propose_term(project: Project) -> None:
    key = session.scoped("labels_propose")

    def propose() -> None:
        with shown_errors(warn):
            project.notes.propose(st.session_state[f"{key}_term"], st.session_state[f"{key}_why"])
            st.session_state.update({key: False, f"{key}_term": "", f"{key}_why": ""})
            confirm_done("Proposed.")

    with (
        st.popover("Propose a term", icon=":material/lightbulb:", key=key, on_change="rerun"),
        st.form(f"{key}_form", border=False, width=360),
    ):
        st.text_input("Term", key=f"{key}_term")
        st.text_area("Why is it needed?", key=f"{key}_why")
        st.form_submit_button("Propose", type="primary", on_click=propose)


def show_proposals(project: Project) -> None:
    proposals = [note for note in project.notes.open() if note.term]
    if not proposals:
        return
    with st.expander(counted(len(proposals), "proposed term"), icon=":material/lightbulb:"):
        with st.container(key="laff_rows_proposals", gap=None):
            for note in proposals[:_MOST_PROPOSALS]:
                _proposal(project, note)
        if len(proposals) > _MOST_PROPOSALS:
            st.caption(f"These are the first {_MOST_PROPOSALS}. Decide on some to see the others.")


def _proposal(project: Project, note: Note) -> None:
    def adopt() -> None:
        with shown_errors(warn):
            label = project.notes.adopt(note.id)
            session.set_params(label=label.id)
            confirm_done(f"{label.name} is now a label.")

    def decline() -> None:
        with shown_errors(warn):
            project.notes.close(note.id)

    with st.container(horizontal=True, vertical_alignment="center"):
        with st.container(gap=None):
            byline = plain(f"{note.user} · {session.local_time(note.created_at)}")
            term, reason = plain(note.term or ""), plain(note.text)
            st.markdown(f"**{term}** &nbsp; {reason} &nbsp; :small[:gray[{byline}]]")
            if note.document:
                links.document_link(note.document, f"For the document {plain(note.document, 40)}")
        for title, action in (("Make it a label", adopt), ("Decline", decline)):
            key = session.scoped(f"proposal_{note.id}_{title}")
            st.button(title, key=key, on_click=action, **roles.lock("curator"))
