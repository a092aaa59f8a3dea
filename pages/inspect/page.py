"""Inspect: read one document with its labels, and correct them."""

from uuid import uuid4

import streamlit as st

from laff_app.pages.reader.component import open_in_reader, reader_asks, show_reader
from laff_app.pages.shared import roles, session
from laff_app.pages.shared.flags import without_flags
from laff_app.pages.shared.import_preview import offer_import
from laff_app.pages.shared.markup import plain
from laff_app.pages.shared.notices import confirm_done, shown_errors, warn
from laff_app.pages.shared.uploads import DOCUMENT_FORMATS
from laff_core import Project
from laff_core.frontend import Listener, Progress


def render(project: Project) -> None:
    counts = project.documents.counts()
    if not any(count for split, count in counts.items() if split != "trash"):
        st.title("Inspect", anchor=False)
        if not roles.may("curator"):
            st.markdown("This project has no documents yet.")
            return
        st.markdown("This project has no documents yet. Upload or paste one to see its labels.")
        _add_document(project, session.scoped("add_first"))
        return
    show_reader(project, "inspect")
    if reader_asks("inspect", "add") and roles.may("curator"):
        # A new key is the one way to empty an uploader, so each opening has its own.
        st.dialog("Add a document", width="medium")(_add_document)(project, f"add_{uuid4().hex}")


def _add_document(project: Project, uploader_key: str) -> None:
    files = st.file_uploader(
        "Upload a file", accept_multiple_files=True, key=uploader_key, help=DOCUMENT_FORMATS
    )
    with shown_errors():
        if files and (request := offer_import(project, files, None, at_once=True)):
            report = project.imports.run(request.paths, listener=_progress(), **request.choices)
            project.imports.discard_uploads(request.paths)
            confirm_done(report.summary())
            for message in report.notes:
                _note(message)
            if report.ids:
                open_in_reader(report.ids[0])
    if files:
        return
    with st.form("paste", border=False):
        text = st.text_area("Or paste its text", height=180)
        title = st.text_input("Title", placeholder="Optional")
        pasted = st.form_submit_button("Add and open", type="primary")
    st.caption("It goes to the inbox, and has no assigned labels until you accept some.")
    if pasted:
        with shown_errors():
            open_in_reader(project.imports.paste(text, title, listener=_progress(), warn=_note))


def _note(message: str) -> None:
    warn(without_flags(message))


def _progress() -> Listener:
    bar = st.empty()

    def show(now: Progress) -> None:
        bar.progress(min(now.fraction, 1.0), plain(now.stage))

    return show
