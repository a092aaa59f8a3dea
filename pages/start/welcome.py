"""Starting a project: an empty one, or one with published data."""

import streamlit as st

from laff_app.pages.shared import links, roles, session
from laff_app.pages.shared.eurlex_files import eurlex_files
from laff_app.pages.shared.languages import choose_language
from laff_app.pages.shared.notices import empty_state, shown_errors
from laff_core import InputError, Project
from laff_core.frontend import DEMO, EURLEX57K, Sample, language_named


def welcome() -> None:
    st.title("Start a project", anchor=False)
    st.markdown(
        "LAFF suggests labels from your vocabulary, shows the sentence behind each one, and learns "
        "from your corrections. A project holds one vocabulary, its documents and its models."
    )
    if not roles.may("admin"):
        empty_state("Only an admin can start a project", "Ask one to make it for you.")
        return
    own, samples = st.columns(2, gap="medium")
    with own, st.form("new_project", height="stretch"):
        st.subheader("With your own documents", anchor=False)
        name = st.text_input("Project name", placeholder="such as legislation").strip()
        language = choose_language()
        if st.form_submit_button("Create project", type="primary"):
            with shown_errors():
                _create(name, language_named(language))
    with samples, st.container(border=True):
        st.subheader("With real data, to look around", anchor=False)
        st.markdown(
            "Some 14,800 medical abstracts with their MeSH headings, from the U.S. National "
            "Library of Medicine. It downloads 57 MB and trains for a few minutes."
        )
        if st.button("Open the demo"):
            _set_up(DEMO)
    with samples, st.container(border=True):
        st.subheader("With EURLEX57K", anchor=False)
        st.markdown(
            "57,000 EU laws with their EuroVoc concepts, in the published train, dev and test "
            "splits. It downloads 50 MB from archive.org, and then trains a model."
        )
        with st.container(horizontal=True):
            if st.button("Set up EURLEX57K"):
                _set_up(EURLEX57K)
            eurlex_files()


def _set_up(sample: Sample) -> None:
    session.open_project(sample.project, create=True).samples.set_up(sample)
    links.open_page("home", project=sample.project)


def _create(name: str, language: str) -> None:
    if not name:
        raise InputError("Give the project a name.")
    if name in Project.names(session.workspace()):
        raise InputError(f"There is already a project called “{name}”. Choose it in the sidebar.")
    session.open_project(name, create=True).configure(language=language)
    links.open_page("start", project=name)
