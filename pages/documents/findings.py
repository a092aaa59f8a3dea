"""The Findings view: a table of documents by labels, whose cells open their quotes."""

from collections.abc import Sequence
from typing import Any

import streamlit as st

from laff_app.pages.documents.filters import split_choice
from laff_app.pages.documents.quotes import quotes_dialog
from laff_app.pages.shared import session
from laff_app.pages.shared.assets import asset_path
from laff_app.pages.shared.downloads import download_button, export_writer, file_name
from laff_app.pages.shared.label_filter import in_use, label_menu
from laff_app.pages.shared.markup import plain, shorten
from laff_app.pages.shared.notices import empty_state
from laff_app.pages.shared.paging import page_buttons, slice_page
from laff_core import Project
from laff_core.frontend import DocumentFilter, FindingsTable, TableRow, counted, tally

_PAGE_SIZE, _MOST_COLUMNS = 20, 200
# How long the model reads before there is something to look at, and between reports after that.
_AT_ONCE_SECONDS, _STEP_SECONDS = 3.0, 1.0
_EXPORTS = (
    ("Excel", "findings", "xlsx", "The table, its quotes and totals, and a key to them."),
    ("Table as CSV", "findings", "csv", "A row for each document, and a column for each label."),
    ("Quotes as CSV", "quotes", "csv", "A row for each sentence, with its offsets and score."),
)

_grid = st.components.v2.component(
    "laff_findings",
    js=asset_path("findings.js").read_text(encoding="utf-8"),
    css=asset_path("findings.css").read_text(encoding="utf-8"),
)


def show_findings(project: Project) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        labels = _label_choice(project)
        within = DocumentFilter(splits=split_choice(session.scoped("findings_split")))
        checked = st.toggle(
            "Checked only",
            key=session.scoped("findings_checked"),
            help="Only the labels and sentences that a person has accepted.",
            persist_state="session",
        )
        st.space("stretch")
        _export_menu(project, within=within, labels=labels, checked=checked)
    with st.container():
        table = _table(project, within, checked)
    rows = table.having(labels)
    if not rows:
        advice = "Apply a label to some sentences" + (
            "." if checked or project.models.active() else ", or train a model to suggest them."
        )
        empty_state("Nothing found" if table.is_whole else "Nothing found so far", advice)
        return
    page = slice_page("findings", (within, tuple(labels), checked), _PAGE_SIZE, rows)
    asked = _grid(
        key="findings_grid",
        data=_grid_data(project, table, rows, page.rows),
        on_open_change=lambda: None,
        on_label_change=lambda: _add_label(project, st.session_state["findings_grid"]["label"]),
    )
    page_buttons("findings", page.total, _PAGE_SIZE)
    if opened := asked.get("open"):
        quotes_dialog(project, opened["document"], opened["labels"] or labels, checked)


def _chosen_labels(project: Project) -> list[str]:
    """The first is in the address, where the other views and the Labels page put theirs."""
    further = st.session_state.get(session.scoped("findings_labels"), [])
    ids = (in_use(project, id) for id in (session.param("label"), *further))
    return list(dict.fromkeys(filter(None, ids)))


def _set_labels(labels: Sequence[str]) -> None:
    session.set_params(label=labels[0] if labels else None)
    st.session_state[session.scoped("findings_labels")] = list(labels[1:])


def _add_label(project: Project, id: str | None) -> None:
    _set_labels([*_chosen_labels(project), id] if id else [])


def _label_choice(project: Project) -> list[str]:
    labels = _chosen_labels(project)
    caption, none = ("Add a label", "All labels") if labels else ("All labels", None)
    label_menu(project, caption, lambda id: _add_label(project, id), none)
    for id in labels:
        st.button(
            plain(project.vocabulary.name(id), 24),
            key=f"findings_drop_{id}",
            icon=":material/close:",
            on_click=_set_labels,
            args=[[other for other in labels if other != id]],
        )
    return labels


def _export_menu(project: Project, **choices: Any) -> None:
    with st.popover("Export the table", icon=":material/download:"):
        for title, kind, format, purpose in _EXPORTS:
            with st.container(gap="xxsmall"):
                write = export_writer(project, kind, format, **choices)
                name = file_name(f"{project.name}-{kind}", format)
                download_button(title, write, name, key=f"{kind}_{format}")
                st.caption(purpose)


def _table(project: Project, within: DocumentFilter, checked: bool) -> FindingsTable:
    """This tab's table. One that took long to read is not read again unasked."""
    key = session.scoped(f"findings_table_{checked}")
    kept_for, table, took_long = st.session_state.get(key, (None, None, False))
    findings, notice = project.findings, st.empty()
    is_stale = kept_for != within or table.settings != project.settings()
    if is_stale and took_long and kept_for == within:
        changed = f"The project has changed since these {table.read:,} documents were read."
        is_stale = _offer(notice, changed, "Read again")
        if not is_stale:
            return table
    if is_stale:
        with notice, st.spinner("Reading the documents"):
            table = findings.read(findings.table(within, checked), _AT_ONCE_SECONDS)
        st.session_state[key] = within, table, False
    total = len(table.documents)
    so_far = f"This is the first {table.read:,} of {total:,} documents. An export has them all."
    if not table.is_whole and _offer(notice, so_far, "Read the rest"):
        while not table.is_whole:
            notice.progress(table.read / total, f"Read {table.read:,} of {total:,} documents")
            table = findings.read(table, _STEP_SECONDS)
            # Any other input ends this run, and what has been read by then stays.
            st.session_state[key] = within, table, True
        notice.empty()
    return table


def _offer(place: Any, text: str, action: str) -> bool:
    with place.container(border=True, horizontal=True, vertical_alignment="center"):
        st.markdown(text, width="stretch")
        return st.button(action, type="primary")


def _grid_data(
    project: Project, table: FindingsTable, rows: Sequence[TableRow], shown: Sequence[TableRow]
) -> dict[str, Any]:
    """The page's rows, with a column for each label that occurs in them."""
    totals, present = tally(rows), {id for row in shown for id in row.cells}
    columns = [id for id in totals if id in present][:_MOST_COLUMNS]
    summary = f"{counted(len(rows), 'document')} · {counted(len(totals), 'label')}"
    if len(columns) < len(totals):
        which = "on this page" if len(columns) == len(present) else "of those on this page"
        summary += f" ({len(columns):,} {which})"
    terms = [project.vocabulary.get(id) for id in columns]
    names = project.vocabulary.display_names(columns)
    return {
        "summary": summary,
        "checkedOnly": table.checked,
        "columns": [
            {
                "id": x.id,
                "name": names[x.id],
                "about": shorten(x.definition, 300),
                "totals": totals[x.id],
            }
            for x in terms
        ],
        "rows": [
            {
                "id": row.id,
                "title": shorten(row.title, 200),
                "split": row.split,
                "cells": [row.cells.get(id) for id in columns],
            }
            for row in shown
        ],
    }
