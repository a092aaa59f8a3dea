"""What sentence corrections have taught: the scores now, the curve, and the labels that lag."""

import plotly.graph_objects as go
import streamlit as st

from laff_app.pages.shared import links
from laff_app.pages.shared.charts import COLOURS, show_chart
from laff_app.pages.shared.markup import plain
from laff_core import Project
from laff_core.frontend import LearningCurve, counted

_MEANINGS = {
    "f1": ("Sentence F1", "The balance of precision and recall."),
    "precision": (
        "Precision",
        "Of the labels that it selects for sentences, the share that is right.",
    ),
    "recall": ("Recall", "Of the labels that sentences have, the share that it selects."),
}


def show_progress(project: Project) -> None:
    with st.spinner("Scoring the corrections"):
        curve = project.progress.curve()
    if not curve.corrections:
        return
    st.subheader("What corrections have taught it", anchor=False)
    if not curve.points:
        st.markdown(
            f"It has {counted(curve.corrections, 'corrected sentence')}. To be measured, it needs "
            "more that are confirmed whole, in documents that it was not trained on."
        )
        links.page_link("review", "Confirm some in Review", ":material/arrow_forward:")
        return
    first, last = curve.points[0][1], curve.points[-1][1]
    with st.container(horizontal=True):
        for field, (name, meaning) in _MEANINGS.items():
            now, then = round(getattr(last, field)), round(getattr(first, field))
            st.metric(
                name,
                str(now) + (f" ± {last.margin:.0f}" if field == "f1" else ""),
                f"{now - then:+}",
                delta_description=f"was {then}",
                help=meaning,
                border=True,
                width="content",
            )
    scope = (
        f"Before and after {counted(curve.corrections, 'corrected sentence')}. Scored on "
        f"{counted(last.segments, 'confirmed sentence')}, each by a model that had not seen it."
    )
    if spot := curve.spot_checks:
        scope += (
            f" The {spot.segments:,} drawn at random count for more, and alone give F1 "
            f"{spot.f1:.0f} ± {spot.margin:.0f}."
        )
    st.caption(scope)
    chart, labels = st.columns([3, 2], gap="medium")
    with chart:
        _chart(curve)
    with labels:
        _needy(curve)


def _chart(curve: LearningCurve) -> None:
    figure = go.Figure()
    for colour, field in zip(COLOURS, ("precision", "recall"), strict=False):
        figure.add_scatter(
            x=[size for size, _ in curve.points],
            y=[getattr(scores, field) for _, scores in curve.points],
            name=_MEANINGS[field][0],
            mode="lines+markers",
            line={"color": colour, "dash": "dash" if field == "recall" else "solid"},
            hovertemplate="%{y:.0f} after %{x:,}",
        )
    figure.update_layout(xaxis_title="Corrected sentences", yaxis_range=[0, 102])
    show_chart(figure, "learning_curve", height=300)


def _needy(curve: LearningCurve) -> None:
    st.markdown("**Labels that need examples**")
    with st.container(gap="xsmall"):
        for label in curve.needy[:8]:
            detail = f"{label.missed} missed, {label.wrong} wrong"
            links.page_link("review", f"{plain(label.name, 32)} :gray[· {detail}]", label=label.id)
    if not curve.needy:
        st.caption("None so far.")
