"""Saying that suggestions come from a preliminary model."""

import streamlit as st

from laff_core import Project
from laff_core.frontend import ModelInfo


def preliminary_notice(project: Project, active: ModelInfo | None) -> str | None:
    """What to say of the active model, if it is a preliminary one."""
    if active is None or not active.preliminary:
        return None
    if active.pinned:
        outlook = "It stays for as long as it is pinned on the Train page."
    elif project.jobs.unfinished("train"):
        outlook = "The full model is training, and takes its place when it is ready."
    else:
        outlook = "The Train page makes a full one."
    source = f"a preliminary model, which learned from only {active.learned_from}"
    return f"Suggestions come from {source}. {outlook}"


def show_preliminary_notice(project: Project) -> None:
    if notice := preliminary_notice(project, project.models.active()):
        st.info(notice, icon=":material/hourglass_top:")
