"""Downloading what has been confirmed since a date."""

from datetime import datetime, time, timedelta, timezone
from functools import partial

import streamlit as st

from laff_app.pages.shared import session
from laff_app.pages.shared.markup import counted
from laff_core import Project

_FORMATS = {"jsonl": ("JSON Lines", "application/jsonl"), "csv": ("CSV", "text/csv")}


def export_confirmed(project: Project) -> None:
    # A day begins at the user's midnight, not the server's.
    zone = timezone(-timedelta(minutes=st.context.timezone_offset or 0))
    with st.popover("Export confirmed", icon=":material/download:"):
        day = st.date_input(
            "Confirmed since",
            datetime.now(zone).date(),
            format="YYYY-MM-DD",
            key=session.scoped("inbox_since"),
            width=280,
        )
        since = datetime.combine(day, time(), zone)
        count = project.inbox.confirmed_count(since)
        st.caption(f"{counted(count, 'document')} confirmed since the start of that day.")
        with st.container(horizontal=True):
            for suffix, (title, mime) in _FORMATS.items():
                st.download_button(
                    title,
                    partial(project.exports.text, "documents", suffix, since=since, confirmed=True),
                    f"confirmed-since-{day}.{suffix}",
                    mime,
                    disabled=not count,
                    on_click="ignore",
                )
