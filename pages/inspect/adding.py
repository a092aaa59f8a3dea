"""Upload or paste a document, and open it."""

import streamlit as st

from laff_app.pages.reader.component import open_in_reader
from laff_app.pages.shared.notices import confirm_done, shown_errors
from laff_core import Project
from laff_core.curation.imports import ImportReport


def add_document(project: Project) -> None:
    files = st.file_uploader("Upload a file", accept_multiple_files=True)
    with st.form("paste", border=False):
        text = st.text_area("Or paste its text", height=180)
        title = st.text_input("Title", placeholder="Optional")
        pasted = st.form_submit_button("Add and open", type="primary")
    st.caption("It goes to the inbox, and has no assigned labels until you accept some.")
    with shown_errors():
        if pasted:
            open_in_reader(project.imports.paste(text, title))
        elif files:
            paths = [str(project.imports.keep_upload(one.name, one.getvalue())) for one in files]
            job = project.jobs.run("import", {"paths": paths, "split": "inbox"})
            report = ImportReport(**(job.result or {}))
            confirm_done(report.summary())
            if report.ids:
                open_in_reader(report.ids[0])
