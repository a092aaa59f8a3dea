"""What uploaded files hold and would change, before any of it is stored."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from laff_app.pages.shared import import_choices, session
from laff_app.pages.shared.downloads import file_button, table_file
from laff_app.pages.shared.flags import without_flags
from laff_app.pages.shared.markup import plain
from laff_app.pages.shared.notices import show_error
from laff_core import Document, InputError, Project
from laff_core.frontend import ImportReport, Preview, Progress, counted

# From this size, in bytes, a preview may take long enough to be worth skipping from the start.
_LARGE = 3_000_000
# A note that names one of these says that a text may have been misread.
_ABOUT_THE_TEXT = ("--column text", "--missing", "--strip-markup")
_FAULTS_SHOWN, _LABELS_SHOWN = 8, 60


@dataclass
class Request:
    """One set of uploaded files, and what the user has chosen for them so far."""

    uploads: list[str]
    paths: list[Path]
    vocabulary: Path | None
    # A file's name says little of what it is, so it replaces a document only if a person says so.
    choices: dict[str, Any] = field(default_factory=lambda: {"keep_both": True})
    preview: Preview | None = None
    # How many choices have been made.
    turn: int = 0
    # Whether it has been on screen, or started by itself.
    offered: bool = False

    @property
    def files(self) -> list[Path]:
        return [*self.paths, *filter(None, [self.vocabulary])]

    def choose(self, **choices: Any) -> None:
        self.choices.update(choices)
        self.preview, self.turn, self.offered = None, self.turn + 1, True


def offer_import(
    project: Project,
    files: Sequence[UploadedFile],
    vocabulary: UploadedFile | None,
    at_once: bool,
    discard: Callable[[], None] | None = None,
    hints: bool = False,
) -> Request | None:
    """Show the preview, and give the request once it should start.

    `at_once` does not ask about a routine one. `discard` is for a button that gives the files up.
    With `hints`, the files' labels are only hints, until the user chooses otherwise.
    """
    request = _request(project, files, vocabulary)
    request.choices.setdefault("hints", hints)
    waiting = st.empty()
    if request.preview is None:
        # A click on the button interrupts the preview, and shows only on the run after that.
        if st.session_state.get(_skip_key(request)):
            request.offered = True
            return request
        with waiting.container(border=True, key="laff_preview_first"):
            request.preview = _preview(project, request)
        waiting.empty()
    preview, first, request.offered = request.preview, not request.offered, True
    if at_once and first and _is_routine(preview):
        return request
    with st.container(border=True, key="laff_preview"):
        if preview.finished:
            summary = plain(preview.report.summary(done=False))
            st.markdown(f"**Preview** · {summary} :gray[Nothing is stored yet.]")
        # Faults that have remedies are listed below.
        if preview.refusal and not (preview.finished and preview.remedies):
            show_error(without_flags(preview.refusal))
        with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
            rest = bool(preview.report.rejected)
            asked = st.button(
                "Import the rest" if rest else "Import",
                type="primary",
                disabled=preview.refusal is not None,
            )
            import_choices.placing(request, preview)
            if discard:
                st.button("Discard", type="tertiary", on_click=discard)
        with st.container():
            if preview.junk_labels:
                st.warning(
                    plain(without_flags(preview.junk_labels), 600), icon=":material/warning:"
                )
            show_faults(preview.report, done=False)
            _show_lookalikes(request, preview)
        import_choices.reading(request, preview)
        if preview.finished:
            _show(preview)
    request.choices["skip_rejected"] = rest
    return request if asked else None


def show_notes(report: ImportReport) -> None:
    if report.notes:
        lines = (plain(without_flags(note)) for note in report.notes)
        st.info("  \n".join(lines), icon=":material/info:")


def show_faults(report: ImportReport, done: bool, key: str = "") -> None:
    """Rows that were not read, and labels that the vocabulary lacks, each with its place."""
    if report.rejected:
        fate = "Skipped" if done else "Cannot be read"
        columns: dict[str, type] = dict.fromkeys(("place", "reason", "excerpt"), str)
        heading = f"{fate}: {len(report.rejected):,}"
        _faults(heading, report.rejections(), f"rejected-{key}", columns, report.rejected)
    if report.unknown_labels:
        unknown = counted(len(report.unknown_labels), "label")
        heading = f"Left out {unknown}" if done else f"The vocabulary lacks {unknown}"
        columns = {"label": str, "name": str, "documents": int, "place": str, "hint": str}
        _faults(heading, report.unknowns(), f"unknown-{key}", columns, report.unknown_labels)


def _request(
    project: Project, files: Sequence[UploadedFile], vocabulary: UploadedFile | None
) -> Request:
    key = session.scoped("import_request")
    uploads = [*(file.file_id for file in files), vocabulary.file_id if vocabulary else ""]
    earlier: Request | None = st.session_state.get(key)
    if earlier and earlier.uploads == uploads and all(map(Path.exists, earlier.files)):
        return earlier
    if earlier and not project.jobs.unfinished("import"):
        project.imports.discard_uploads(earlier.files)
    keep = project.imports.keep_upload
    st.session_state[key] = Request(
        uploads,
        [keep(file.name, file.getvalue()) for file in files],
        keep(vocabulary.name, vocabulary.getvalue()) if vocabulary else None,
    )
    return st.session_state[key]


def _skip_key(request: Request) -> str:
    return f"import_now_{hash((*request.uploads, request.turn))}"


def _preview(project: Project, request: Request) -> Preview:
    """Read the files through. Meanwhile their first rows show, and the import can be started."""
    top = st.container(horizontal=True, vertical_alignment="bottom")
    bar = top.progress(0, "Reading")
    offer_to_skip = partial(top.button, "Import without waiting", key=_skip_key(request))
    large = sum(path.stat().st_size for path in request.files) > _LARGE
    if large:
        offer_to_skip()

    def show_progress(now: Progress) -> None:
        bar.progress(min(now.fraction, 1.0), plain(now.stage))

    def show_first_rows(first: Preview) -> None:
        if not large:
            offer_to_skip()
        st.markdown("**First rows** · :gray[The rest is being checked. Nothing is stored yet.]")
        import_choices.reading(request, first)
        _show_documents(first.documents, split=False)

    try:
        return project.imports.preview(
            request.paths,
            request.vocabulary,
            listener=show_progress,
            first_rows=show_first_rows,
            **{**request.choices, "skip_rejected": True},
        )
    except InputError as error:
        return Preview(refusal=str(error))


def _is_routine(preview: Preview) -> bool:
    report = preview.report
    changes = report.updated or report.deleted or report.labels_added or report.labels_read
    unread = report.rejected or any(x in note for note in report.notes for x in _ABOUT_THE_TEXT)
    clashes = preview.namesakes or preview.drops_or_doubles
    return not (preview.refusal or changes or unread or clashes) and [*report.splits] == ["inbox"]


def _show_lookalikes(request: Request, preview: Preview) -> None:
    """Files and rows that may be stored documents, and may be others."""
    if names := preview.namesakes:
        listed = ", ".join(plain(name, 80) for name in names[:_FAULTS_SHOWN])
        heading = f"The project has other text under the name of {counted(len(names), 'file')}"
        st.warning(f"**{heading}**: {listed}", icon=":material/warning:")
    if similar := preview.report.similar:
        if request.choices.get("match_similar"):
            st.markdown("**These rows update the stored documents, which keep their corrections.**")
        else:
            st.warning(
                "**Some rows have no id, and nearly the text of a stored document.** Unless you "
                "match them, each becomes a second document, without the first one's corrections.",
                icon=":material/warning:",
            )
        rows = ((x["place"], x["stored"], x["new"]) for x in similar[:_FAULTS_SHOWN])
        _table(("Row", "Stored", "In the file"), rows)
        if len(similar) > _FAULTS_SHOWN:
            columns: dict[str, type] = dict.fromkeys(similar[0], str)
            _download("similar", columns, similar)


def _show(preview: Preview) -> None:
    report = preview.report
    if preview.documents:
        _show_documents(preview.documents, split=True)
    elif preview.labels:
        header = ["Id", "Name", "Parents", "Synonyms"]
        header += ["Definition"] * any(x.definition for x in preview.labels)
        rows = (
            (x.id, x.name, "; ".join(x.parents), "; ".join(x.synonyms), x.definition)
            for x in preview.labels
        )
        _table(header, (row[: len(header)] for row in rows))
    if report.new_labels:
        with st.expander(counted(report.labels_added, "new label"), report.labels_added <= 20):
            names = [f":gray-badge[{plain(x['name'], 50)}]" for x in report.new_labels]
            more = report.labels_added - _LABELS_SHOWN
            rest = f" :gray[and {more:,} more]" if more > 0 else ""
            st.markdown(" ".join(names[:_LABELS_SHOWN]) + rest)
    show_notes(replace(report, notes=[x for x in report.notes if x != preview.junk_labels]))


def _show_documents(documents: Sequence[Document], split: bool) -> None:
    header = ["Id", "Title", "Text", "Labels"] + ["Split"] * split
    rows = ((x.id, x.title, x.text[:400], _labels(x), x.split or "") for x in documents)
    _table(header, (row[: len(header)] for row in rows))


def _labels(document: Document) -> str:
    known = document.labels is not None and document.labels_complete
    return "; ".join(document.labels or ()) or ("none" if known else "unknown")


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    cells = ([plain(cell, 90) for cell in row] for row in rows)
    lines = (f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *cells))
    st.markdown("\n".join(lines))


def _faults(
    heading: str,
    lines: Sequence[str],
    key: str,
    columns: Mapping[str, type],
    rows: Sequence[Mapping[str, Any]],
) -> None:
    shown = "\n".join(f"- {plain(without_flags(line), 400)}" for line in lines[:_FAULTS_SHOWN])
    st.warning(f"**{heading}**\n{shown}", icon=":material/warning:")
    if len(lines) > _FAULTS_SHOWN:
        _download(key, columns, rows)


def _download(key: str, columns: Mapping[str, type], rows: Sequence[Mapping[str, Any]]) -> None:
    content, name = partial(table_file, "csv", columns, rows), f"{key.partition('-')[0]}.csv"
    file_button(f"Download all {len(rows):,}", content, name, key=key, type="tertiary")
