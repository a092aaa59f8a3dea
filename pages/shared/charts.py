"""One look for every Plotly chart, in both themes."""

import tomllib
from typing import Any

# Plotly uses pandas if it finds it among the loaded modules, even while another thread is only
# half way through loading it. Importing it here waits for that thread.
import pandas  # noqa: F401
import plotly.graph_objects as go
import streamlit as st

from laff_app.pages.shared.assets import asset_path

COLOURS: list[str] = tomllib.loads(asset_path("theme.toml").read_text(encoding="utf-8"))["theme"][
    "chartCategoricalColors"
]
ACCENT, WARNING, MUTED = COLOURS[0], COLOURS[1], COLOURS[-1]
# Transparent at zero, so that it suits either background.
HEAT = [[0.0, "rgba(20, 150, 139, 0.04)"], [1.0, "rgba(20, 150, 139, 1)"]]


def ink() -> str:
    """A colour for lines that cross both the background and the bars, in the present theme."""
    return "#e4eaeb" if st.context.theme.type == "dark" else "#56656a"


def show_chart(
    figure: go.Figure, key: str, height: int = 320, tools: bool = False, **options: Any
) -> Any:
    """Draw `figure`. `tools` shows the zoom and lasso bar; `options` go to `st.plotly_chart`."""
    has_legend = len(figure.data) > 1 and figure.layout.showlegend is not False
    top = 36 if figure.layout.title.text or has_legend or tools else 8
    defaults = {
        "margin": {"l": 8, "r": 8, "t": top, "b": 8},
        "legend": {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom"},
        "hoverlabel": {"align": "left", "namelength": -1},
    }
    for name, value in defaults.items():
        if not figure.layout[name].to_plotly_json():
            figure.layout[name] = value
    # A redraw keeps the user's zoom.
    figure.update_layout(height=height, uirevision=key)
    config = {"displaylogo": False, "displayModeBar": tools, "scrollZoom": tools}
    return st.plotly_chart(figure, key=key, height=height, config=config, **options)
