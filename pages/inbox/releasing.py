"""Choosing a target, seeing how many documents would pass, and releasing them."""

from collections.abc import Sequence

import plotly.graph_objects as go
import streamlit as st

from laff_app.pages.inbox.listing import ticks
from laff_app.pages.shared import roles, session
from laff_app.pages.shared.charts import ACCENT, WARNING, show_chart
from laff_app.pages.shared.jobs import job_outcome, job_progress
from laff_app.pages.shared.markup import plain
from laff_app.pages.shared.notices import confirm_done, empty_state, shown_errors, warn
from laff_core import Project
from laff_core.frontend import ReleasePlan, audit_size, counted

_BAND = "rgba(20, 150, 139, 0.15)"


def show_release_form(project: Project, ticked: Sequence[str]) -> None:
    if project.models.active() is None:
        empty_state("There is no model yet", "Only a model's labels can be released.", "train")
        return
    if ticked:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(f"Only the **{counted(len(ticked), 'ticked document')}** count here.")
            st.button("Consider all", type="tertiary", on_click=ticks().clear)
    choices, chart = st.columns([2, 3], gap="large")
    with choices:
        precision, recall = _target(project)
    plan = project.releases.preview_if_tagged(precision, recall, ticked or None)
    if plan is None:
        with chart:
            _calibrate(project)
        return
    if plan.curve:
        with chart:
            _show_curve(plan, precision)
    with choices:
        answer, _, reasons = plan.summary.partition(". ")
        st.markdown(f"**{plain(answer.rstrip('.'))}.** {plain(reasons)}")
        for note in plan.notes:
            st.warning(plain(note), icon=":material/warning:")
        if plan.documents and _confirmed(len(plan.documents)):
            share = st.session_state[_audit_key(len(plan.documents))] / len(plan.documents)
            with shown_errors():
                done = project.releases.release(precision, recall, ticked or None, share)
                if done.number:
                    confirm_done(f"Released {counted(len(done.documents), 'document')}.")
                else:
                    warn(done.summary)
                ticks().clear()
                st.rerun()


def _calibrate(project: Project) -> None:
    """Have a job tag the held-back and waiting documents with the active model."""
    title, key = "Trying the model on held-back documents", session.scoped("calibration_job")
    job = project.jobs.get(st.session_state[key]) if key in st.session_state else None
    if job and job.state in ("failed", "cancelled"):
        job_outcome(job, title)
        st.button("Try again", on_click=st.session_state.pop, args=[key])
        return
    job = next(iter(project.jobs.unfinished("calibrate")), None) or project.jobs.submit("calibrate")
    st.session_state[key] = job.id
    job_progress(project, job, title)


def _target(project: Project) -> tuple[float, float | None]:
    """The sliders start at the last release's target."""
    last = next(((x.precision, x.recall or 0) for x in project.releases.all()), (0.9, 0.5))
    start = [min(round(100 * x), 99) for x in last]
    precision = st.slider(
        "Precision: of the released labels, how many must be right",
        50,
        99,
        max(start[0], 50),
        format="%d%%",
        key=session.scoped("release_precision"),
        persist_state="session",
    )
    recall = st.slider(
        "Recall: of the true labels, how many must be found",
        0,
        99,
        start[1],
        format="%d%%",
        help="At 0 there is no such demand, and a document may go out with a single label.",
        key=session.scoped("release_recall"),
        persist_state="session",
    )
    return precision / 100, recall / 100 or None


def _audit_key(passing: int) -> str:
    return session.scoped(f"release_audit_{passing}")


def _confirmed(passing: int) -> bool:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.number_input(
            "Of which to audit",
            0,
            passing,
            audit_size(passing, None),
            help="They are drawn at random, and a person indexes them without the suggestions.",
            key=_audit_key(passing),
            width=150,
        )
        label = f"Release {counted(passing, 'document')}"
        return st.button(label, type="primary", **roles.lock("admin"))


def _show_curve(plan: ReleasePlan, precision: float) -> None:
    asked, passing, _, most = map(list, zip(*plan.curve, strict=True))
    line = {"x": asked, "mode": "lines", "hovertemplate": "%{y:,}"}
    figure = go.Figure(
        [
            go.Scatter(y=passing, name="Would pass", line={"color": ACCENT, "width": 3}, **line),
            go.Scatter(
                y=most,
                name="Might pass, with more held-back documents",
                fill="tonexty",
                fillcolor=_BAND,
                line_width=0,
                **line,
            ),
        ]
    )
    figure.add_vline(precision, line={"color": WARNING, "width": 1.5})
    figure.update_layout(hovermode="x unified", legend_traceorder="normal")
    figure.update_layout(legend={"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom"})
    figure.update_xaxes(title="Precision", tickformat=".0%")
    figure.update_yaxes(title="Documents", range=[0, 1.03 * plan.candidates])
    show_chart(figure, "release_curve", 300)
