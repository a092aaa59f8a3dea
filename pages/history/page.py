"""The correction log: who changed what, and when."""

from collections.abc import Sequence
from itertools import groupby

import streamlit as st

from laff_app.pages.history.transfer import export_log, import_log
from laff_app.pages.history.wording import ACTIONS, describe
from laff_app.pages.shared import links, roles, session
from laff_app.pages.shared.label_filter import label_filter
from laff_app.pages.shared.markup import counted, plain
from laff_app.pages.shared.notices import confirm_done, empty_state
from laff_app.pages.shared.paging import page_buttons, read_page
from laff_core import Project
from laff_core.services.curation.corrections.service import Correction

_PAGE_SIZE = 25


def render(project: Project) -> None:
    users = project.corrections.users()
    with st.container(horizontal=True, vertical_alignment="center"):
        st.title("History", anchor=False)
        import_log(project)
        if users:
            export_log(project)
    if not users:
        advice = "Every label that anyone accepts, rejects or adds is kept here, and can be undone."
        empty_state("No corrections yet", advice, "inspect", "Inspect a document")
        return
    query = _filters(project, users)
    page = read_page(
        "history",
        tuple(query.items()),
        _PAGE_SIZE,
        lambda offset, limit: project.corrections.history(**query, offset=offset, limit=limit),
    )
    if not page.rows:
        empty_state("No correction matches", "Try fewer filters.")
        return
    st.markdown(f"**{counted(page.total, 'entry', 'entries')}**, newest first")
    with st.container(key="laff_rows_history", gap=None):
        for _, entries in groupby(page.rows, key=lambda entry: entry.group):
            with st.container():
                _group(project, list(entries))
    page_buttons("history", page.total, _PAGE_SIZE)


def _filters(project: Project, users: Sequence[str]) -> dict[str, str | None]:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        document = st.text_input(
            "Document id",
            key=session.scoped("history_document"),
            type="search",
            placeholder="Document id",
            label_visibility="collapsed",
            persist_state="session",
        )
        label = label_filter(project)
        user = st.selectbox(
            "Curator",
            users,
            index=None,
            format_func=lambda name: name or "Unnamed",
            key=session.scoped("history_user"),
            placeholder="Anyone",
            label_visibility="collapsed",
            width=200,
            persist_state="session",
        )
        action = st.selectbox(
            "Action",
            list(ACTIONS),
            index=None,
            format_func=ACTIONS.__getitem__,
            key=session.scoped("history_action"),
            placeholder="Any action",
            label_visibility="collapsed",
            width=180,
            persist_state="session",
        )
    return {"document": document.strip() or None, "label": label, "user": user, "action": action}


def _group(project: Project, entries: Sequence[Correction]) -> None:
    """What a person did in one step, which is also undone in one step."""
    first = entries[0]
    who, what, action = st.columns([2, 8, 1.3])
    model = f" :gray[· model {first.model}]" if first.model else ""
    with who, st.container(gap=None):
        st.markdown(plain(first.user or "Unnamed", 24) + model)
        st.caption(session.local_time(first.created_at))
    with what:
        for entry in entries:
            with st.container(gap=None):
                st.markdown(describe(entry, project.vocabulary.name))
                quote = f" :gray[“{plain(entry.quote, 100)}”]" if entry.quote else ""
                text = plain(entry.document, 30) + quote
                links.document_link(entry.document, text, _segment_number(project, entry))
    if first.action not in ("undo", "redo"):
        action.button(
            "Reinstate" if first.undone else "Revert",
            key=f"revert_{first.id}",
            width="stretch",
            on_click=_reverse,
            args=[project, first],
            **roles.lock("curator"),
        )


def _segment_number(project: Project, entry: Correction) -> int | None:
    """Where the entry's text starts now, as boundaries may have moved since."""
    if entry.span is None:
        return None
    field, start, _ = entry.span
    spans = project.documents.get(entry.document).example.spans
    numbers = (n for n, span in enumerate(spans, 1) if span.field == field and span.end > start)
    return next(numbers, None)


def _reverse(project: Project, entry: Correction) -> None:
    reverse = project.corrections.reinstate if entry.undone else project.corrections.revert
    changed = counted(len(reverse(entry.group, user=session.curator())), "correction")
    confirm_done(f"Reinstated {changed}." if entry.undone else f"Reverted {changed}.")
