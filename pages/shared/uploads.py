"""The forms that import uploaded files, and what became of the last import."""

from collections.abc import Callable, Sequence
from pathlib import Path

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from laff_app.pages.shared import roles, session
from laff_app.pages.shared.import_preview import offer_import, show_faults, show_notes
from laff_app.pages.shared.jobs import job_outcome, job_progress
from laff_app.pages.shared.markup import plain
from laff_app.pages.shared.notices import confirm_done, shown_errors
from laff_app.pages.shared.upload_queue import UploadQueue
from laff_core import Project
from laff_core.frontend import ImportReport, Job

DOCUMENT_FORMATS = (
    "PDF, Word, HTML, Markdown and text; CSV, TSV, Excel, JSON, JSON Lines and Parquet; MARC, "
    "Dublin Core and RIS; PubMed XML, .nbib, BioASQ, EURLEX57K and Annif corpora. "
    "Zip a folder to upload it whole."
)
_VOCABULARY_FORMATS = (
    "SKOS, OWL, MeSH, EuroVoc, the GND, Annif's forms, a list of terms, or a table with id, name, "
    "parents and synonyms. A new edition keeps models and corrections working. Without one, "
    "documents make their own labels."
)
_UPLOADERS = ("documents", "vocabulary", "drop")


def import_form(project: Project, with_vocabulary: bool) -> None:
    """Take files, show what they would change, and queue their import."""
    columns = st.columns(2 if with_vocabulary else 1)
    with columns[0]:
        help = f"{DOCUMENT_FORMATS} Documents without labels go to the inbox."
        files = _uploader("documents", "Documents", help)
    vocabularies = []
    if with_vocabulary:
        with columns[1]:
            vocabularies = _uploader("vocabulary", "Vocabulary (optional)", _VOCABULARY_FORMATS)
    _offer(project, files, vocabularies[-1] if vocabularies else None, at_once=False)


def drop_zone(project: Project, label: str) -> None:
    """The import form, except that files which only add to the inbox need no second look."""
    roles.explain("curator", "add documents")
    if roles.may("curator"):
        files = _uploader("drop", label, DOCUMENT_FORMATS)
        are_labels = roles.may("admin") and st.checkbox(
            "Their keywords are finished labels",
            key=session.scoped("upload_are_labels"),
            help="Models then learn from them, and those documents skip the inbox. Otherwise "
            "keywords and subjects are only hints, which show under the title.",
        )
        _offer(project, files, None, at_once=True, hints=not are_labels)


def import_status(project: Project, earlier: bool) -> None:
    """Progress, or the reports of this tab's last imports. `earlier` shows anyone's last import.

    Call it before the form, which it empties once all of its files are imported. After a failure
    the files stay, so that the user can change an option and try again.
    """
    queue = _queue()
    own = [project.jobs.get(id) for id in queue.submissions]
    queue.take_back(own)
    files = [x for name in _UPLOADERS for x in _files(name, queue.generation)]
    if files and all(x.finished for x in own) and not any(queue.waits(x.file_id) for x in files):
        queue.generation += 1
    for job in own or project.jobs.recent("import", limit=1):
        if not job.finished:
            job_progress(project, job, "Importing")
        elif (own and _is_news(job.id)) or earlier:
            _show_outcome(job)


def model_upload(project: Project) -> None:
    def run(path: Path, add_labels: bool) -> str:
        info = project.imports.model(path, add_labels)
        state = "and is active" if info.active else "and can be activated on Train"
        return f"It is model {info.number}, {state}."

    labels = "Import a model", "A .laff file from another project", "Import the model"
    import_popover(project, "model", labels, run, option="Add labels that this vocabulary lacks")


def import_popover(
    project: Project,
    name: str,
    labels: tuple[str, str, str],
    run: Callable[[Path, bool], str],
    option: str = "",
    help: str | None = None,
) -> None:
    """An admin's import of one file, with no preview. `labels` name popover, uploader and button.

    `run` gets the file and whether `option` is ticked, and returns what to tell the user.
    """
    (title, prompt, action), counter = labels, session.scoped(f"{name}_upload_generation")
    # New keys close the popover and empty its uploader.
    generation = st.session_state.get(counter, 0)
    key = f"{name}_upload_{generation}"
    with st.popover(title, icon=":material/upload:", key=key, **roles.lock("admin")):
        file = st.file_uploader(prompt, key=f"{counter}_{generation}", help=help, width=380)
        ticked = bool(option) and st.checkbox(option)
        if st.button(action, type="primary", disabled=file is None) and file:
            path = project.imports.keep_upload(file.name, file.getvalue())
            with shown_errors(), st.spinner("Importing"):
                try:
                    confirm_done(run(path, ticked))
                finally:
                    project.imports.discard_uploads([path])
                st.session_state[counter] = generation + 1
                st.rerun()


def _show_outcome(job: Job) -> None:
    if job.state != "done" or job.result is None:
        job_outcome(job, "The import")
        return
    report = ImportReport(**job.result)
    st.success(plain(report.summary()), icon=":material/check:")
    show_notes(report)
    show_faults(report, done=True, key=str(job.id))


def _is_news(job: int) -> bool:
    """A report stays until the user leaves the page that first showed it."""
    first = st.session_state.setdefault(
        session.scoped(f"upload_reported_{job}"), session.visit_number()
    )
    return first == session.visit_number()


def _queue() -> UploadQueue:
    return st.session_state.setdefault(session.scoped("upload_queue"), UploadQueue())


def _uploader(name: str, label: str, help: str) -> list[UploadedFile]:
    """Draw an uploader, and give those of its files that no import has taken.

    A new key is the one way to empty an uploader, and a file may be on its way to the old one just
    then. So the old one keeps its place on the page, hidden, and is still read.
    """
    queue = _queue()
    generations = range(max(queue.generation - 1, 0), queue.generation + 1)
    with st.container(gap=None):
        for generation in sorted(generations, key=lambda number: number % 2):
            with st.container(key=f"laff_{name}_{generation % 2}"):
                several, key = name != "vocabulary", _key(name, generation)
                st.file_uploader(label, accept_multiple_files=several, key=key, help=help)
        if queue.generation:
            st.html(f"<style>.st-key-laff_{name}_{generations[0] % 2} {{display: none}}</style>")
    return [x for number in generations for x in _files(name, number) if queue.waits(x.file_id)]


def _key(name: str, generation: int) -> str:
    return session.scoped(f"upload_{name}_{generation}")


def _files(name: str, generation: int) -> list[UploadedFile]:
    held = st.session_state.get(_key(name, generation))
    return [x for x in (held if isinstance(held, list) else [held]) if isinstance(x, UploadedFile)]


def _offer(
    project: Project,
    files: Sequence[UploadedFile],
    vocabulary: UploadedFile | None,
    at_once: bool,
    hints: bool = False,
) -> None:
    queue, ids = _queue(), {file.file_id for file in [*files, vocabulary] if file}
    if not ids:
        return
    at_once = at_once and ids.isdisjoint(queue.returned)
    if request := offer_import(
        project, files, vocabulary, at_once, lambda: queue.settled.update(ids), hints
    ):
        earlier = [project.jobs.get(id) for id in queue.submissions]
        job = project.jobs.import_files(request.paths, request.vocabulary, **request.choices)
        queue.submit(job.id, ids, earlier)
        st.rerun()
