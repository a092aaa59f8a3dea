"""A month's report as a web page with no script and no other file."""

from datetime import date

from laff_core.services.exports.templates import template
from laff_core.services.phrases import duration
from laff_core.services.team.activity import month_name
from laff_core.services.team.month_report import MonthReport


def render_month(report: MonthReport, project: str) -> str:
    return template("month_report.html").render(
        report=report,
        project=project,
        month_name=month_name,
        duration=duration,
        today=date.today().isoformat(),
    )
