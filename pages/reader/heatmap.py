"""The segments by labels heatmap of attention."""

import numpy as np
import plotly.graph_objects as go

from laff_app.pages.shared.charts import HEAT, show_chart
from laff_app.pages.shared.markup import hover
from laff_core.inference.results import Prediction

# The reader leaves this much room beneath it: --drawer in base.css.
HEIGHT = 290
ROW_HEIGHT = 16
# Past this many cells, gaps would hide them and their hover texts would be slow to send.
FEW_SEGMENTS = 200


def show_heatmap(prediction: Prediction, key: str) -> None:
    rows = len(prediction.labels) + len(prediction.missed)
    show_chart(heatmap(prediction), key, max(HEIGHT, ROW_HEIGHT * rows + 50))


def heatmap(prediction: Prediction) -> go.Figure:
    """A row for each label. Colours are relative to the row's strongest segment."""
    labels, segments = [*prediction.labels, *prediction.missed], prediction.segments
    shares = np.array(
        [[segment.attention.get(label.id, 0) for segment in segments] for label in labels],
        np.float32,
    ).reshape(len(labels), len(segments))
    few = len(segments) <= FEW_SEGMENTS
    quotes = [
        hover(getattr(prediction, segment.field)[segment.start : segment.end], 200, 60)
        for segment in segments
        if few
    ]
    cells = go.Heatmap(
        z=shares / shares.max(axis=1, keepdims=True, initial=1e-9),
        # Rows go by number, because two labels may share a name.
        x0=1,
        y0=0,
        zmin=0,
        zmax=1,
        customdata=shares,
        text=[quotes] * len(labels) if few else None,
        hovertemplate="<b>Segment %{x} · %{customdata:.0%} of this label's attention</b>"
        + ("<br>%{text}" if few else "")
        + "<extra></extra>",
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
