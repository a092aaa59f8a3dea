"""Taking the log away, and bringing corrections in."""

import streamlit as st

from laff_app.pages.shared import roles, session
from laff_app.pages.shared.downloads import export_button
from laff_app.pages.shared.notices import confirm_done, shown_errors
from laff_core import Project


def export_log(project: Project) -> None:
    for format in ("jsonl", "csv"):
        export_button(project, "corrections", format, "corrections", prefix="Export ")


def import_log(project: Project) -> None:
    turn_key = session.scoped("corrections_upload_turn")
    turn = st.session_state.get(turn_key, 0)
    with st.popover(
        "Import", icon=":material/upload:", key=f"corrections_upload_{turn}", **roles.lock("admin")
    ):
        file = st.file_uploader(
            "An exported log, or sentence labels",
            key=f"{turn_key}_{turn}",
            help="The project needs their documents. Entries that it has already are skipped.",
            width=380,
        )
        if st.button("Import corrections", type="primary", disabled=file is None) and file:
            path = project.imports.keep_upload(file.name, file.getvalue())
            with shown_errors(), st.spinner("Importing"):
                try:
                    report = project.imports.corrections(path, session.curator())
                finally:
                    project.imports.discard_uploads([path])
                confirm_done(" ".join([report.summary(), *report.notes]))
                st.session_state[turn_key] = turn + 1
                st.rerun()
