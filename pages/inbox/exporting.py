"""Downloading what has been confirmed since a date, and the suggestions for what has not."""

from datetime import datetime, time, timedelta, timezone

import streamlit as st

from laff_app.pages.shared import session
from laff_app.pages.shared.downloads import export_button
from laff_app.pages.shared.markup import counted
from laff_core import Project


def export_menu(project: Project) -> None:
    with st.popover("Export", icon=":material/download:"):
        _confirmed(project)
        waiting = project.documents.counts()["inbox"]
        ready = bool(waiting and project.models.active())
        st.markdown("**Suggestions**")
        st.caption(f"For the {counted(waiting, 'document')} waiting, each with its evidence.")
        with st.container(horizontal=True):
            for format in ("xlsx", "csv"):
                export_button(
                    project, "predictions", format, "suggestions", not ready, split="inbox"
                )


def _confirmed(project: Project) -> None:
    # A day begins at the user's midnight, not the server's.
    zone = timezone(-timedelta(minutes=st.context.timezone_offset or 0))
    day = st.date_input(
        "**Confirmed since**",
        datetime.now(zone).date(),
        format="YYYY-MM-DD",
        key=session.scoped("inbox_since"),
        width=280,
    )
    since = datetime.combine(day, time(), zone)
    count = project.inbox.confirmed_count(since)
    st.caption(f"{counted(count, 'document')} confirmed since the start of that day.")
    with st.container(horizontal=True):
        for format in ("jsonl", "csv"):
            stem = f"confirmed-since-{day}"
            export_button(
                project, "documents", format, stem, not count, since=since, confirmed=True
            )
