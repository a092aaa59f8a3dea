"""The month's report: what people did, what went out without them, and how far they agree."""

from dataclasses import dataclass

from laff_core.errors import InputError
from laff_core.roles import allow
from laff_core.services.phrases import counted, duration, promise
from laff_core.services.release import audit
from laff_core.services.state.edition import current_edition
from laff_core.services.team.activity import Activity, Figures, month_of
from laff_core.services.team.agreement import Agreement, AgreementFigures
from laff_core.store import releases
from laff_core.store.project_store import ProjectStore
from laff_core.store.releases import StoredRelease

TREND_MONTHS = 12
# A median of fewer documents says too little to be set beside another.
FEWEST_TO_COMPARE = 5
_OUTCOMES = {
    "holds": "That is in line with the promise.",
    "unclear": "That is under the promise, but by no more than chance.",
    "short": "That falls short of the promise.",
}


@dataclass(frozen=True, slots=True)
class MonthReport:
    """One month's figures. `findings` and `warnings` are plain sentences about them."""

    month: str
    total: Figures
    # Empty while figures by person are off.
    people: list[Figures]
    # Everyone's figures in the months that lead up to this one, and in this one.
    trend: list[Figures]
    # Less those that were drawn for an audit, which people index, or taken back since.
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
        released, audits, warnings = self._releases(month)
        agreement = _agreement(Agreement(self._store).figures(month))
        findings = [*_time_saved(trend[-1]), *audits, *agreement]
        return MonthReport(month, trend[-1], people, trend, released, findings, warnings)

    def _releases(self, month: str) -> tuple[int, list[str], list[str]]:
        """How many documents of the month's releases stand, and the findings and warnings."""
        store = self._store
        with store.read() as db:
            every, edition = releases.by_number(db, store.id).values(), current_edition(store, db)
            made = [release for release in every if month_of(release.created_at) == month]
            kept = {x.number: len(releases.keys_in(db, store.id, x.number)) for x in made}
            unreviewed = releases.count_unaudited(db, store.id, list(kept))
            standing, audited = releases.standing(db, store.id), releases.audited(db, store.id)
        alike: dict[str, list[StoredRelease]] = {}
        for release in reversed(made):
            alike.setdefault(promise(release.precision, release.recall), []).append(release)
        findings = []
        for target, own in alike.items():
            numbers, total = {x.number for x in own}, sum(x.documents for x in own)
            back = total - sum(kept[number] for number in numbers)
            waiting = sum(standing[number].to_audit for number in numbers & standing.keys())
            rows = [x for x in audited if x.release in numbers]
            found = audit.measure(own[0], rows, edition, finished=not waiting)
            sentences = [
                f"{counted(total, 'document')} passed for release, with a promise of {target}.",
                back and f"Of those, {back:,} came back for review.",
                found.in_words() if found else "None is audited.",
                found and not waiting and _OUTCOMES[found.outcome],
                waiting and f"The audit still has {counted(waiting, 'document')} to do.",
            ]
            findings.append(" ".join(x for x in sentences if x))
        warnings = audit.warnings(made, audited, edition, audit.unfinished_audits(standing))
        return unreviewed, findings, warnings


def _time_saved(total: Figures) -> list[str]:
    aided, unaided = total.aided, total.unaided
    if not (aided and unaided) or min(aided.documents, unaided.documents) < FEWEST_TO_COMPARE:
        return []
    return [
        f"A document took a median of {duration(aided.median_seconds)} with suggestions "
        f"({aided.documents:,} timed), and {duration(unaided.median_seconds)} without them "
        f"({unaided.documents:,} timed, in audits or double indexing)."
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
