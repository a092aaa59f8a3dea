"""The map as a Plotly figure."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import plotly.graph_objects as go
from numpy.typing import NDArray
from scipy.cluster.vq import kmeans2

from laff_app.pages.shared.charts import ACCENT, COLOURS, MUTED, WARNING
from laff_app.pages.shared.markup import hover
from laff_core.frontend import Map, Point

COLOURINGS = ("Label", "NOISE", "Error")
_PALETTE = [colour for colour in COLOURS if colour != MUTED]
_NAMED_LABELS = 40
_LONGEST_NAME = 28
# The room that a written name takes, as shares of the map: across for each letter, and upwards.
_LETTER_WIDTH, _LINE_HEIGHT = 0.008, 0.05
_OUTCOMES = {
    "unknown": ("Nothing assigned yet", COLOURS[2]),
    "agree": ("Predicted as assigned", MUTED),
    "extra": ("Predicted, not assigned", WARNING),
    "missed": ("Assigned, not predicted", COLOURS[3]),
}


@dataclass(frozen=True)
class Layer:
    """The segments of one trace, as rows of the map's. Grey layers are drawn faintly."""

    name: str
    colour: str
    rows: NDArray[np.intp]
    in_legend: bool = True


def layers(
    drawn: Map, visible: NDArray[np.bool_], colouring: str, ids: set[str], name: str
) -> list[Layer]:
    """The layers, back to front. Any `ids` are those of one label, called `name`, to show."""
    colours = _label_colours(drawn)
    ranks = {id: rank for rank, id in enumerate(drawn.labels)}

    def look(point: Point) -> tuple[str, str]:
        if colouring == "NOISE":
            return ("Predicted NOISE", MUTED) if point.noise else ("Supports a label", ACCENT)
        if colouring == "Error":
            return _OUTCOMES[point.outcome]
        if ids:
            return name, WARNING
        # Its rarest label says the most about it.
        rarest = max((ranks[id] for id in point.labels if id in ranks), default=None)
        if rarest is None:
            return "" if point.labels else "NOISE", MUTED
        return "", colours[rarest]

    groups: dict[tuple[str, str], list[int]] = {}
    for row in np.flatnonzero(visible).tolist():
        point = drawn.segments[row]
        other = bool(ids) and ids.isdisjoint(point.labels)
        groups.setdefault(("Other segments", MUTED) if other else look(point), []).append(row)
    order = sorted(groups, key=lambda key: (key[1] != MUTED, -len(groups[key])))
    return [
        Layer(title, colour, np.array(groups[title, colour]), bool(title))
        for title, colour in order
    ]


def draw(
    drawn: Map,
    shown: list[Layer],
    name: Callable[[str], str | None],
    chosen: str | None,
    plain: bool,
) -> go.Figure:
    """One trace for each layer, then one for the labels. `name` gives None for a label to hide."""
    figure, texts = go.Figure(), _hover_texts(drawn)
    size = 4 if len(drawn.segments) > 8000 else 5 if len(drawn.segments) > 1500 else 7
    for layer in shown:
        faint = layer.colour == MUTED
        figure.add_scattergl(
            name=f"{hover(layer.name, 40)} ({len(layer.rows):,})",
            x=drawn.segment_places[layer.rows, 0],
            y=drawn.segment_places[layer.rows, 1],
            text=texts[layer.rows],
            mode="markers",
            marker={
                "color": layer.colour,
                "size": size + 3 * (bool(chosen) and not faint),
                "opacity": 0.25 if faint else 0.75,
            },
            showlegend=layer.in_legend,
            hovertemplate="%{text}<extra></extra>",
        )
    names = [name(id) for id in drawn.labels]
    places = np.where(
        np.array([[bool(x)] for x in names]).reshape(-1, 1), drawn.label_places, np.nan
    )
    colours = MUTED if plain else _label_colours(drawn)
    figure.add_scattergl(
        name="Labels",
        x=places[:, 0],
        y=places[:, 1],
        text=[hover(text or "", 80) for text in names],
        mode="markers",
        marker={"symbol": "diamond-open", "size": size + 2, "color": colours, "line_width": 1.2},
        hovertemplate="<b>%{text}</b><extra></extra>",
    )
    first = [drawn.labels.index(chosen)] if chosen in drawn.labels else []
    notes = [
        {"x": places[row, 0], "y": places[row, 1], "text": hover(names[row] or "", _LONGEST_NAME)}
        | {"showarrow": False, "yshift": 12, "font": {"size": 12, "color": "#ffffff"}}
        | {"bgcolor": "rgba(28, 38, 41, 0.72)", "borderpad": 2}
        for row in _spread(drawn, [*first, *(row for row, x in enumerate(names) if x)], names)
    ]
    figure.update_layout(
        annotations=notes,
        # Streamlit reports no clicks while the lasso is on, so the toolbar turns it on.
        dragmode="pan",
        modebar_remove=["zoom", "autoScale"],
        xaxis_visible=False,
        yaxis_visible=False,
        showlegend=True,
        legend={"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom", "itemsizing": "constant"},
    )
    return figure


def _spread(drawn: Map, rows: list[int], names: list[str | None]) -> list[int]:
    """The first labels whose names can be written without covering each other."""
    width, height = np.ptp(drawn.segment_places, axis=0)
    letters = np.array([min(len(name or ""), _LONGEST_NAME) + 3 for name in names])
    kept: list[int] = []
    for row in rows[: 10 * _NAMED_LABELS]:
        across, up = abs(drawn.label_places[kept] - drawn.label_places[row]).T
        beside = across > width * _LETTER_WIDTH * (letters[kept] + letters[row]) / 2
        if len(kept) < _NAMED_LABELS and (beside | (up > height * _LINE_HEIGHT)).all():
            kept.append(row)
    return kept


@lru_cache(maxsize=2)
def _label_colours(drawn: Map) -> list[str]:
    """Each label's colour. Neighbours share one, so a point of another colour is out of place."""
    places = drawn.label_places
    if len(places) <= len(_PALETTE):
        return _PALETTE[: len(places)]
    regions = kmeans2(places, len(_PALETTE), minit="++", seed=0)[1]
    return [_PALETTE[region] for region in regions]


@lru_cache(maxsize=2)
def _hover_texts(drawn: Map) -> NDArray[np.object_]:
    return np.array([hover(point.excerpt, width=60) for point in drawn.segments], object)
