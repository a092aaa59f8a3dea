"""Exporting the project's data as a file."""

from typing import NamedTuple, get_args

import streamlit as st

from laff_app.pages.shared.downloads import FORMATS, download_button, export_writer, file_name
from laff_core import Project
from laff_core.corpus.records import Split


class Kind(NamedTuple):
    title: str
    purpose: str
    # The usual one first.
    formats: tuple[str, ...]


_KINDS = {
    "documents": Kind(
        "Documents", "Their text and current labels.", ("jsonl", "csv", "xlsx", "parquet")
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
    "corrections": Kind("Corrections", "The whole log.", ("jsonl", "csv", "xlsx", "parquet")),
    "vocabulary": Kind("Vocabulary", "The labels in use.", ("csv", "xlsx", "jsonl", "parquet")),
}


@st.dialog("Export", width="medium")
def export_dialog(project: Project) -> None:
    kind = st.radio(
        "What to export",
        list(_KINDS),
        format_func=lambda name: _KINDS[name].title,
        captions=[kind.purpose for kind in _KINDS.values()],
        label_visibility="collapsed",
    )
    formats, counts = _KINDS[kind].formats, project.documents.counts()
    with st.container(horizontal=True, gap="medium"):
        format = st.segmented_control(
            "Format",
            formats,
            default=formats[0],
            format_func=FORMATS.__getitem__,
            required=True,
        )
        split = st.selectbox(
            "Split",
            ["", *(name for name in get_args(Split) if counts[name])],
            format_func=lambda name: f"{name} · {counts[name]:,}" if name else "All documents",
            disabled=kind == "vocabulary",
            width=200,
        )
    split = "" if kind == "vocabulary" else split
    download_button(
        "Download",
        export_writer(project, kind, format, split=split or None),
        file_name(f"{project.name}-{kind}-{split}", format),
        key="documents",
        type="primary",
    )
