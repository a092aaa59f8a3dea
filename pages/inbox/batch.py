"""Exporting all that is finished and not yet exported."""

from collections.abc import Sequence
from datetime import date
from typing import IO

import streamlit as st

from laff_app.pages.shared import session
from laff_app.pages.shared.downloads import (
    FORMATS,
    download_button,
    export_writer,
    file_name,
    record_formats,
)
from laff_core import InputError, Project
from laff_core.frontend import RECORD_FORMATS, DocumentFilter, Listener, counted

_UNEXPORTED, _LAST = DocumentFilter(batch="unexported"), DocumentFilter(batch="last")


def export_batch(project: Project) -> None:
    waiting = project.documents.count(_UNEXPORTED)
    st.markdown("**Not yet exported**")
    st.caption(f"{counted(waiting, 'document')} confirmed or released since the last batch.")
    titles = {("records", x): title for x, title in record_formats(project).items()}
    titles |= {("documents", x): f"Text and labels: {FORMATS[x]}" for x in ("jsonl", "csv")}
    kind, format = st.selectbox(
        "Format of the batch",
        list(titles),
        format_func=titles.__getitem__,
        key=session.scoped("inbox_batch_format"),
        label_visibility="collapsed",
        width=280,
    )
    suffix = RECORD_FORMATS[format].suffix if kind == "records" else format
    name = file_name(f"{project.name}-{date.today()}", suffix)

    def write(stream: IO[bytes], listener: Listener) -> Sequence[str] | None:
        # A download reruns nothing, so the button is still there after it.
        if not project.documents.count(_UNEXPORTED):
            raise InputError("These have been exported already. Press Last batch again.")
        return export_writer(project, kind, format, unexported=True)(stream, listener)

    with st.container(horizontal=True):
        download_button(
            "Download",
            write,
            name,
            key="batch",
            type="primary",
            role="curator",
            disabled=not waiting,
        )
        download_button(
            "Last batch again",
            export_writer(project, kind, format, again=True),
            name,
            key="last_batch",
            type="tertiary",
            icon=False,
            disabled=not (waiting or project.documents.count(_LAST)),
        )
