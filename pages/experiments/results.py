"""One experiment's claims, charts and tables, and their downloads."""

from collections.abc import Sequence
from functools import partial

import plotly.graph_objects as go
import streamlit as st

from laff_app.pages.evaluate.systems import METRICS
from laff_app.pages.shared import roles, session
from laff_app.pages.shared.charts import COLOURS, MUTED, show_chart
from laff_app.pages.shared.downloads import file_button
from laff_app.pages.shared.markup import hover, plain
from laff_core import Project
from laff_core.frontend import (
    CORPORA,
    EXPERIMENT_FORMATS,
    FAMILIES,
    RANKS,
    Cell,
    Result,
    ResultRow,
    Table,
    experiment_tables,
)

_BADGES = {"holds": "green", "holds in part": "green", "mixed": "orange", "does not hold": "red"}


def show_results(project: Project, results: Sequence[Result]) -> None:
    """Show one of an experiment's results, which are for different setups, the latest first."""
    with st.container(horizontal=True, vertical_alignment="center"):
        st.subheader("Results", anchor=False)
        result = _choice(results)
        published = _published(result)
        _actions(project, result, published)
    st.caption(
        plain(
            f"{experiment_tables.conditions(result)} Started {session.local_time(result.started)}."
        )
    )
    if result.stale:
        st.warning(
            f"{experiment_tables.STALE} Run it again for today's figures.",
            icon=":material/history:",
        )
    if result.missing:
        st.caption(f"Not run yet: {plain(', '.join(result.missing))}.")
    if result.findings:
        _table(experiment_tables.findings_table(result))
        st.caption(experiment_tables.INTERVALS)
    family = st.segmented_control(
        "Metric",
        FAMILIES,
        default=result.experiment.claims[0].metrics[0].partition("@")[0],
        required=True,
        key=session.scoped(f"experiment_metric_{result.setup.experiment}"),
        help="\n\n".join(f"**{name}**: {METRICS[name]}" for name in FAMILIES),
    )
    chart, table = st.columns(2, gap="medium")
    with chart:
        show_chart(_figure(result.rows, published, family), "experiment_scores", height=380)
    with table:
        _table(experiment_tables.scores_table(family, [family], result.rows, published))
    _table(experiment_tables.training_table(result))


def _choice(results: Sequence[Result]) -> Result:
    if len(results) == 1:
        return results[0]
    named = {" ".join(x.setup.command()[3:]) or "All documents": x for x in results}
    # The latest is in the key, so that a new result comes up by itself.
    key = session.scoped(f"experiment_setup_{results[0].started}")
    name = st.selectbox("Setup", list(named), key=key, label_visibility="collapsed", width=320)
    return named[name]


def _published(result: Result) -> list[ResultRow]:
    if not result.published():
        return []
    corpus = st.segmented_control(
        "Published figures",
        list(CORPORA),
        format_func=lambda name: f"Thesis on {CORPORA[name]}",
        key=session.scoped("experiment_published"),
        label_visibility="collapsed",
    )
    return result.published([corpus] if corpus else [])


def _actions(project: Project, result: Result, published: Sequence[ResultRow]) -> None:
    with st.popover("Export", icon=":material/download:"):
        with st.container(horizontal=True):
            for suffix, (title, _) in EXPERIMENT_FORMATS.items():
                data = partial(project.experiments.export, result, published, suffix)
                name = f"{result.setup.experiment}.{suffix}"
                file_button(title, data, name, key=f"experiment_{suffix}", icon=False)
        st.caption("The command that gives these results:")
        st.code(experiment_tables.command(result), "sh", wrap_lines=True)
    running = (job.params["experiment"] for job in project.jobs.unfinished("experiment"))
    if st.button(
        "Remove", type="tertiary", **roles.lock("admin", result.setup.experiment in running)
    ):
        _confirm_removal(project, result)


@st.dialog("Remove these results?")
def _confirm_removal(project: Project, result: Result) -> None:
    st.markdown("Getting them back means training again. Runs that other results share are kept.")
    if st.button("Remove the results", type="primary"):
        project.experiments.remove(result.setup)
        st.rerun()


def _figure(rows: Sequence[ResultRow], published: Sequence[ResultRow], family: str) -> go.Figure:
    keys, figure = [f"{family}@{rank}" for rank in RANKS], go.Figure()
    published = [row for row in published if keys[0] in row.scores]
    for place, row in enumerate(rows):
        for drawn in (row, *(other for other in published if other.name == row.name)):
            figure.add_scatter(
                name=hover(row.name if drawn is row else f"{row.name} ({drawn.source})"),
                x=keys,
                y=[drawn.scores[key] for key in keys],
                mode="lines+markers" if drawn is row else "lines",
                line={
                    "color": COLOURS[place % len(COLOURS)],
                    "dash": None if drawn is row else "dot",
                },
                legendgroup=row.name,
                showlegend=drawn is row,
                hovertemplate="%{y:.2f}",
            )
    if published:
        line = {"color": MUTED, "dash": "dot"}
        figure.add_scatter(name=published[0].source, x=[None], y=[None], mode="lines", line=line)
    figure.update_layout(
        yaxis_title="Percent",
        showlegend=True,
        legend={"orientation": "h", "x": 0, "y": -0.1, "yanchor": "top", "tracegroupgap": 0},
        margin={"l": 8, "r": 8, "t": 8, "b": 8},
    )
    return figure


def _table(table: Table) -> None:
    def shown(column: str, cells: Sequence[Cell], cell: str) -> str:
        if column == "verdict":
            return f":{_BADGES.get(cell, 'gray')}-badge[{cell}]"
        return (
            f":gray[{plain(cell)}]"
            if cell and experiment_tables.is_published(cells)
            else plain(cell)
        )

    columns = {
        plain(name[0].upper() + name[1:]): [
            shown(name, row, experiment_tables.text(row[at])) for row in table.cells
        ]
        for at, name in enumerate(table.columns)
    }
    st.table(columns, border="horizontal", hide_index=True)
