"""The segments by labels heatmap of attention."""

from collections.abc import Mapping
from math import ceil
from typing import NamedTuple

import numpy as np
import plotly.graph_objects as go

from laff_app.pages.shared.charts import HEAT, show_chart
from laff_app.pages.shared.markup import hover
from laff_core import Prediction

# The reader leaves this much room beneath it: --drawer in base.css.
HEIGHT = 290
ROW_HEIGHT = 16
# Cells any narrower would vanish, so a long document's segments share them.
MOST_COLUMNS = 160


class HeatmapSubject(NamedTuple):
    """A prediction, and each label's mark and name as the reader's list has them, by id."""

    prediction: Prediction
    titles: Mapping[str, str]


def show_heatmap(subject: HeatmapSubject, key: str) -> None:
    rows = len(subject.prediction.labels) + len(subject.prediction.missed)
    show_chart(heatmap(*subject), key, max(HEIGHT, ROW_HEIGHT * rows + 50))


def heatmap(prediction: Prediction, titles: Mapping[str, str]) -> go.Figure:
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
    names = [hover(titles[label.id], 38) for label in labels]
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
