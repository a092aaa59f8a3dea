"""History: who changed what in a project, and when."""

from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from laff_app.pages.history import wording
from laff_app.pages.history.activity import show_activity
from laff_app.pages.history.agreement import show_agreement
from laff_app.pages.shared import links, roles, session
from laff_app.pages.shared.downloads import export_button
from laff_app.pages.shared.label_filter import label_filter
from laff_app.pages.shared.markup import plain
from laff_app.pages.shared.notices import confirm_done, empty_state, shown_errors, warn
from laff_app.pages.shared.paging import page_buttons, read_page
from laff_app.pages.shared.uploads import import_popover
from laff_app.pages.shared.view_switch import view_switch
from laff_core import Project
from laff_core.frontend import REVERSALS, Correction, DocumentState, Event, NotFoundError, counted

_VIEWS = ("changes", "activity", "agreement")
_PAGE_SIZE = 25
_COLUMNS = (2, 8, 1.5)
_MOST_LINKS = 4


def render(project: Project) -> None:
    heading = st.container(horizontal=True, vertical_alignment="center", key="laff_title")
    with heading:
        view = view_switch("History", "history_view", _VIEWS)
    if view == "activity":
        show_activity(project)
    elif view == "agreement":
        show_agreement(project)
    else:
        _show_changes(project, heading)


def _show_changes(project: Project, heading: DeltaGenerator) -> None:
    users = project.history.users()
    with heading:
        _import_log(project)
        if project.corrections.history(limit=0).total:
            _export_log(project)
    if not users:
        advice = "Every change to this project is listed here, and every correction can be undone."
        empty_state("No changes yet", advice, "inspect", "Inspect a document")
        return
    query = _filters(project, users)
    page = read_page(
        "history",
        tuple(query.items()),
        _PAGE_SIZE,
        lambda offset, limit: project.history.timeline(**query, offset=offset, limit=limit),
    )
    if not page.rows:
        whole = " A document's id must be whole, and in its own case." if query["document"] else ""
        empty_state("No change matches", f"Try fewer filters.{whole}")
        return
    st.markdown(f"**{counted(page.total, 'change')}**, newest first")
    with st.container(key="laff_rows_history", gap=None):
        for _, rows in groupby(page.rows, lambda x: x.id if isinstance(x, Event) else x.group):
            step = list(rows)
            with st.container():
                if isinstance(step[0], Event):
                    _event(project, step[0])
                else:
                    entries = [row for row in step if isinstance(row, Correction)]
                    _group(project, entries, page.group_sizes[entries[0].group])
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
            "Person",
            users,
            index=None,
            format_func=lambda name: name or "Unnamed",
            key=session.scoped("history_user"),
            placeholder="Anyone",
            label_visibility="collapsed",
            width=200,
            persist_state="session",
        )
        kind = st.selectbox(
            "Kind of change",
            list(wording.KINDS),
            index=None,
            format_func=wording.KINDS.__getitem__,
            key=session.scoped("history_kind"),
            placeholder="Any change",
            label_visibility="collapsed",
            width=200,
            persist_state="session",
        )
    return {"document": document.strip() or None, "label": label, "user": user, "kind": kind}


def _byline(change: Correction | Event, suffix: str = "") -> None:
    with st.container(gap=None):
        st.markdown(plain(change.user or "Unnamed", 24) + suffix)
        st.caption(session.local_time(change.created_at))


def _event(project: Project, event: Event) -> None:
    who, what, _ = st.columns(_COLUMNS)
    with who:
        _byline(event)
    with what, st.container(gap=None):
        st.markdown(wording.describe_event(event))
        if not (event.labels or event.documents):
            return
        with st.container(horizontal=True, vertical_alignment="center"):
            for id in event.labels[:_MOST_LINKS]:
                name = plain(project.vocabulary.name(id), 30)
                links.page_link("labels", name, ":material/sell:", label=id)
            for id in event.documents[:_MOST_LINKS]:
                _document_link(_document(project, id), id)
            # An event lists only so many, and its message has their number.
            if event.labels[_MOST_LINKS:] or event.documents[_MOST_LINKS:]:
                st.markdown(":gray[and others]", width="content")


def _group(project: Project, entries: Sequence[Correction], size: int) -> None:
    """What a person did in one step, which is also undone in one step."""
    first = entries[0]
    who, what, action = st.columns(_COLUMNS)
    with who:
        _byline(first, f" :gray[· model {first.model}]" if first.model else "")
    with what:
        for entry in entries:
            with st.container(gap=None):
                st.markdown(wording.describe(entry, project.vocabulary.name))
                _document_link(_document(project, entry.document), entry.document, entry)
        if size > len(entries):
            st.caption(f"This step has {counted(size, 'correction')}, which are undone as one.")
    if edits := [entry for entry in entries if entry.action not in REVERSALS]:
        undone = all(entry.undone for entry in edits)
        action.button(
            "Reinstate" if undone else "Revert",
            key=session.scoped(f"revert_{first.id}"),
            type="tertiary",
            width="stretch",
            on_click=_reverse,
            args=[project, first.group, undone],
            **roles.lock("curator"),
        )


def _document(project: Project, id: str) -> DocumentState | None:
    """None for one that has been purged."""
    try:
        return project.documents.get(id)
    except NotFoundError:
        return None


def _document_link(state: DocumentState | None, id: str, entry: Correction | None = None) -> None:
    if state is None:
        st.markdown(f":small[:gray[{plain(id, 30)} (purged)]]", width="content")
        return
    detail = ""
    if entry and (words := f"“{entry.quote}”" if entry.quote else state.example.title):
        detail = f" :gray[{plain(words, 102)}]"
    trashed = " :gray-badge[in the trash]" * state.trashed
    segment = _segment(state, entry) if entry else None
    links.document_link(id, plain(id, 30) + trashed + detail, segment)


def _segment(state: DocumentState, entry: Correction) -> int | None:
    """The number of the segment where the entry's text starts now, as boundaries may move."""
    if entry.span is None:
        return None
    field, start, _ = entry.span
    spans = state.example.spans
    numbers = (n for n, span in enumerate(spans, 1) if span.field == field and span.end > start)
    return next(numbers, None)


def _reverse(project: Project, group: str, undone: bool) -> None:
    with shown_errors(warn):
        reversal = project.history.reinstate(group) if undone else project.history.revert(group)
        message = wording.describe_reversal(reversal, "Reinstated" if undone else "Reverted")
        (warn if reversal.corrections and reversal.unchanged else confirm_done)(message)


def _export_log(project: Project) -> None:
    for format in ("jsonl", "csv"):
        export_button(project, "corrections", format, "corrections", prefix="Export ")


def _import_log(project: Project) -> None:
    def run(path: Path, _: bool) -> str:
        report = project.imports.corrections(path, session.curator())
        return " ".join([report.summary(), *report.notes])

    labels = "Import", "An exported log, or sentence labels", "Import corrections"
    help = "The project needs their documents. Entries that it has already are skipped."
    import_popover(project, "corrections", labels, run, help=help)
