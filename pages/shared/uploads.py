"""The import form, and what became of the last import."""

import streamlit as st

from laff_app.pages.shared import session
from laff_app.pages.shared.jobs import job_outcome, job_progress
from laff_app.pages.shared.markup import plain
from laff_core import Project
from laff_core.corpus.readers import FORMATS
from laff_core.curation.imports import ImportReport

_FORMATS = ", ".join(format_.name for format_ in FORMATS)
_SPLITS = {
    "": "Split automatically",
    "train": "All in train",
    "dev": "All in dev",
    "test": "All in test",
}


def import_form(project: Project, with_vocabulary: bool) -> None:
    """Take files and queue their import."""
    # A new key is the one way to empty an uploader.
    turn = st.session_state.get(session.scoped("upload_turn"), 0)
    columns = st.columns(2 if with_vocabulary else 1)
    files = columns[0].file_uploader(
        "Documents",
        accept_multiple_files=True,
        key=session.scoped(f"upload_documents_{turn}"),
        help=f"{_FORMATS}; also gzipped. Documents without labels go to the inbox.",
    )
    vocabulary = None
    if with_vocabulary:
        vocabulary = columns[1].file_uploader(
            "Vocabulary (optional)",
            key=session.scoped(f"upload_vocabulary_{turn}"),
            help="Tab-separated: id, name, parents, synonyms. Without one, the documents' labels "
            "make their own.",
        )
    split_key, labels_key = session.scoped("upload_split"), session.scoped("upload_add_labels")

    def submit() -> None:
        keep = project.imports.keep_upload
        job = project.jobs.import_files(
            [keep(file.name, file.getvalue()) for file in files],
            vocabulary=keep(vocabulary.name, vocabulary.getvalue()) if vocabulary else None,
            split=st.session_state[split_key] or None,
            add_labels=st.session_state[labels_key],
        )
        st.session_state[session.scoped("upload_job")] = job.id

    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        busy = bool(project.jobs.unfinished("import"))
        st.button(
            "Import", type="primary", disabled=busy or not (files or vocabulary), on_click=submit
        )
        st.selectbox(
            "Labelled documents",
            list(_SPLITS),
            format_func=_SPLITS.__getitem__,
            key=split_key,
            label_visibility="collapsed",
            width=200,
        )
        st.checkbox("Add labels that the vocabulary lacks", key=labels_key)


def import_status(project: Project, earlier: bool) -> None:
    """Progress, or the report of this tab's last import. `earlier` shows anyone's last import.

    Call it before `import_form`, which it empties once an import has succeeded. After a failure
    the files stay, so that the user can change an option and try again.
    """
    own = st.session_state.get(session.scoped("upload_job"))
    latest = project.jobs.recent("import", limit=1)
    job = project.jobs.get(own) if own else latest[0] if latest else None
    if job is None or (job.finished and not own and not earlier):
        return
    if not job.finished:
        st.session_state[session.scoped("upload_job")] = job.id
        job_progress(project, job, "Importing")
    elif job.state != "done" or job.result is None:
        job_outcome(job, "The import")
    else:
        if own:
            st.session_state[session.scoped("upload_turn")] = own
        report = ImportReport(**job.result)
        st.success(plain(report.summary()), icon=":material/check:")
        for note in report.notes:
            st.info(plain(note), icon=":material/info:")
