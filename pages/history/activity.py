"""What was done in a month, by whom and how quickly, and what became of the suggestions."""

from collections.abc import Callable, Sequence

import plotly.graph_objects as go
import streamlit as st

from laff_app.pages.history.figures import label_counts, names_are_off, percent
from laff_app.pages.shared import session
from laff_app.pages.shared.charts import ACCENT, COLOURS, ink, show_chart
from laff_app.pages.shared.downloads import export_button, file_button, file_name
from laff_app.pages.shared.markup import hover, plain
from laff_app.pages.shared.notices import empty_state
from laff_app.pages.shared.tables import table
from laff_core import Project
from laff_core.frontend import Figures, MonthReport, counted, duration, month_name

_TIME = "From opening a document to confirming it. A pause counts for two minutes at most."
_UNCHANGED = "Of the documents that had suggestions, those confirmed just as they were ticked."


def show_activity(project: Project) -> None:
    months = project.month_reports.months()
    if not months:
        advice = "Once documents are confirmed or released, each month's figures are here."
        empty_state("No document is done yet", advice, "inbox")
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        month = st.selectbox(
            "Month",
            months[::-1],
            format_func=month_name,
            key=session.scoped("activity_month"),
            label_visibility="collapsed",
            width=200,
        )
        file_button(
            "Download the report",
            lambda: project.exports.month_report(month).encode(),
            file_name(f"{project.name}-{month}", "html"),
            key="month_report",
            type="primary",
            help="This month as one page, to send or to print",
        )
        for format in ("xlsx", "csv"):
            export_button(project, "activity", format, "activity", prefix="All months: ")
    report = project.month_reports.get(month)
    _headline(report)
    if len(report.trend) > 1:
        _plots(report.trend, [x for x in project.activity.by_person() if x.month <= month])
    _people(project, report)


def _headline(report: MonthReport) -> None:
    total = report.total
    tiles = [
        ("Confirmed by people", f"{total.documents:,}", None),
        ("Released without review", f"{report.released:,}", None),
        ("Median time", _median(total), _TIME),
        ("Accepted unchanged", percent(total.unchanged_share), _UNCHANGED),
    ]
    for column, (title, value, meaning) in zip(st.columns(len(tiles)), tiles, strict=True):
        column.metric(title, value, help=meaning, border=True)
    if report.findings:
        st.markdown("\n".join(f"- {plain(sentence)}" for sentence in report.findings))
    for warning in report.warnings:
        st.warning(plain(warning), icon=":material/warning:")


def _plots(trend: Sequence[Figures], people: Sequence[Figures]) -> None:
    measures: dict[str, Callable[[Figures], float | None]] = {
        "Documents done": lambda x: x.documents,
        "Median seconds": lambda x: x.timing and round(x.timing.median_seconds, 1),
        "Accepted unchanged, %": lambda x: x.unchanged_share and round(100 * x.unchanged_share),
    }
    months = [x.month for x in trend]
    series: dict[str | None, list[Figures]] = {}
    for figures in (x for x in people if x.month in months):
        series.setdefault(figures.person, []).append(figures)
    title = st.segmented_control(
        "Plot",
        list(measures),
        default="Documents done",
        required=True,
        key=session.scoped("activity_measure"),
        label_visibility="collapsed",
    )
    measure, figure = measures[title], go.Figure()
    for place, (person, own) in enumerate(series.items() or [(None, list(trend))]):
        figure.add_bar(
            x=[month_name(x.month) for x in own],
            y=[measure(x) for x in own],
            name="Everyone" if person is None else hover(person or "Unnamed", 24),
            marker_color=COLOURS[place % len(COLOURS)] if series else ACCENT,
        )
    adds_up = title == "Documents done"
    if len(series) > 1 and not adds_up:
        figure.add_scatter(
            x=[month_name(x.month) for x in trend],
            y=[measure(x) for x in trend],
            name="Everyone",
            line_color=ink(),
        )
    order = {"categoryorder": "array", "categoryarray": list(map(month_name, months))}
    figure.update_layout(
        barmode="stack" if adds_up else "group",
        # With few months, each would be as wide as the page.
        xaxis={"type": "category", "range": [-0.5, max(len(months), 6) - 0.5], **order},
        yaxis={"title": title, "rangemode": "tozero"},
        legend={"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom", "traceorder": "normal"},
    )
    show_chart(figure, f"activity_{title}", height=260)


def _people(project: Project, report: MonthReport) -> None:
    people, chosen = {x.person or "": x for x in report.people}, report.total
    if people:
        table(
            ["Person", "Documents", "Median time", "Total time", "Accepted unchanged"],
            [_row(x) for x in report.people],
        )
        if sum(x.documents for x in report.people) > report.total.documents:
            st.caption("A document that two people worked on counts for each, and once in all.")
    elif not project.settings().figures_by_person:
        names_are_off()
    if len(people) > 1:
        name = st.selectbox(
            "Whose changes to the suggestions",
            list(people),
            index=None,
            format_func=lambda name: name or "Unnamed",
            placeholder="Everyone's",
            key=session.scoped(f"activity_person_{report.month}"),
            width=280,
        )
        chosen = chosen if name is None else people[name]
    rejected, added = st.columns(2, gap="medium")
    with rejected:
        label_counts("Suggested, and most often rejected", chosen.rejected)
    with added:
        label_counts("Not suggested, and most often added", chosen.added)


def _row(figures: Figures) -> list[str]:
    unchanged = f"{figures.unchanged:,} of {counted(figures.suggested, 'document')}"
    return [
        plain(figures.person or "Unnamed", 40),
        f"{figures.documents:,}",
        _median(figures),
        duration(figures.timing.total_seconds) if figures.timing else "–",
        f"{percent(figures.unchanged_share)} :gray[({unchanged})]" if figures.suggested else "–",
    ]


def _median(figures: Figures) -> str:
    return duration(figures.timing.median_seconds) if figures.timing else "–"
