"""The daily job: new documents are shared out, and finished one at a time."""

from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import datetime

from laff_core.curation.documents import DocumentFilter, Documents
from laff_core.curation.log_writer import LogWriter
from laff_core.curation.models import Models
from laff_core.curation.predictions import Predictions
from laff_core.curation.verdicts import rules_out
from laff_core.errors import InputError
from laff_core.store import documents
from laff_core.store.log_entries import Correction, Edit
from laff_core.store.project_store import ProjectStore


class Inbox:
    """`Documents.find` lists it. A running worker stores suggestions for it unasked."""

    def __init__(self, store: ProjectStore) -> None:
        self._store = store

    def assign(self, ids: Iterable[str], assignee: str | None) -> None:
        name = (assignee or "").strip() or None
        with self._store.write() as db:
            headers = documents.require(db, self._store.id, ids)
            documents.change(db, {header.key: {"assignee": name} for header in headers})
            self._store.touch(db)

    def share(self, assignees: Sequence[str], ids: Iterable[str] | None = None) -> dict[str, int]:
        """Deal out these documents, or all unassigned ones, so that workloads end up even.

        Gives how many each person got.
        """
        names = list(dict.fromkeys(name.strip() for name in assignees if name.strip()))
        if not names:
            raise InputError("Name at least one person to share the documents among.")
        with self._store.write() as db:
            if ids is None:
                waiting = documents.headers(db, self._store.id, ["inbox"])
                headers = [x for x in waiting if not x.assignee and not x.trashed_at]
            else:
                headers = documents.require(db, self._store.id, ids)
            documents.change(db, {header.key: {"assignee": None} for header in headers})
            loads = Counter(documents.workloads(db, self._store.id))
            dealt = {}
            for header in headers:
                name = dealt[header.key] = min(names, key=loads.__getitem__)
                loads[name] += 1
            documents.change(db, {key: {"assignee": name} for key, name in dealt.items()})
            self._store.touch(db)
        given = Counter(dealt.values())
        return {name: given[name] for name in names}

    def assignees(self) -> dict[str, int]:
        """How many open documents each person has."""
        with self._store.read() as db:
            return documents.workloads(db, self._store.id)

    def accept_selected(
        self,
        id: str,
        user: str = "",
        key: str | None = None,
        selected: Iterable[str] | None = None,
        model: int | None = None,
    ) -> list[Correction]:
        """Confirm the selected suggestions, plus what was accepted and less what was rejected.

        `selected` is what the screen showed. Without it, the model is asked.
        """
        if selected is None:
            model = Models(self._store).get(model).number
            example = Documents(self._store).get(id).example
            [found] = Predictions(self._store).examples([example], model, segments=False)
            selected = [label.id for label in found.labels if label.selected]
        with self._store.write() as db:
            writer = LogWriter(self._store, db, user, model)
            state = writer.state(id)
            welcome = [x for x in selected if not rules_out(state.example.labels, x)]
            writer.write(Edit("confirm", id, labels=[*state.label_ids, *welcome], key=key))
            return writer.finish()

    def confirmed_count(self, since: datetime | None = None) -> int:
        confirmed = DocumentFilter(review="confirmed", confirmed_since=since)
        return Documents(self._store).count(confirmed)
