"""Exporting the project's data as a file."""

from typing import NamedTuple

import streamlit as st

from laff_app.pages.documents.filters import describe
from laff_app.pages.shared.downloads import (
    FORMATS,
    download_button,
    export_writer,
    file_name,
    record_formats,
)
from laff_app.pages.shared.markup import plain
from laff_core import Project
from laff_core.frontend import EVERY, RECORD_FORMATS, DocumentFilter, counted


class Kind(NamedTuple):
    """A kind of export, as the menu offers it."""

    title: str
    purpose: str
    # The usual one first.
    formats: tuple[str, ...]


_KINDS = {
    "documents": Kind(
        "Documents", "Their text and current labels.", ("jsonl", "csv", "xlsx", "parquet")
    ),
    "records": Kind(
        "Records with subjects", "Your catalogue's records or table's rows, with labels added.", ()
    ),
    "ground-truth": Kind(
        "Sentence ground truth",
        "One sentence a row, with each label's origin. Hugging Face datasets loads it.",
        ("parquet", "jsonl", "csv", "xlsx"),
    ),
    "predictions": Kind(
        "Predictions",
        "The active model's labels, each with the sentence behind it.",
        ("xlsx", "csv", "jsonl", "parquet"),
    ),
    "findings": Kind(
        "Findings",
        "Documents by labels. Excel has a sheet of quotes too.",
        ("xlsx", "csv", "jsonl", "parquet"),
    ),
    "corrections": Kind(
        "Corrections", "The log of who changed what.", ("jsonl", "csv", "xlsx", "parquet")
    ),
    "vocabulary": Kind(
        "Vocabulary",
        "All the labels in use, whichever documents are chosen.",
        ("csv", "xlsx", "jsonl", "parquet"),
    ),
}


class Scope(NamedTuple):
    """A choice of documents. `stem` goes into the file's name."""

    title: str
    detail: str
    stem: str
    filter: DocumentFilter


def export_scopes(
    project: Project, listed: DocumentFilter, selected: DocumentFilter
) -> list[Scope]:
    """What can be exported from the list as it stands, the narrowest first."""
    count, scopes = project.documents.count, []
    if selected.ids:
        title = counted(len(selected.ids), "selected document")
        scopes.append(Scope(title, "Those that you ticked, on any page.", "selected", selected))
    if listed != EVERY and (matching := count(listed)):
        title = counted(matching, "matching document")
        scopes.append(Scope(title, describe(project, listed), "matching", listed))
    return [*scopes, Scope(f"All documents ({count():,})", "Without the trash.", "", EVERY)]


@st.dialog("Export", width="medium")
def export_dialog(project: Project, scopes: list[Scope]) -> None:
    left, right = st.columns([3, 2], gap="medium")
    of_records = record_formats(project)
    kinds = [name for name in _KINDS if name != "records" or of_records]
    kind = left.radio(
        "What",
        kinds,
        format_func=lambda name: _KINDS[name].title,
        captions=[_KINDS[name].purpose for name in kinds],
    )
    place = right.radio(
        "Of which documents",
        range(len(scopes)),
        format_func=lambda place: scopes[place].title,
        captions=[plain(scope.detail) for scope in scopes],
        disabled=kind == "vocabulary",
    )
    scope = scopes[-1 if kind == "vocabulary" else place]
    formats = _KINDS[kind].formats or tuple(of_records)
    titles = of_records if kind == "records" else FORMATS
    format = st.segmented_control(
        "Format", formats, default=formats[0], format_func=titles.__getitem__, required=True
    )
    suffix = RECORD_FORMATS[format].suffix if kind == "records" else format
    name = file_name(f"{project.name}-{kind}-{scope.stem}", suffix)
    lacks_model = kind == "predictions" and project.models.active() is None
    with st.container(horizontal=True, vertical_alignment="center"):
        write = export_writer(project, kind, format, within=scope.filter)
        download_button(
            "Download", write, name, key="documents", type="primary", disabled=lacks_model
        )
        st.caption("Predictions need a model. Train one first." if lacks_model else plain(name))
