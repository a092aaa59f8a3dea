"""The inbox: new documents are shared out, and finished one at a time."""

import math
import random
from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import NamedTuple

from laff_core.errors import InputError
from laff_core.roles import allow
from laff_core.services.documents import DocumentFilter, Documents
from laff_core.services.phrases import counted
from laff_core.services.state.edition import current_edition
from laff_core.services.state.refresh import refresh
from laff_core.services.writing.checks import check_key
from laff_core.store import document_streams, documents
from laff_core.store.documents import Header
from laff_core.store.pacing import in_steps
from laff_core.store.project_store import ProjectStore
from laff_core.store.workspace import Database


class _Deal(NamedTuple):
    """A document's key, who is to get it, and who else is to index it blind."""

    key: int
    name: str | None
    second: str | None = None


class Inbox:
    """The documents that wait for labels, and who is to do each.

    `Documents.find` lists it. A running worker stores suggestions for it unasked.
    """

    def __init__(self, store: ProjectStore) -> None:
        self._store = store

    @allow("curator")
    def assign(
        self, ids: Iterable[str], assignee: str | None, instead_of: str | None = None
    ) -> None:
        """Give documents to a person, or to nobody. `instead_of` is as in `share`."""
        name = (assignee or "").strip() or None
        check_key("A document", "assignee", name or "")
        with self._store.read() as db:
            headers = documents.require(db, self._store.id, ids)
        self._hand_out((_Deal(header.key, name) for header in headers), instead_of)

    @allow("curator")
    def share(
        self,
        assignees: Sequence[str],
        ids: Iterable[str] | None = None,
        double: float = 0.0,
        instead_of: str | None = None,
    ) -> dict[str, int]:
        """Deal out these documents, or all unassigned ones, so that workloads end up even.

        The share `double` of them, drawn at random from those that have no labels or edits, goes
        to two people, blind. One that two people have already keeps one of them: whoever has
        finished it, or else is not `instead_of`. Gives how many each person got.
        """
        names = list(dict.fromkeys(name.strip() for name in assignees if name.strip()))
        if not names:
            raise InputError("Name at least one person to share the documents among.")
        for name in names:
            check_key("A document", "assignee", name)
        if not 0 <= double <= 1:
            raise InputError(f"The share to index twice is from 0 to 1, not {double!r}.")
        if double and len(names) < 2:
            raise InputError("Name at least two people to have documents indexed twice.")
        with self._store.read() as db:
            loads = Counter(documents.workloads(db, self._store.id))
            if ids is None:
                waiting = document_streams.headers(db, self._store.id, ["inbox"])
                headers = [header for header in waiting if header.waiting and not header.assignee]
            else:
                given = documents.require(db, self._store.id, ids)
                headers = [header for header in given if header.double_indexing != "differs"]
                held = (_holders(x, instead_of)[1] for x in headers if x.waiting)
                loads.subtract(filter(None, held))
        twice, dealt = _drawn_for_two(headers, double), []
        # How often two people have been paired, so that each is compared with all the others.
        paired = Counter[frozenset[str]]()
        for header in sorted(headers, key=lambda header: header.key not in twice):
            staying, _ = _holders(header, instead_of)
            free = [x for x in names if x != staying] or names
            name, second = min(free, key=loads.__getitem__), None
            if header.key in twice:
                others = {x: frozenset((name, x)) for x in names if x != name}
                second = min(others, key=lambda x: (paired[others[x]], loads[x]))
                paired[others[second]] += 1
            loads.update(filter(None, (name, second)))
            dealt.append(_Deal(header.key, name, second))
        self._hand_out(dealt, instead_of)
        got = Counter(name for deal in dealt for name in (deal.name, deal.second))
        return {name: got[name] for name in names}

    @allow("viewer")
    def assignees(self) -> dict[str, int]:
        """How many open documents each person has."""
        with self._store.read() as db:
            return documents.workloads(db, self._store.id)

    @allow("viewer")
    def confirmed_count(self, since: datetime | None = None) -> int:
        confirmed = DocumentFilter(review="confirmed", confirmed_since=since)
        return Documents(self._store).count(confirmed)

    def _hand_out(self, dealt: Iterable[_Deal], instead_of: str | None) -> None:
        store = self._store

        def assign(db: Database, batch: list[_Deal]) -> None:
            deals = {deal.key: deal for deal in batch}
            headers = documents.by_key(db, list(deals))
            new = {x.key: _assignees(x, deals[x.key], instead_of) for x in headers}
            moved = [x for x in headers if (x.assignee, x.second_assignee) != new[x.key]]
            if not moved:
                return
            columns = ("assignee", "second_assignee")
            documents.change(
                db, {x.key: dict(zip(columns, new[x.key], strict=True)) for x in moved}
            )
            double = [x.key for x in moved if x.second_assignee or new[x.key][1]]
            refresh(store, db, current_edition(store, db), double)
            message = _describe([deals[x.key] for x in moved])
            store.record_event(db, "assign", message, documents=[x.id for x in moved])

        current_edition(store)
        in_steps(store.write, dealt, assign)


def _is_untouched(header: Header) -> bool:
    """Whether two people could index it from the same blank start."""
    known = header.corrected or header.labels or header.imported_complete or header.machine_labels
    return header.waiting and not known and not header.second_assignee


def _drawn_for_two(headers: Sequence[Header], share: float) -> set[int]:
    """The keys of this share of the documents, rounded up, as far as enough are untouched."""
    wanted = math.ceil(round(share * len(headers), 6))
    untouched = [header.key for header in headers if _is_untouched(header)]
    if wanted and not untouched:
        raise InputError("Only documents with no labels and no edits can be indexed twice.")
    return set(random.sample(untouched, min(wanted, len(untouched))))


def _holders(header: Header, instead_of: str | None) -> tuple[str | None, str | None]:
    """Who keeps a document that is dealt out again, and who hands it on."""
    first, second = header.assignee, header.second_assignee
    if header.double_indexing != "waiting":
        return None, first
    if header.finished_by == second or (instead_of == first and header.finished_by != first):
        return second, first
    return first, second


def _assignees(
    header: Header, deal: _Deal, instead_of: str | None
) -> tuple[str | None, str | None]:
    """A document's assignee and second assignee after a deal."""
    if header.double_indexing is None:
        return deal.name, deal.second if _is_untouched(header) else None
    if header.double_indexing != "waiting":
        return header.assignee, header.second_assignee
    staying, leaving = _holders(header, instead_of)
    if deal.name == leaving:
        return header.assignee, header.second_assignee
    if deal.name is None and not (instead_of or header.finished_by):
        return None, None
    return staying, None if deal.name == staying else deal.name


def _describe(deals: Sequence[_Deal]) -> str:
    total, twice = counted(len(deals), "document"), sum(bool(deal.second) for deal in deals)
    shares = Counter([deal.name for deal in deals] + [x.second for x in deals if x.second])
    if len(shares) > 1:
        each = ", ".join(f"{count:,} to {name}" for name, count in shares.items())
        return f"Shared out {total}{f', {twice:,} of them to two people' * bool(twice)}: {each}."
    [name] = shares
    return f"Assigned {total} to {name}." if name else f"Unassigned {total}."
