"""The project's documents, and its trash."""

from collections.abc import Sequence
from functools import partial

import streamlit as st

from laff_app.pages.documents.exporting import export_dialog
from laff_app.pages.documents.filters import choose_filter, clear_filter
from laff_app.pages.documents.rows import show_row, tick_key
from laff_app.pages.shared import links, roles, session
from laff_app.pages.shared.jobs import job_outcome, job_progress
from laff_app.pages.shared.markup import counted
from laff_app.pages.shared.notices import confirm_done, empty_state, shown_errors
from laff_app.pages.shared.paging import page_buttons, read_page
from laff_app.pages.shared.uploads import import_form, import_status
from laff_core import Project
from laff_core.corpus.records import Split
from laff_core.services.documents import DocumentFilter

_PAGE_SIZE = 20
_LABELLED: tuple[Split, ...] = ("train", "dev", "test")


def render(project: Project) -> None:
    counts = project.documents.counts()
    trashed = bool(session.param("trash"))
    _header(project, trashed, counts["trash"])
    if trashed and not counts["trash"]:
        empty_state("The trash is empty", "Deleted documents wait here until you purge them.")
        return
    if not trashed and sum(counts.values()) == counts["trash"]:
        advice = "Upload some above, or bring a corpus together with its vocabulary."
        empty_state("No documents yet", advice, "start")
        return
    chosen = choose_filter(project, trashed)
    with st.container():
        if chosen.errors and not trashed:
            _error_check(project, chosen)
    page = read_page("documents", chosen, _PAGE_SIZE, partial(project.documents.find, chosen))
    if not page.rows:
        empty_state("No document matches", "Try fewer words, or fewer filters.")
        st.button("Clear the filters", on_click=clear_filter)
        return
    _actions(project, chosen, [row.id for row in page.rows], page.total)
    with st.container(key="laff_rows_documents", gap=None):
        for row in page.rows:
            with st.container():
                show_row(project, row, trashed, with_errors=bool(chosen.errors))
    page_buttons("documents", page.total, _PAGE_SIZE)


def _header(project: Project, trashed: bool, in_trash: int) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.title("Trash" if trashed else "Documents", anchor=False)
        if trashed:
            links.page_link("documents", "Back to the documents", ":material/arrow_back:")
            return
        links.page_link("documents", f"Trash ({in_trash:,})", ":material/delete:", trash=1)
        if st.button("Export", icon=":material/download:"):
            export_dialog(project)
    if not roles.may("curator"):
        return
    form, status = st.expander("Upload documents", icon=":material/upload:"), st.container()
    with status:
        import_status(project, earlier=False)
    with form:
        import_form(project, with_vocabulary=False)


def _error_check(project: Project, chosen: DocumentFilter) -> None:
    """Errors are known only for documents that the active model has been run on."""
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


def _actions(project: Project, chosen: DocumentFilter, shown: Sequence[str], total: int) -> None:
    ticked = [document for document in shown if st.session_state.get(tick_key(document))]

    def tick_all(value: bool) -> None:
        for document in shown:
            st.session_state[tick_key(document)] = value

    def move(documents: Sequence[str]) -> None:
        (project.documents.restore if chosen.trashed else project.documents.trash)(documents)
        tick_all(False)
        moved = counted(len(documents), "document")
        confirm_done(f"Restored {moved}." if chosen.trashed else f"Moved {moved} to the trash.")

    with st.container(horizontal=True, vertical_alignment="center"):
        summary = f"**{counted(total, 'document')}**" + (
            f" · {len(ticked)} selected" if ticked else ""
        )
        st.markdown(summary, width="stretch")
        if len(ticked) < len(shown):
            st.button("Select this page", type="tertiary", on_click=tick_all, args=[True])
        if ticked:
            st.button("Select none", type="tertiary", on_click=tick_all, args=[False])
        verb = "Restore" if chosen.trashed else "Move to trash"
        st.button(verb, on_click=move, args=[ticked], **roles.lock("curator", not ticked))
        if len(ticked) == len(shown) < total and roles.may("curator"):
            every = f"Restore all {total:,}" if chosen.trashed else f"Move all {total:,} to trash"
            st.button(every, on_click=lambda: move(project.documents.ids(chosen)))
        purge = "Purge selected" if ticked else f"Purge all {total:,}"
        if chosen.trashed and st.button(purge, **roles.lock("admin")):
            _confirm_purge(project, ticked or project.documents.ids(chosen))


@st.dialog("Purge for good?")
def _confirm_purge(project: Project, documents: Sequence[str]) -> None:
    number = counted(len(documents), "document")
    st.markdown(f"This deletes {number}, with all corrections. It cannot be undone.")
    if st.button(f"Purge {number}", type="primary"):
        with shown_errors():
            confirm_done(f"Purged {counted(project.documents.purge(documents), 'document')}.")
            st.rerun()
