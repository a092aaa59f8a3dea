"""Files to take away: tables, a document's report, and a model, which can also be brought in."""

import io
import re
from collections.abc import Iterable
from functools import partial
from typing import Any

import streamlit as st

from laff_app.pages.shared import roles, session
from laff_app.pages.shared.notices import confirm_done, shown_errors
from laff_core import Project
from laff_core.corpus.writers import Columns, Row, write_table

# Each ending, with its format's name and media type.
FORMATS = {
    "jsonl": ("JSON Lines", "application/jsonl"),
    "csv": ("CSV", "text/csv"),
    "xlsx": ("Excel", "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"),
    "parquet": ("Parquet", "application/vnd.apache.parquet"),
}


def file_name(stem: str, suffix: str) -> str:
    """A name that every system takes, from users' text."""
    safe = re.sub(r"[^\w.-]+", "-", stem).strip("-.")[:80]
    return f"{safe or 'laff'}.{suffix}"


def report_name(document: str) -> str:
    return file_name(re.sub(r"\.[A-Za-z]{2,4}$", "", document) + "-report", "html")


def table_file(format: str, columns: Columns, rows: Iterable[Row]) -> bytes:
    stream = io.BytesIO()
    write_table(stream, format, columns, rows)
    return stream.getvalue()


def exported(project: Project, kind: str, format: str, **choices: Any) -> bytes:
    stream = io.BytesIO()
    project.exports.write(kind, stream, format, **choices)
    return stream.getvalue()


def export_button(
    project: Project,
    kind: str,
    format: str,
    stem: str,
    disabled: bool = False,
    prefix: str = "",
    **choices: Any,
) -> None:
    """For an export that is quick. The file is made when the button is pressed."""
    title, mime = FORMATS[format]
    st.download_button(
        prefix + title,
        partial(exported, project, kind, format, **choices),
        file_name(stem, format),
        mime,
        key=f"export_{kind}_{format}",
        icon=":material/download:",
        disabled=disabled,
        on_click="ignore",
    )


def model_download(project: Project, number: int) -> None:
    def packed() -> bytes:
        stream = io.BytesIO()
        project.exports.model(stream, number)
        return stream.getvalue()

    st.download_button(
        "Export",
        packed,
        file_name(f"{project.name}-model-{number}", "laff"),
        "application/octet-stream",
        key=f"export_model_{number}",
        type="tertiary",
        on_click="ignore",
        **roles.lock(
            "admin",
            help="One file, which another workspace can import. It holds words of your documents.",
        ),
    )


def model_upload(project: Project) -> None:
    turn_key = session.scoped("model_upload_turn")
    turn = st.session_state.get(turn_key, 0)
    with st.popover(
        "Import a model",
        icon=":material/upload:",
        key=f"model_upload_{turn}",
        **roles.lock("admin"),
    ):
        file = st.file_uploader(
            "A .laff file from another project", key=f"{turn_key}_{turn}", width=380
        )
        add_labels = st.checkbox("Add labels that this vocabulary lacks")
        if st.button("Import the model", type="primary", disabled=file is None) and file:
            path = project.imports.keep_upload(file.name, file.getvalue())
            with shown_errors(), st.spinner("Checking the model"):
                try:
                    info = project.imports.model(path, add_labels)
                finally:
                    project.imports.discard_uploads([path])
                state = "and is active" if info.active else "and can be activated on Train"
                confirm_done(f"It is model {info.number}, {state}.")
                st.session_state[turn_key] = turn + 1
                st.rerun()
