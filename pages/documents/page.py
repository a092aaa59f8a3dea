"""The project's documents as a list, as sentences and as a table of findings, and its trash."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import streamlit as st

from laff_app.pages.documents.exporting import export_dialog, export_scopes
from laff_app.pages.documents.filters import choose_filter, clear_filter
from laff_app.pages.documents.findings import show_findings
from laff_app.pages.documents.selection import Selection
from laff_app.pages.documents.sentences import show_sentences
from laff_app.pages.shared import links, roles, session
from laff_app.pages.shared.jobs import job_outcome, job_progress
from laff_app.pages.shared.markup import badges, plain
from laff_app.pages.shared.notices import confirm_done, empty_state, shown_errors
from laff_app.pages.shared.paging import page_buttons, read_page
from laff_app.pages.shared.uploads import import_form, import_status
from laff_app.pages.shared.view_switch import view_switch
from laff_core import Project
from laff_core.frontend import EVERY, DocumentFilter, DocumentRow, Split, counted

_PAGE_SIZE = 20
_LABELLED: tuple[Split, ...] = ("train", "dev", "test")
_VIEWS = {"sentences": show_sentences, "findings": show_findings}
_REVIEW = {"started": " :orange-badge[started]", "confirmed": " :green-badge[confirmed]"}


def render(project: Project) -> None:
    counts = project.documents.counts()
    trashed = bool(session.param("trash"))
    is_empty = sum(counts.values()) == counts["trash"]
    view = session.param("view") or ""
    if view in _VIEWS and not trashed and not is_empty:
        with st.container(horizontal=True, vertical_alignment="center", key="laff_title"):
            _title()
        _VIEWS[view](project)
        return
    exporting = _header(project, trashed, is_empty, counts["trash"])
    selection = Selection.of(project, trashed)
    if trashed and not counts["trash"]:
        empty_state("The trash is empty", "Deleted documents wait here until you purge them.")
        return
    if not trashed and is_empty:
        advice = "Upload some above, or bring a corpus together with its vocabulary."
        empty_state("No documents yet", advice, "start")
        if exporting:
            export_dialog(project, export_scopes(project, EVERY, EVERY))
        return
    chosen = choose_filter(project, trashed)
    if exporting:
        export_dialog(project, export_scopes(project, chosen, selection.filter()))
    with st.container():
        if chosen.errors:
            _error_check(project, chosen)
    name = "trash" if trashed else "documents"
    page = read_page(name, chosen, _PAGE_SIZE, partial(project.documents.find, chosen))
    if not page.rows:
        empty_state("No document matches", "Try fewer words, or fewer filters.")
        st.button("Clear the filters", on_click=clear_filter, args=[trashed])
        return
    _actions(project, chosen, selection, [row.id for row in page.rows], page.total)
    with st.container(key="laff_rows_documents", gap=None):
        for row in page.rows:
            with st.container():
                _show_row(project, row, selection, trashed, with_errors=bool(chosen.errors))
    page_buttons(name, page.total, _PAGE_SIZE)


def _title() -> None:
    view_switch("Documents", "documents_view", ["list", *_VIEWS])


def _header(project: Project, trashed: bool, is_empty: bool, in_trash: int) -> bool:
    """Draw the title and the uploader, and tell whether Export was pressed."""
    with st.container(horizontal=True, vertical_alignment="center"):
        if trashed or is_empty:
            st.title("Trash" if trashed else "Documents", anchor=False)
        else:
            _title()
        if trashed:
            links.page_link("documents", "Back to the documents", ":material/arrow_back:")
            return False
        links.page_link("documents", f"Trash ({in_trash:,})", ":material/delete:", trash=1)
        exporting = st.button("Export", icon=":material/download:")
    if roles.may("curator"):
        form, status = st.expander("Upload documents", icon=":material/upload:"), st.container()
        with status:
            import_status(project, earlier=False)
        with form:
            import_form(project, with_vocabulary=False)
    return exporting


def _error_check(project: Project, chosen: DocumentFilter) -> None:
    """Offer to run the active model on the documents whose errors are not known yet."""
    if project.models.active() is None:
        st.info("Errors are a model's disagreements with the labels, and there is no model yet.")
        links.page_link("train", "Train a model", ":material/model_training:")
        return
    splits = chosen.splits or _LABELLED
    if running := project.jobs.unfinished("tag"):
        job_progress(project, running[0], "Checking documents")
    elif missing := project.predictions.missing(splits):
        for job in project.jobs.recent("tag", limit=1):
            job_outcome(job, "The check")
        with st.container(border=True, horizontal=True, vertical_alignment="center"):
            st.markdown(
                f"The active model has yet to be checked against {counted(missing, 'document')}.",
                width="stretch",
            )
            if st.button("Check now", type="primary", **roles.lock("curator")):
                project.jobs.tag(splits)
                st.rerun()


def _actions(
    project: Project, chosen: DocumentFilter, selection: Selection, shown: Sequence[str], total: int
) -> None:
    ticked = selection.filter()
    listed = project.documents.count(replace(chosen, ids=ticked.ids)) if ticked.ids else 0

    def move(which: DocumentFilter) -> None:
        documents = project.documents
        number = (documents.restore if chosen.trashed else documents.trash)(documents.ids(which))
        selection.clear()
        moved = counted(number, "document")
        confirm_done(f"Restored {moved}." if chosen.trashed else f"Moved {moved} to the trash.")

    with st.container(horizontal=True, vertical_alignment="center"):
        summary = f"**{counted(total, 'document')}**"
        if selection.ids:
            summary += f" · {len(selection.ids):,} selected"
        if unlisted := len(selection.ids) - listed:
            summary += f", :orange[{unlisted:,} of them outside these filters]"
        st.markdown(summary, width="stretch")
        is_page_ticked = selection.ids.issuperset(shown)
        if selection.ids and not is_page_ticked:
            st.button("Select none", type="tertiary", on_click=selection.clear)
        st.button(
            "Select none" if is_page_ticked else "Select this page",
            key="documents_select",
            type="tertiary",
            on_click=selection.clear if is_page_ticked else partial(selection.add, shown),
        )
        st.button(
            "Restore" if chosen.trashed else "Move to trash",
            on_click=lambda: move(selection.filter()),
            **roles.lock("curator", not selection.ids),
        )
        if is_page_ticked and listed < total and roles.may("curator"):
            every = f"Restore all {total:,}" if chosen.trashed else f"Move all {total:,} to trash"
            st.button(every, on_click=move, args=[chosen])
        purge = "Purge selected" if selection.ids else f"Purge all {total:,}"
        if chosen.trashed and st.button(purge, **roles.lock("admin")):
            _confirm_purge(project, project.documents.ids(ticked if selection.ids else chosen))


@st.dialog("Purge for good?")
def _confirm_purge(project: Project, documents: Sequence[str]) -> None:
    number = counted(len(documents), "document")
    st.markdown(f"This deletes {number}, with all corrections. It cannot be undone.")
    st.caption(
        "History keeps the ids, and earlier backups and exports keep their copies. Some words "
        "stay in the files of existing models, until those are removed."
    )
    if st.button(f"Purge {number}", type="primary"):
        with shown_errors():
            # Someone else may have restored or purged some since this opened.
            still = project.documents.ids(DocumentFilter(ids=tuple(documents), trashed=True))
            confirm_done(f"Purged {counted(project.documents.purge(still), 'document')}.")
            st.rerun()


def _show_row(
    project: Project, row: DocumentRow, selection: Selection, trashed: bool, with_errors: bool
) -> None:
    title = plain(row.title or row.excerpt or row.id, 120)
    tick, body, state = st.columns([0.3, 10, 1.9], gap="xsmall")
    with tick:
        selection.checkbox(row.id, f"Select {title}")
    with body, st.container(gap=None):
        if trashed:
            st.markdown(f"**{title}**")
        else:
            links.document_link(row.id, f"**{title}**")
        st.caption(plain(row.id, 60) + (f" · {plain(row.excerpt, 135)}" if row.title else ""))
        if labels := _errors(project, row) if with_errors else _labels(project, row):
            st.markdown(labels)
    state.markdown(f":gray-badge[{row.split}]{_REVIEW.get(row.review, '')}", text_alignment="right")


def _labels(project: Project, row: DocumentRow) -> str:
    if row.machine_labels:
        machine = f":small[:gray[Machine labels]] {_badges(project, row.machine_labels, 'violet')}"
        return f"{_badges(project, row.labels, 'green')} {machine}"
    if row.labels:
        return _badges(project, row.labels, "green")
    suggested = [label.id for label in row.suggestions or () if label.selected]
    return f":small[:gray[Suggested]] {_badges(project, suggested, 'gray')}" if suggested else ""


def _errors(project: Project, row: DocumentRow) -> str:
    selected = [label.id for label in row.suggestions or () if label.selected]
    missed = [label for label in row.labels if label not in selected]
    extra = [label for label in selected if label not in row.labels]
    return " ".join(
        f":small[:gray[{title}]] {_badges(project, labels, colour)}"
        for title, labels, colour in (("Missed", missed, "orange"), ("Extra", extra, "violet"))
        if labels
    )


def _badges(project: Project, labels: Sequence[str], colour: str) -> str:
    return badges(list(map(project.vocabulary.name, labels)), colour, 32)
