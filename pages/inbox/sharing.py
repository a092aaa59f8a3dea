"""Sharing the inbox out among people."""

from collections.abc import Sequence
from dataclasses import replace

import streamlit as st

from laff_app.pages.shared import roles, session
from laff_app.pages.shared.markup import counted
from laff_app.pages.shared.notices import confirm_done
from laff_core import InputError, Project
from laff_core.frontend import DocumentFilter


def share_out(project: Project, listed: DocumentFilter, ticked: Sequence[str]) -> None:
    """Deal out the ticked documents, else the listed person's, else those that nobody has."""
    pool = listed if listed.assignee else replace(listed, assignee="")
    size = len(ticked) or project.documents.count(pool)
    kind = "ticked " if ticked else "listed " if listed.assignee else "unassigned "
    open_key, names_key = session.scoped("inbox_share"), session.scoped("inbox_share_names")

    def finish(message: str) -> None:
        turn = session.scoped("inbox_turn")
        st.session_state[turn] = st.session_state.get(turn, 0) + 1
        st.session_state[open_key] = False
        confirm_done(message)

    def share() -> None:
        typed = (" ".join(name.split()) for name in st.session_state[names_key].split(","))
        names = list(dict.fromkeys(filter(None, typed)))
        if not names:
            raise InputError("Give at least one name to share the documents among.")
        names = session.desk().curators_named(names)
        shares = project.inbox.share(names, ticked or project.documents.ids(pool))
        finish("Shared out: " + ", ".join(f"{name} {count:,}" for name, count in shares.items()))

    def take_back() -> None:
        project.inbox.assign(ticked or project.documents.ids(pool), None)
        finish(f"{counted(size, 'document')} now unassigned.")

    with st.popover(
        "Share out",
        icon=":material/group:",
        key=open_key,
        on_change="rerun",
        **roles.lock("curator"),
    ):
        if not size:
            st.markdown("No document is unassigned. Tick some, or choose a person, to reassign.")
            return
        with st.form("inbox_share_form", border=False, width=340):
            st.text_input(
                f"Share {counted(size, kind + 'document')} evenly among",
                ", ".join(filter(None, project.inbox.assignees())) or session.curator(),
                key=names_key,
                help="Names with commas between them, as the sidebar shows them to each person.",
            )
            with st.container(horizontal=True):
                st.form_submit_button("Assign", type="primary", on_click=share)
                if ticked or listed.assignee:
                    st.form_submit_button("Unassign", on_click=take_back)
