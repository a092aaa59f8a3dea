"""The import form, and what became of the last import."""

from collections.abc import Sequence

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from laff_app.pages.shared import roles, session
from laff_app.pages.shared.import_preview import offer_import, show_faults, show_notes
from laff_app.pages.shared.jobs import job_outcome, job_progress
from laff_app.pages.shared.markup import plain
from laff_core import Project
from laff_core.services.imports.service import ImportReport

DOCUMENT_FORMATS = (
    "PDF, Word, HTML, Markdown and text; CSV, TSV, Excel, JSON, JSON Lines and Parquet; PubMed "
    "XML, .nbib, BioASQ, EURLEX57K and Annif corpora. Zip a folder to upload it whole."
)
_VOCABULARY_FORMATS = (
    "SKOS, MeSH, EuroVoc, Annif's forms, or a table with id, name, parents and synonyms. A new "
    "edition keeps models and corrections working. Without one, documents make their own labels."
)


def import_form(project: Project, with_vocabulary: bool) -> None:
    """Take files, show what they would change, and queue their import."""
    columns = st.columns(2 if with_vocabulary else 1)
    files = columns[0].file_uploader(
        "Documents",
        accept_multiple_files=True,
        key=_uploader_key("documents"),
        help=f"{DOCUMENT_FORMATS} Documents without labels go to the inbox.",
    )
    vocabulary = None
    if with_vocabulary:
        vocabulary = columns[1].file_uploader(
            "Vocabulary (optional)", key=_uploader_key("vocabulary"), help=_VOCABULARY_FORMATS
        )
    _queue(project, files, vocabulary, at_once=False)


def drop_zone(project: Project, label: str) -> None:
    """The same, except that files which only add to the inbox need no second look."""
    roles.explain("curator", "add documents")
    if not roles.may("curator"):
        return
    files = st.file_uploader(
        label, accept_multiple_files=True, key=_uploader_key("drop"), help=DOCUMENT_FORMATS
    )
    _queue(project, files, None, at_once=True)


def import_status(project: Project, earlier: bool) -> None:
    """Progress, or the report of this tab's last import. `earlier` shows anyone's last import.

    Call it before the form, which it empties once an import has succeeded. After a failure
    the files stay, so that the user can change an option and try again.
    """
    own = st.session_state.get(session.scoped("upload_job"))
    latest = project.jobs.recent("import", limit=1)
    job = project.jobs.get(own) if own else latest[0] if latest else None
    if job is None or (job.finished and not (own and _is_news(own)) and not earlier):
        return
    if not job.finished:
        job_progress(project, job, "Importing")
    elif job.state != "done" or job.result is None:
        job_outcome(job, "The import")
    else:
        if own:
            st.session_state[session.scoped("upload_turn")] = own
        report = ImportReport(**job.result)
        st.success(plain(report.summary()), icon=":material/check:")
        show_notes(report)
        show_faults(report, done=True)


def _is_news(job: int) -> bool:
    """A report stays until the user leaves the page that first showed it."""
    first = st.session_state.setdefault(session.scoped(f"upload_reported_{job}"), session.stay())
    return first == session.stay()


def _uploader_key(name: str) -> str:
    # A new key is the one way to empty an uploader.
    return session.scoped(f"upload_{name}_{st.session_state.get(session.scoped('upload_turn'), 0)}")


def _queue(
    project: Project, files: Sequence[UploadedFile], vocabulary: UploadedFile | None, at_once: bool
) -> None:
    own = st.session_state.get(session.scoped("upload_job"))
    if not (files or vocabulary) or (own and not project.jobs.get(own).finished):
        return
    if request := offer_import(project, files, vocabulary, at_once):
        job = project.jobs.import_files(request.paths, request.vocabulary, **request.choices)
        st.session_state[session.scoped("upload_job")] = job.id
        st.rerun()
