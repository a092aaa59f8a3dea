"""The rare-label dial's trade-off, and the project's defaults."""

from collections.abc import Sequence

import plotly.graph_objects as go
import streamlit as st

from laff_app.pages.evaluate.score_jobs import usual_strategy
from laff_app.pages.evaluate.systems import System
from laff_app.pages.shared import roles, session
from laff_app.pages.shared.charts import show_chart
from laff_app.pages.shared.markup import hover
from laff_app.pages.shared.notices import confirm_done
from laff_core import Project
from laff_core.frontend import DIAL, RANKS, Report


def show_dial(project: Project, systems: Sequence[System], report: Report, is_active: bool) -> None:
    """The dial's curves, and a form for the defaults that offers the strategies of `report`."""
    chart, form = st.columns([2.2, 1], gap="medium")
    with form, st.container(border=True):
        strategy, rare = _defaults(project, report, is_active)
    with chart:
        rank = st.segmented_control(
            "Rank",
            RANKS,
            default=1,
            required=True,
            format_func="Rank {}".format,
            key=session.scoped("evaluate_rank"),
            label_visibility="collapsed",
        )
        x, y = f"P@{rank}", f"PSP@{rank}"
        figure = go.Figure([_curve(system, x, y) for system in systems])
        chosen = _scores(report, strategy, rare)
        figure.add_scatter(
            x=[chosen[x]],
            y=[chosen[y]],
            name="your choice",
            mode="markers",
            marker={"symbol": "circle-open", "size": 18, "line_width": 2, "color": "#808b96"},
            hoverinfo="skip",
        )
        figure.update_layout(
            xaxis_title=f"{x}: right labels", yaxis_title=f"{y}: with credit for rare ones"
        )
        show_chart(figure, f"evaluate_dial_{rank}", height=360)


def _curve(system: System, x: str, y: str) -> go.Scatter:
    return go.Scatter(
        name=hover(system.name),
        x=[scores[x] for scores in system.figures.dial],
        y=[scores[y] for scores in system.figures.dial],
        customdata=DIAL,
        mode="lines+markers",
        line_color=system.colour,
        hovertemplate=f"dial %{{customdata}}<br>{x} %{{x:.1f}}<br>{y} %{{y:.1f}}",
    )


def _defaults(project: Project, report: Report, is_active: bool) -> tuple[str, float]:
    st.markdown("**The project's defaults**")
    stored = (usual_strategy(project, report), project.settings().rare)
    names = list(report.strategies)
    # The stored values are in the keys, so that the form follows a change made elsewhere.
    strategy = st.selectbox(
        "Strategy",
        names,
        names.index(stored[0]),
        key=session.scoped(f"default_strategy_{stored}_{names}"),
    )
    rare = st.slider(
        "Rare-label dial",
        0.0,
        1.0,
        float(stored[1]),
        0.1,
        format="%g",
        key=session.scoped(f"default_rare_{stored}"),
        help="Moves rare labels up the order. It changes no score, and needs no retraining.",
    )
    before, after = _scores(report, *stored), _scores(report, strategy, rare)
    for column, key in zip(st.columns(2), ("P@1", "PSP@5"), strict=True):
        change = round(after[key] - before[key], 1)
        column.metric(key, f"{after[key]:.1f}", f"{change:+.1f}" if change else None)

    st.caption(f"Model {report.model}, against the defaults as they are.")

    def save() -> None:
        project.configure(strategy=strategy, rare=round(rare, 6))
        confirm_done(f"Suggestions now use {strategy}, with the dial at {rare:g}.")

    unchanged = (strategy, rare) == stored
    st.button(
        "Use these",
        type="primary",
        on_click=save,
        **roles.lock("admin", unchanged or not is_active),
    )
    if not is_active:
        st.caption("Defaults are chosen on the active model, which is not among these.")
    return strategy, rare


def _scores(report: Report, strategy: str, rare: float) -> dict[str, float]:
    """The scores at the project's own dial, which may lie between steps, or else at a step."""
    figures = report.strategies[strategy]
    return figures.scores if rare == report.rare else figures.dial[round(rare * (len(DIAL) - 1))]
