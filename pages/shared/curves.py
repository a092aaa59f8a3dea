"""A training job's learning curves."""

import plotly.graph_objects as go
import streamlit as st

from laff_app.pages.shared.charts import COLOURS, show_chart
from laff_app.pages.shared.markup import hover
from laff_core.frontend import Job

_X = "epoch"


def show_curves(job: Job) -> None:
    """One small chart for each curve, as their scales have nothing in common."""
    names = list(dict.fromkeys(name for point in job.curves for name in point if name != _X))
    if not names:
        return
    for number, (name, column) in enumerate(zip(names, st.columns(len(names)), strict=True)):
        points = [point for point in job.curves if name in point]
        figure = go.Figure(
            go.Scatter(
                x=[point.get(_X, step) for step, point in enumerate(points, 1)],
                y=[point[name] for point in points],
                mode="lines+markers",
                line_color=COLOURS[number % len(COLOURS)],
                hovertemplate="epoch %{x:.3~g}: %{y:.4~g}<extra></extra>",
            )
        )
        title = {"text": hover(name[0].upper() + name[1:]), "font_size": 14}
        figure.update_layout(title=title, xaxis_title="Epoch")
        if points[-1].get(_X, len(points)) <= 10:
            figure.update_xaxes(dtick=1)
        with column:
            show_chart(figure, f"curve_{job.id}_{name}", height=220)
