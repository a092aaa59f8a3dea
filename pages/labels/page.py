"""Browse the vocabulary, and see what the model knows of each label."""

import streamlit as st

from laff_app.pages.evaluate.score_jobs import report_or_progress, usual_strategy
from laff_app.pages.labels.editing import add_label, show_withdrawn
from laff_app.pages.labels.navigator import show_navigator
from laff_app.pages.labels.overview import show_overview
from laff_app.pages.labels.profile import Scored, show_profile
from laff_app.pages.labels.proposals import propose_term, show_proposals
from laff_app.pages.shared import session
from laff_app.pages.shared.assets import asset_path
from laff_app.pages.shared.notices import empty_state, shown_errors
from laff_core import Project


def render(project: Project) -> None:
    st.html(asset_path("labels.css"))
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.title("Labels", anchor=False)
        propose_term(project)
        add_label(project)
    with st.container():
        show_proposals(project)
    live, withdrawn = project.vocabulary.by_id(), project.vocabulary.aliases()
    if not live and not withdrawn:
        advice = "Import a vocabulary or labelled documents, or add a label here."
        empty_state("No labels yet", advice, "start")
        return
    chosen = session.param("label")
    left, right = st.columns([1, 2.5], gap="medium")
    with left:
        show_navigator(project, chosen if chosen in live else None)
    with right, shown_errors():
        with st.container():
            scored = _scored(project)
        if chosen is None:
            show_overview(project, scored)
        elif chosen in withdrawn:
            show_withdrawn(project, chosen)
        else:
            show_profile(project, project.vocabulary.get(chosen), scored)


def _scored(project: Project) -> Scored | None:
    """The active model's report on the larger held-out split."""
    active, split = project.models.active(), max(("dev", "test"), key=project.reports.size)
    if active is None or not project.reports.size(split):
        return None
    report = report_or_progress(project, active.number, split)
    return Scored(report, usual_strategy(project, report)) if report else None
