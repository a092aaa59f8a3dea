"""The inbox: new documents are shared out, and finished one at a time."""

from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import datetime

from laff_core.errors import InputError
from laff_core.roles import allow
from laff_core.services.documents import DocumentFilter, Documents
from laff_core.services.phrases import counted
from laff_core.services.writing.checks import check_key
from laff_core.store import document_streams, documents
from laff_core.store.pacing import in_steps
from laff_core.store.project_store import ProjectStore
from laff_core.store.workspace import Database


class Inbox:
    """The documents that wait for labels, and who is to do each.

    `Documents.find` lists it. A running worker stores suggestions for it unasked.
    """

    def __init__(self, store: ProjectStore) -> None:
        self._store = store

    @allow("curator")
    def assign(self, ids: Iterable[str], assignee: str | None) -> None:
        name = (assignee or "").strip() or None
        check_key("A document", "assignee", name or "")
        with self._store.read() as db:
            headers = documents.require(db, self._store.id, ids)
        self._hand_out((header.key, name) for header in headers)

    @allow("curator")
    def share(self, assignees: Sequence[str], ids: Iterable[str] | None = None) -> dict[str, int]:
        """Deal out these documents, or all unassigned ones, so that workloads end up even.

        Gives how many each person got.
        """
        names = list(dict.fromkeys(name.strip() for name in assignees if name.strip()))
        if not names:
            raise InputError("Name at least one person to share the documents among.")
        for name in names:
            check_key("A document", "assignee", name)
        with self._store.read() as db:
            loads = Counter(documents.workloads(db, self._store.id))
            if ids is None:
                waiting = document_streams.headers(db, self._store.id, ["inbox"])
                keys = [header.key for header in waiting if header.waiting and not header.assignee]
            else:
                headers = documents.require(db, self._store.id, ids)
                keys = [header.key for header in headers]
                open_ones = (x for x in headers if x.waiting)
                loads.subtract(header.assignee for header in open_ones if header.assignee)
        dealt = {}
        for key in keys:
            name = dealt[key] = min(names, key=loads.__getitem__)
            loads[name] += 1
        self._hand_out(dealt.items())
        given = Counter(dealt.values())
        return {name: given[name] for name in names}

    @allow("viewer")
    def assignees(self) -> dict[str, int]:
        """How many open documents each person has."""
        with self._store.read() as db:
            return documents.workloads(db, self._store.id)

    @allow("viewer")
    def confirmed_count(self, since: datetime | None = None) -> int:
        confirmed = DocumentFilter(review="confirmed", confirmed_since=since)
        return Documents(self._store).count(confirmed)

    def _hand_out(self, dealt: Iterable[tuple[int, str | None]]) -> None:
        def assign(db: Database, batch: list[tuple[int, str | None]]) -> None:
            names = dict(batch)
            moved = [x for x in documents.by_key(db, list(names)) if x.assignee != names[x.key]]
            if moved:
                documents.change(db, {x.key: {"assignee": names[x.key]} for x in moved})
                message = _describe(Counter(names[x.key] for x in moved))
                self._store.record_event(db, "assign", message, documents=[x.id for x in moved])
                self._store.touch(db)

        in_steps(self._store.write, dealt, assign)


def _describe(shares: Counter[str | None]) -> str:
    total = counted(shares.total(), "document")
    if len(shares) > 1:
        return f"Shared out {total}: {', '.join(f'{n:,} to {x}' for x, n in shares.items())}."
    [name] = shares
    return f"Assigned {total} to {name}." if name else f"Unassigned {total}."
