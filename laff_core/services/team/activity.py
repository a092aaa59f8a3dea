"""Activity: how many documents were done, how long they took, and what became of suggestions."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from statistics import median
from typing import NamedTuple

from laff_core.roles import allow
from laff_core.services.state.edition import Edition, current_edition
from laff_core.store import log
from laff_core.store.log_entries import Correction
from laff_core.store.project_store import ProjectStore

LISTED_LABELS = 10


class LabelCount(NamedTuple):
    """A label, and on how many documents something happened to it."""

    id: str
    name: str
    documents: int


class Timing(NamedTuple):
    """The active time that some documents took. Only those that were timed count."""

    documents: int
    median_seconds: float
    total_seconds: float


@dataclass(frozen=True, slots=True)
class Figures:
    """One month's work, by one person or, if `person` is None, by everyone."""

    month: str
    person: str | None = None
    documents: int = 0
    timing: Timing | None = None
    # Of the documents that came with no list: with the model's suggestions on screen, and without.
    aided: Timing | None = None
    unaided: Timing | None = None
    # How many were confirmed with suggestions on screen, and how many of them just as suggested.
    suggested: int = 0
    unchanged: int = 0
    rejected: Sequence[LabelCount] = ()
    added: Sequence[LabelCount] = ()

    @property
    def unchanged_share(self) -> float | None:
        return self.unchanged / self.suggested if self.suggested else None


class _Done(NamedTuple):
    """One person's work on one document."""

    month: str
    person: str
    document: str
    seconds: float | None
    # Whether they started from no list.
    afresh: bool
    # None if they saw no suggestions.
    suggested: frozenset[str] | None
    labels: frozenset[str]


class Activity:
    """Figures from the log's confirmations of whole documents.

    A document counts once for a person, in the month in which they first confirmed it.
    """

    def __init__(self, store: ProjectStore) -> None:
        self._store = store

    def by_month(self) -> list[Figures]:
        """Everyone's figures together, oldest month first."""
        return self._figures(by_person=False)

    @allow("viewer")
    def by_person(self) -> list[Figures]:
        """Each month's figures for each person. There are none while an admin has them off."""
        return self._figures(by_person=True) if self._store.settings().figures_by_person else []

    def _figures(self, by_person: bool) -> list[Figures]:
        store = self._store
        with store.read() as db:
            settings, edition = store.settings(db), current_edition(store, db)
            done = store.cached(
                "activity",
                (settings.revision, settings.vocabulary_revision),
                lambda: list(_work(log.confirmations(db, store.id), edition)),
            )
        groups = defaultdict(list)
        for one in done:
            groups[one.month, one.person if by_person else None].append(one)
        return [_summed(*key, groups[key], edition) for key in sorted(groups)]


def month_of(moment: datetime) -> str:
    """Such as "2025-03", by this machine's clock, so that everyone gets the same figures."""
    local = moment.astimezone()
    return f"{local.year:04}-{local.month:02}"


def month_name(month: str) -> str:
    """Such as "March 2025"."""
    return f"{datetime.strptime(month, '%Y-%m'):%B %Y}"


def most_common(counts: Counter[str], edition: Edition) -> list[LabelCount]:
    ranked = sorted(counts.items(), key=lambda item: (-item[1], edition.name(item[0])))
    return [LabelCount(id, edition.name(id), count) for id, count in ranked[:LISTED_LABELS]]


def _work(confirmations: Iterable[tuple[Correction, bool]], edition: Edition) -> Iterator[_Done]:
    attempts: defaultdict[tuple[str, str], list[tuple[Correction, bool]]] = defaultdict(list)
    for entry, afresh in confirmations:
        attempts[entry.document, entry.user].append((entry, afresh))
    for (document, person), pairs in attempts.items():
        standing = next((entry for entry, _ in pairs if not entry.undone), None)
        if standing is None:
            continue
        # A later month's second thoughts must not change a figure that has been reported.
        month = month_of(standing.created_at)
        entries = [entry for entry, _ in pairs if month_of(entry.created_at) <= month]
        first, afresh = pairs[0]
        last = [entry for entry in entries if not entry.undone][-1]
        # An attempt that was undone took its time too.
        times = [entry.seconds for entry in entries if entry.seconds is not None]
        shown = first.suggested if afresh and not first.blind else None
        yield _Done(
            month, person, document, sum(times) if times else None, afresh,
            None if shown is None else frozenset(edition.current(shown)),
            frozenset(edition.current(last.labels)),
        )  # fmt: skip


def _summed(month: str, person: str | None, done: Sequence[_Done], edition: Edition) -> Figures:
    compared = [(x.suggested, x.labels) for x in done if x.suggested is not None]
    return Figures(
        month,
        person,
        len({x.document for x in done}),
        _timing(done),
        _timing(x for x in done if x.suggested is not None),
        _timing(x for x in done if x.afresh and x.suggested is None),
        len(compared),
        sum(suggested == labels for suggested, labels in compared),
        most_common(Counter(id for shown, kept in compared for id in shown - kept), edition),
        most_common(Counter(id for shown, kept in compared for id in kept - shown), edition),
    )


def _timing(done: Iterable[_Done]) -> Timing | None:
    times = [x.seconds for x in done if x.seconds is not None]
    return Timing(len(times), median(times), sum(times)) if times else None
