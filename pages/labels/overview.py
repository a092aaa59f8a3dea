"""The vocabulary as a whole: its long tail, and where the model goes wrong most."""

from collections import Counter

import plotly.graph_objects as go
import streamlit as st

from laff_app.pages.labels.navigator import label_link
from laff_app.pages.labels.profile import Scored
from laff_app.pages.shared import links
from laff_app.pages.shared.charts import ACCENT, MUTED, show_chart
from laff_app.pages.shared.markup import hover
from laff_core import Project
from laff_core.frontend import FREQUENT, counted

_LISTED = 8
_TICKS = [step * 10**power for power in range(8) for step in (1, 3)]
_MOST_WITHDRAWN = 100


def show_overview(project: Project, scored: Scored | None) -> None:
    labels, counts = project.vocabulary.labels(), project.vocabulary.counts()
    groups = project.vocabulary.frequency_groups()
    figures = [
        ("Labels", len(labels), None),
        ("Frequent", groups["frequent"], f"{FREQUENT} or more training documents"),
        ("Few-shot", groups["few-shot"], f"1 to {FREQUENT - 1} training documents"),
        ("Unseen", groups["unseen"], "No training document: found by name and meaning alone"),
    ]
    # The groups go by training documents, so they say nothing while there are none.
    for column, (title, value, meaning) in zip(
        st.columns(4), figures if counts else figures[:1], strict=False
    ):
        column.metric(title, f"{value:,}", help=meaning)
    if counts:
        _long_tail(project, counts)
    if in_all := project.vocabulary.counts(None):
        _most_used(project, in_all)
    else:
        st.info("No document has a label yet.", icon=":material/info:")
    if scored:
        _weakest(project, scored)
    if withdrawn := project.vocabulary.withdrawn():
        with st.expander(f"Merged and retired ({len(withdrawn):,})"):
            for label, _ in withdrawn[:_MOST_WITHDRAWN]:
                fate = "merged" if project.vocabulary.merged_into(label.id) else "retired"
                label_link(project, label.id, f" :gray[{fate}]")
            if len(withdrawn) > _MOST_WITHDRAWN:
                st.caption(f"These are the first {_MOST_WITHDRAWN}.")


def _most_used(project: Project, documents: dict[str, int]) -> None:
    sentences = project.label_profiles.sentences().accepted
    lists = {"On most documents": Counter(documents), "On most checked sentences": sentences}
    for column, (title, counts) in zip(st.columns(2), lists.items(), strict=True):
        column.markdown(f"**{title}**")
        with column, st.container(gap=None, key=f"laff_links_{title}"):
            for id, count in counts.most_common(_LISTED):
                label_link(project, id, f" :small[:gray[{count:,}]]", 32)
            if not counts:
                links.page_link(
                    "documents", "Find sentences", ":material/search:", view="sentences"
                )
    st.caption("In every split and the inbox, with all corrections.")


def _long_tail(project: Project, counts: dict[str, int]) -> None:
    live = project.vocabulary.by_id()
    ids = sorted(counts.keys() & live.keys(), key=lambda id: (-counts[id], id))
    figure = go.Figure(
        go.Scatter(
            x0=1,
            y=[counts[id] for id in ids],
            text=[hover(live[id].name, 60) for id in ids],
            mode="lines+markers" if len(ids) < 100 else "lines",
            fill="tozeroy",
            line_color=ACCENT,
            hovertemplate="%{text}<br>%{y:,} documents<extra></extra>",
        )
    )
    if ids and counts[ids[0]] >= FREQUENT > counts[ids[-1]]:
        figure.add_hline(FREQUENT, line={"color": MUTED, "dash": "dot", "width": 1})
    figure.update_layout(
        title={"text": "The long tail", "font_size": 15},
        xaxis_title="Labels, most used first",
        yaxis={"title": "Training documents", "type": "log", "tickvals": _TICKS},
        hovermode="x",
    )
    show_chart(figure, "long_tail", height=280)


def _weakest(project: Project, scored: Scored) -> None:
    tallies = scored.report.tallies(scored.strategy)
    errors = {
        "Missed most": {id: x.true - x.right for id, x in tallies.items()},
        "Wrongly selected most": {id: x.selected - x.right for id, x in tallies.items()},
    }
    for column, (title, times) in zip(st.columns(2), errors.items(), strict=True):
        column.markdown(f"**{title}**")
        worst = sorted(filter(times.get, times), key=lambda id: (-times[id], id))[:_LISTED]
        with column, st.container(gap=None, key=f"laff_links_{title}"):
            for id in worst:
                suffix = f" :small[:gray[{counted(times[id], 'time')}, F1 {tallies[id].f1:.0f}]]"
                label_link(project, id, suffix, 28)
            if not worst:
                st.caption("None.")
    st.caption(scored.scope)
    links.page_link("evaluate", "Scores for common and rare labels", ":material/arrow_forward:")
