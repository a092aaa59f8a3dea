"""The month's report: what people did, what went out without them, and how far they agree."""

from dataclasses import dataclass

from laff_core.errors import InputError
from laff_core.roles import allow
from laff_core.services.phrases import counted
from laff_core.services.team.activity import Activity, Figures, month_of
from laff_core.services.team.agreement import Agreement, AgreementFigures
from laff_core.store import releases
from laff_core.store.project_store import ProjectStore

TREND_MONTHS = 12
# A median of fewer documents says too little to be set beside another.
FEWEST_TO_COMPARE = 5


@dataclass(frozen=True, slots=True)
class MonthReport:
    """One month's figures. `findings` and `warnings` are plain sentences about them."""

    month: str
    total: Figures
    # Empty while figures by person are off.
    people: list[Figures]
    # Everyone's figures in the months that lead up to this one, and in this one.
    trend: list[Figures]
    released: int
    findings: list[str]
    warnings: list[str]


class MonthReports:
    """The figures that a head of indexing reports. Months are written as "2025-03"."""

    def __init__(self, store: ProjectStore) -> None:
        self._store = store

    @allow("viewer")
    def months(self) -> list[str]:
        """Those in which a document was confirmed or released, oldest first."""
        with self._store.read() as db:
            made = releases.by_number(db, self._store.id).values()
        worked = {figures.month for figures in Activity(self._store).by_month()}
        return sorted(worked | {month_of(release.created_at) for release in made})

    @allow("viewer")
    def get(self, month: str | None = None) -> MonthReport:
        """The report of a month, by default the latest."""
        months, activity = self.months(), Activity(self._store)
        if not months:
            raise InputError("No document is confirmed or released yet, so there is no report.")
        month = month or months[-1]
        if month not in months:
            raise InputError(f"Nothing was done in {month!r}. Use: {', '.join(months)}.")
        worked = {figures.month: figures for figures in activity.by_month()}
        trend = [worked.get(x) or Figures(x) for x in months if x <= month][-TREND_MONTHS:]
        people = [figures for figures in activity.by_person() if figures.month == month]
        released, audit, warnings = self._releases(month)
        agreement = _agreement(Agreement(self._store).figures(month))
        findings = [*_time_saved(trend[-1]), *audit, *agreement]
        return MonthReport(month, trend[-1], people, trend, released, findings, warnings)

    def _releases(self, month: str) -> tuple[int, list[str], list[str]]:
        with self._store.read() as db:
            made = releases.by_number(db, self._store.id).values()
        return sum(x.documents for x in made if month_of(x.created_at) == month), [], []


def _time_saved(total: Figures) -> list[str]:
    aided, unaided = total.aided, total.unaided
    if not (aided and unaided) or min(aided.documents, unaided.documents) < FEWEST_TO_COMPARE:
        return []
    return [
        f"A document took a median of {aided.median_seconds:,.0f} seconds with suggestions "
        f"({aided.documents:,} timed), and {unaided.median_seconds:,.0f} without them "
        f"({unaided.documents:,} timed)."
    ]


def _agreement(figures: AgreementFigures | None) -> list[str]:
    if figures is None:
        return []
    people, model = figures.people, figures.model
    sentence = (
        f"On {counted(people.documents, 'document')} that two people indexed blind, they agreed "
        f"with each other on {people.shared:.0%} of labels"
    )
    if model:
        fewer = f" (of the {model.documents:,} that it had tagged)"
        sentence += f", and with the model on {model.shared:.0%}"
        sentence += fewer * (model.documents < people.documents)
    return [f"{sentence}."]
