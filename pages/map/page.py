"""See labels and segments in one space, open one, or send a region to Review."""

from collections import Counter
from typing import Any

import streamlit as st

from laff_app.pages.map.figure import COLOURINGS, Layer, draw, layers
from laff_app.pages.shared import links, session
from laff_app.pages.shared.charts import show_chart
from laff_app.pages.shared.jobs import job_outcome, job_progress
from laff_app.pages.shared.label_filter import label_filter
from laff_app.pages.shared.markup import plain
from laff_app.pages.shared.notices import empty_state
from laff_core import Project
from laff_core.frontend import MOST_SEGMENTS, Map, Point, counted

_PREVIEWED = 5


def render(project: Project) -> None:
    st.title("Map", anchor=False)
    active = project.models.active()
    if active is None:
        advice = "The map shows how a model sees your sentences and labels. Train one first."
        empty_state("No model yet", advice, "train")
        return
    job = next(iter(project.jobs.recent("map", limit=1)), None)
    busy = bool(job and not job.finished)
    with st.container():
        if job:
            job_progress(project, job, "Drawing the map") if busy else job_outcome(job, "The map")
    drawn = project.maps.get()
    if drawn is not None:
        _show_map(project, drawn, active.number, busy)
    elif not busy:
        advice = (
            f"It places up to {MOST_SEGMENTS:,} segments and their labels so that similar ones lie "
            "together. Drawing takes a minute or two, and goes on if you leave this page."
        )
        empty_state("No map yet", advice)
        with st.container(horizontal_alignment="center"):
            st.button("Draw the map", type="primary", on_click=_draw, args=[project])


def _draw(project: Project) -> None:
    project.jobs.submit("map")


def _show_map(project: Project, drawn: Map, active: int, busy: bool) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        colouring = st.segmented_control(
            "Colour by",
            COLOURINGS,
            default=COLOURINGS[0],
            required=True,
            key=session.scoped("map_colouring"),
            label_visibility="collapsed",
        )
        chosen = label_filter(project)
        st.caption("Click a point to open it. Use the toolbar's lasso to review a region.")
        current = drawn.model == active
        st.button(
            "Draw again" if current else f"Draw with model {active}",
            type="tertiary" if current else "primary",
            icon=":material/refresh:",
            disabled=busy,
            on_click=_draw,
            args=[project],
        )
    # Above the chart, so that it is in view as soon as the lasso closes.
    actions = st.container(height=44, border=False, horizontal=True, vertical_alignment="center")

    live, aliases = project.vocabulary.by_id(), project.vocabulary.aliases()
    ids = {chosen, *(id for id, to in aliases.items() if to == chosen)} if chosen else set()
    name = project.vocabulary.name(chosen) if chosen else ""
    shown = layers(drawn, project.maps.visible(drawn), colouring, ids, name)
    figure = draw(
        drawn,
        shown,
        lambda id: live[id].name if id in live else None,
        chosen,
        plain=bool(chosen) or colouring != "Label",
    )
    event = show_chart(figure, "map", height=600, tools=True, on_select="rerun")
    picked = _picked(drawn, shown, event.selection)
    with actions:
        if picked:
            _offer_review(project, picked)
        else:
            count = counted(sum(len(layer.rows) for layer in shown), "segment")
            st.caption(
                f"{count} and {counted(len(drawn.labels), 'label')}, by model {drawn.model}."
                + " Fewer/more has moved since." * (drawn.more != project.settings().more)
            )
    for point in picked[:_PREVIEWED]:
        links.document_link(point.document, plain(point.excerpt), point.position + 1)


def _picked(drawn: Map, shown: list[Layer], selection: Any) -> list[Point]:
    """The segments inside a lasso or box. A click on one point opens it instead."""
    places = [(point["curve_number"], point["point_index"]) for point in selection["points"]]
    points = [
        drawn.segments[shown[trace].rows[index]]
        for trace, index in places
        if trace < len(shown) and index < len(shown[trace].rows)
    ]
    if len(places) == 1 and not (selection["lasso"] or selection["box"]):
        if points:
            links.open_document(points[0].document, points[0].position + 1)
        links.open_page("labels", label=drawn.labels[places[0][1]])
    return points


def _offer_review(project: Project, picked: list[Point]) -> None:
    if st.button(f"Review {counted(len(picked), 'segment')}", type="primary"):
        places = [(point.document, point.span) for point in picked]
        links.open_page("review", region=project.review.save_region(places))
    common = Counter(label for point in picked for label in point.labels).most_common(4)
    names = (f"{plain(project.vocabulary.name(id), 30)} ({count:,})" for id, count in common)
    st.caption("Mostly " + ", ".join(names) if common else "None of them has a label.")
