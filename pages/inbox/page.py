"""Inbox: take in new documents, share them out, work through them, and export the result."""

from functools import partial

import streamlit as st

from laff_app.pages.inbox.exporting import export_menu
from laff_app.pages.inbox.intake import take_in
from laff_app.pages.inbox.sharing import share_out
from laff_app.pages.shared import links, roles, session
from laff_app.pages.shared.jobs import follow_training
from laff_app.pages.shared.markup import counted, plain
from laff_app.pages.shared.notices import empty_state
from laff_app.pages.shared.paging import page_buttons, read_page
from laff_core import Project
from laff_core.frontend import DocumentFilter, DocumentRow

_PAGE_SIZE = 20
_MOST_LABELS = 6
# No name is blank, so this cannot be mistaken for one. The filter's word for nobody is "".
_EVERYONE = " "


def render(project: Project) -> None:
    heading = st.container(horizontal=True, vertical_alignment="center")
    # First, so that a model that arrives while the rest is drawn is noticed.
    with st.container():
        follow_training(project)
    take_in(project)
    assignee = _choose_assignee(project)
    chosen = DocumentFilter(splits=("inbox",), assignee=assignee)
    page = read_page("inbox", chosen, _PAGE_SIZE, partial(project.documents.find, chosen))
    ticked = [row.id for row in page.rows if st.session_state.get(_tick_key(row.id))]
    with heading:
        st.title("Inbox", anchor=False)
        share_out(project, chosen, ticked)
        export_menu(project)
        start = "Start curating" if roles.may("curator") else "Start reading"
        if st.button(start, type="primary", disabled=not page.rows):
            links.open_page("inspect", document=page.rows[0].id, **_queue(assignee))
    if not page.rows:
        _nothing_waiting(project)
        return
    with st.container(key="laff_rows_inbox", gap=None):
        for row in page.rows:
            with st.container():
                _show_row(row, assignee)
    page_buttons("inbox", page.total, _PAGE_SIZE)


def _choose_assignee(project: Project) -> str | None:
    """Whose documents to list: None for everyone's, and "" for nobody's."""
    total = project.documents.counts()["inbox"]
    loads = {name: count for name, count in project.inbox.assignees().items() if name and count}
    if not loads:
        if total:
            st.markdown(f"**{counted(total, 'document')}** waiting")
        return None
    titles = {_EVERYONE: f"All · {total:,}"}
    titles |= {name: f"{plain(name, 30)} · {count:,}" for name, count in sorted(loads.items())}
    if unassigned := total - sum(loads.values()):
        titles[""] = f"Unassigned · {unassigned:,}"
    key = session.scoped("inbox_assignee")
    if st.session_state.get(key) not in titles:
        st.session_state[key] = session.curator() if session.curator() in loads else _EVERYONE
    choice = st.pills(
        "Assignee",
        list(titles),
        format_func=titles.__getitem__,
        required=True,
        key=key,
        label_visibility="collapsed",
    )
    return None if choice == _EVERYONE else choice


def _queue(assignee: str | None) -> dict[str, str | None]:
    """The part of Inspect's address that keeps previous and next within this list."""
    return {"queue": "inbox", "assignee": assignee}


def _nothing_waiting(project: Project) -> None:
    if confirmed := project.inbox.confirmed_count():
        advice = f"{counted(confirmed, 'document')} confirmed so far. Export them, or drop in more."
        empty_state("All done", advice)
    else:
        advice = "Drop new documents above. They are tagged in the background, for you to confirm."
        empty_state("The inbox is empty", advice)


def _tick_key(document: str) -> str:
    # Sharing out starts a new turn, which leaves every box unticked.
    turn = st.session_state.get(session.scoped("inbox_turn"), 0)
    return session.scoped(f"inbox_tick_{turn}_{document}")


def _show_row(row: DocumentRow, assignee: str | None) -> None:
    title = plain(row.title or row.excerpt or row.id, 125)
    tick, body, state = st.columns([0.3, 10, 1.9], gap="xsmall")
    tick.checkbox(f"Select {title}", key=_tick_key(row.id), label_visibility="collapsed")
    with body, st.container(gap=None):
        links.page_link("inspect", f"**{title}**", document=row.id, **_queue(assignee))
        st.markdown(f":small[:gray[{plain(row.id, 24)}]] &nbsp; {_suggestions(row)}")
    badges = [":orange-badge[started]"] if row.review == "started" else []
    if row.assignee:
        badges.append(f":gray-badge[:material/person: {plain(row.assignee, 16)}]")
    if badges:
        state.markdown(" ".join(badges), text_alignment="right")


def _suggestions(row: DocumentRow) -> str:
    if row.suggestions is None:
        return ":small[:gray[Not tagged yet]]"
    names = [label.name for label in row.suggestions if label.selected]
    badges = [f":gray-badge[{plain(name, 28)}]" for name in names[:_MOST_LABELS]]
    if len(names) > _MOST_LABELS:
        badges.append(f":small[:gray[and {len(names) - _MOST_LABELS} more]]")
    return " ".join(badges) or ":small[:gray[No label is likely enough to select]]"
