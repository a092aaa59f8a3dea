"""Scores side by side: by rank, and by label frequency."""

from collections.abc import Sequence

import plotly.graph_objects as go
import streamlit as st

from laff_app.pages.evaluate.systems import System
from laff_app.pages.shared.charts import ink, show_chart
from laff_app.pages.shared.markup import hover, plain
from laff_core import Project
from laff_core.frontend import FEWEST_TO_TELL, FREQUENT, GROUPS, RANKS, counted

_GROUP_NOTES = {
    "frequent": f"{FREQUENT} or more training documents",
    "few-shot": f"1 to {FREQUENT - 1} training documents",
    "unseen": "no training document",
}


def show_ranks(project: Project, systems: Sequence[System], metric: str) -> None:
    keys = [f"{metric}@{rank}" for rank in RANKS]
    figure = go.Figure([_bars(system, keys) for system in systems])
    figure.update_layout(yaxis_title="Percent", bargap=0.25, showlegend=True)
    show_chart(figure, "evaluate_ranks", height=300)
    keys += ["microF1", "macroF1"]
    best = {key: max(system.figures.scores[key] for system in systems) for key in keys}
    rows = {
        key: {plain(system.name): _cell(system, key, best[key]) for system in systems}
        for key in keys
    }
    st.table(rows, border="horizontal")
    st.caption(
        "The ranges in brackets are 95% bootstrap intervals over documents. "
        + _verdict(project, systems, f"{metric}@5")
    )


def show_groups(systems: Sequence[System], metric: str) -> None:
    key = f"{metric}@5"
    groups = [group for group in GROUPS if any(group in x.figures.groups for x in systems)]
    ticks = [f"{group.capitalize()}<br>{_GROUP_NOTES[group]}" for group in groups]
    figure = go.Figure(
        [
            go.Bar(
                name=hover(system.name),
                x=ticks,
                y=[system.figures.groups.get(group, {}).get(key) for group in groups],
                marker_color=system.colour,
                hovertemplate="%{y:.1f}",
            )
            for system in systems
        ]
    )
    figure.update_layout(yaxis_title=key, bargap=0.25, showlegend=True)
    show_chart(figure, "evaluate_groups", height=300)
    rows = {
        f"{group.capitalize()} {name}": {
            plain(system.name): f"{scores[name]:.1f}" if scores else "–"
            for system in systems
            for scores in [system.figures.groups.get(group)]
        }
        for group in groups
        for name in (key, "microF1")
    }
    st.table(rows, border="horizontal")
    sizes = "; ".join(
        f"{group}, {counted(int(scores['labels']), 'label')} in "
        f"{counted(int(scores['documents']), 'document')}"
        for group, scores in systems[0].figures.groups.items()
    )
    st.caption(f"Each group's labels are ranked among themselves: {sizes}.")


def _bars(system: System, keys: Sequence[str]) -> go.Bar:
    scores = [system.figures.scores[key] for key in keys]
    bars = go.Bar(
        name=hover(system.name),
        x=keys,
        y=scores,
        marker_color=system.colour,
        hovertemplate="%{y:.1f}",
    )
    if all(key in system.figures.intervals for key in keys):
        ranges = [system.figures.intervals[key] for key in keys]
        bars.error_y = {
            "array": [high - score for score, (_, high) in zip(scores, ranges, strict=True)],
            "arrayminus": [score - low for score, (low, _) in zip(scores, ranges, strict=True)],
            "color": ink(),
            "thickness": 1.2,
        }
    return bars


def _cell(system: System, key: str, best: float) -> str:
    score = system.figures.scores[key]
    text = f"**{score:.1f}**" if score == best else f"{score:.1f}"
    if interval := system.figures.intervals.get(key):
        text += f"  \n:small[:gray[({interval[0]:.1f}–{interval[1]:.1f})]]"
    return text


def _verdict(project: Project, systems: Sequence[System], key: str) -> str:
    """Whether the leader is really ahead. Pairing the documents tells more than the ranges do."""
    if len(systems) < 2 or key not in systems[0].figures.intervals:
        return ""
    first, second, *_ = sorted(systems, key=lambda system: -system.figures.scores[key])
    if min(first.report.documents, second.report.documents) < FEWEST_TO_TELL:
        return "There are too few documents to tell which is best."
    gap = project.reports.difference(
        (second.report, second.strategy), (first.report, first.strategy)
    ).get(key)
    leader, runner_up = f"**{plain(first.name)}**", f"**{plain(second.name)}**"
    if gap is None or gap.low <= 0:
        return f"On {plain(key)}, {leader} and {runner_up} are too close to tell apart."
    return f"On {plain(key)}, {leader} leads {runner_up} by {gap.low:.1f} to {gap.high:.1f} points."
