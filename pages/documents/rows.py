"""One document in the list."""

from collections.abc import Sequence

import streamlit as st

from laff_app.pages.documents.selection import Selection
from laff_app.pages.shared import links
from laff_app.pages.shared.markup import plain
from laff_core import Project
from laff_core.frontend import DocumentRow

_MOST_LABELS = 6
_REVIEW = {"started": " :orange-badge[started]", "confirmed": " :green-badge[confirmed]"}


def show_row(
    project: Project, row: DocumentRow, selection: Selection, trashed: bool, with_errors: bool
) -> None:
    title = plain(row.title or row.excerpt or row.id, 120)
    tick, body, state = st.columns([0.3, 10, 1.9], gap="xsmall")
    with tick:
        selection.checkbox(row.id, f"Select {title}")
    with body, st.container(gap=None):
        if trashed:
            st.markdown(f"**{title}**")
        else:
            links.document_link(row.id, f"**{title}**")
        st.caption(plain(row.id, 60) + (f" · {plain(row.excerpt, 135)}" if row.title else ""))
        if labels := _errors(project, row) if with_errors else _labels(project, row):
            st.markdown(labels)
    state.markdown(f":gray-badge[{row.split}]{_REVIEW.get(row.review, '')}", text_alignment="right")


def _labels(project: Project, row: DocumentRow) -> str:
    if row.labels:
        return _badges(project, row.labels, "green")
    suggested = [label.id for label in row.suggestions or () if label.selected]
    return f":small[:gray[Suggested]] {_badges(project, suggested, 'gray')}" if suggested else ""


def _errors(project: Project, row: DocumentRow) -> str:
    selected = [label.id for label in row.suggestions or () if label.selected]
    missed = [label for label in row.labels if label not in selected]
    extra = [label for label in selected if label not in row.labels]
    return " ".join(
        f":small[:gray[{title}]] {_badges(project, labels, colour)}"
        for title, labels, colour in (("Missed", missed, "orange"), ("Extra", extra, "violet"))
        if labels
    )


def _badges(project: Project, labels: Sequence[str], colour: str) -> str:
    shown = labels[:_MOST_LABELS]
    badges = [f":{colour}-badge[{plain(project.vocabulary.name(label), 32)}]" for label in shown]
    if len(labels) > len(shown):
        badges.append(f":small[:gray[and {len(labels) - len(shown)} more]]")
    return " ".join(badges)
