"""The segments by labels heatmap of attention."""

from math import ceil

import numpy as np
import plotly.graph_objects as go

from laff_app.pages.shared.charts import HEAT, show_chart
from laff_app.pages.shared.markup import hover
from laff_core.engine.results import Prediction

# The reader leaves this much room beneath it: --drawer in base.css.
HEIGHT = 290
ROW_HEIGHT = 16
# Cells any narrower would vanish, so a long document's segments share them.
MOST_COLUMNS = 160


def show_heatmap(prediction: Prediction, key: str) -> None:
    rows = len(prediction.labels) + len(prediction.missed)
    show_chart(heatmap(prediction), key, max(HEIGHT, ROW_HEIGHT * rows + 50))


def heatmap(prediction: Prediction) -> go.Figure:
    """A row for each label. Colours are relative to the row's strongest segment."""
    labels, segments = [*prediction.labels, *prediction.missed], prediction.segments
    width = max(ceil(len(segments) / MOST_COLUMNS), 1)
    shares = np.zeros((len(labels), ceil(len(segments) / width)), np.float32)
    rows = {label.id: row for row, label in enumerate(labels)}
    for position, segment in enumerate(segments):
        for id in segment.attention.keys() & rows.keys():
            shares[rows[id], position // width] += segment.attention[id]
    captions = [_caption(prediction, first, width) for first in range(0, len(segments), width)]
    cells = go.Heatmap(
        z=shares / shares.max(axis=1, keepdims=True, initial=1e-9),
        x0=(width + 1) / 2,
        dx=width,
        # Rows go by number, because two labels may share a name.
        y0=0,
        zmin=0,
        zmax=1,
        customdata=shares,
        text=[captions] * len(labels),
        hovertemplate="<b>%{customdata:.0%} of its attention</b><br>%{text}<extra></extra>",
        colorscale=HEAT,
        showscale=False,
        xgap=2 if len(segments) <= 80 else 0,
        ygap=2,
    )
    marks = ["✓ " if label.selected else "" for label in prediction.labels]
    marks += ["! "] * len(prediction.missed)
    names = [mark + hover(label.name, 36) for mark, label in zip(marks, labels, strict=True)]
    plain_axis = {"showgrid": False, "zeroline": False, "ticks": ""}
    return go.Figure(
        cells,
        {
            "xaxis": {**plain_axis, "dtick": 1 if len(segments) <= 40 else None},
            "yaxis": {
                **plain_axis,
                "tickvals": list(range(len(labels))),
                "ticktext": names,
                "autorange": "reversed",
                "fixedrange": True,
            },
        },
    )


def _caption(prediction: Prediction, first: int, width: int) -> str:
    if width > 1:
        return f"Segments {first + 1} to {min(first + width, len(prediction.segments))}"
    segment = prediction.segments[first]
    quote = getattr(prediction, segment.field)[segment.start : segment.end]
    return hover(f"{first + 1}. {quote}", 160, 60)
