"""Inspect: read one document with its labels, and correct them."""

from uuid import uuid4

import streamlit as st

from laff_app.pages.inspect.adding import add_document
from laff_app.pages.reader.component import reader_asks, show_reader
from laff_app.pages.shared import roles, session
from laff_core import Project


def render(project: Project) -> None:
    counts = project.documents.counts()
    if not any(count for split, count in counts.items() if split != "trash"):
        st.title("Inspect", anchor=False)
        if not roles.may("curator"):
            st.markdown("This project has no documents yet.")
            return
        st.markdown("This project has no documents yet. Upload or paste one to see its labels.")
        add_document(project, session.scoped("add_first"))
        return
    show_reader(project, "inspect")
    if reader_asks("inspect", "add") and roles.may("curator"):
        # A new key is the one way to empty an uploader, so each opening has its own.
        st.dialog("Add a document", width="medium")(add_document)(project, f"add_{uuid4().hex}")
