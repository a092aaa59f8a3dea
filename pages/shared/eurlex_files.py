"""Setting up EURLEX57K from files that the user has. They come by upload, never by path."""

import streamlit as st

from laff_app.pages.shared import links, roles, session
from laff_app.pages.shared.notices import shown_errors
from laff_core.samples import eurlex


def eurlex_files() -> None:
    with st.popover("I have its files", icon=":material/upload:", **roles.lock("admin")):
        documents = st.file_uploader(eurlex.DOCUMENTS, width=380)
        concepts = st.file_uploader(eurlex.CONCEPTS, width=380)
        ready = documents is not None and concepts is not None
        if st.button("Use these files", type="primary", disabled=not ready):
            assert documents is not None and concepts is not None
            with shown_errors():
                project = session.open_project(eurlex.PROJECT, create=True)
                files = [
                    project.imports.keep_upload(eurlex.DOCUMENTS, documents.getvalue()),
                    project.imports.keep_upload(eurlex.CONCEPTS, concepts.getvalue()),
                ]
                eurlex.set_up(project.store, files)
                links.open_page("home", project=eurlex.PROJECT)
