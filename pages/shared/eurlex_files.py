"""Setting up EURLEX57K from files that the user has. They come by upload, never by path."""

import streamlit as st

from laff_app.pages.shared import links, roles, session
from laff_app.pages.shared.notices import shown_errors
from laff_core.frontend import EURLEX57K, EURLEX57K_FILES


def eurlex_files() -> None:
    with st.popover("I have its files", icon=":material/upload:", **roles.lock("admin")):
        chosen = {name: st.file_uploader(name, width=380) for name in EURLEX57K_FILES}
        uploads = {name: file for name, file in chosen.items() if file is not None}
        ready = len(uploads) == len(chosen)
        if st.button("Use these files", type="primary", disabled=not ready):
            with shown_errors():
                project = session.open_project(EURLEX57K.project, create=True)
                files = [
                    project.imports.keep_upload(name, file.getvalue())
                    for name, file in uploads.items()
                ]
                project.samples.set_up(EURLEX57K, files)
                links.open_page("home", project=EURLEX57K.project)
