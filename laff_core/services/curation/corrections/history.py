"""A project's History: its corrections and its events in one timeline."""

import heapq
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from laff_core.roles import allow
from laff_core.services.curation.corrections.service import Corrections
from laff_core.services.state.document import DocumentState, load_states
from laff_core.services.state.edition import current_edition
from laff_core.store import documents, events, log
from laff_core.store.events import Event
from laff_core.store.log_entries import REVERSALS, Correction
from laff_core.store.project_store import ProjectStore

__all__ = ["Event", "History", "Reversal", "Timeline"]

# A group may be a whole imported file, too many documents to compare.
_MOST_COMPARED = 50


@dataclass(frozen=True, slots=True)
class Timeline:
    """A page of changes, newest first, and the whole size of each group of corrections on it."""

    rows: list[Correction | Event]
    total: int
    group_sizes: Mapping[str, int]


class Reversal(NamedTuple):
    """What came of reverting or reinstating a group.

    The log is replayed in order, so later corrections can keep a document as it was.
    """

    corrections: int
    # The documents that are as they were, with how many later corrections stand on each.
    unchanged: Mapping[str, int]


class History:
    """Every change to a project, and the reverting of corrections."""

    def __init__(self, store: ProjectStore) -> None:
        self._store = store

    @allow("viewer")
    def timeline(
        self,
        document: str | None = None,
        user: str | None = None,
        kind: str | None = None,
        label: str | None = None,
        offset: int = 0,
        limit: int = 50,
    ) -> Timeline:
        """The changes that match, newest first.

        `kind` is a correction's action or an event's kind. `label` covers its merged ones.
        """
        project, start = self._store.id, max(offset, 0)
        end = start + max(limit, 0)
        with self._store.read() as db:
            labels = current_edition(self._store, db).with_merged(label) if label else []
            entries = log.newest_ids(
                db, project, self._store.user, document, user, kind, labels, end
            )
            others = events.newest_places(db, project, document, user, kind, labels, end)
            # An event comes after the correction that was the last one when it happened.
            merged = heapq.merge(((id, 0) for id in entries.rows), others.rows, reverse=True)
            places = list(merged)[start:end]
            corrections = log.by_id(db, [id for id, event in places if not event])
            happened = events.by_id(db, [event for _, event in places if event])
            groups = {entry.group for entry in corrections.values()}
            return Timeline(
                [happened[event] if event else corrections[id] for id, event in places],
                entries.total + others.total,
                {group: log.group_size(db, project, group) for group in groups},
            )

    @allow("viewer")
    def users(self) -> list[str]:
        """Everyone who has changed anything."""
        with self._store.read() as db:
            return sorted({*log.users(db, self._store.id), *events.users(db, self._store.id)})

    @allow("curator")
    def revert(self, group: str) -> Reversal:
        return self._reverse(Corrections(self._store).revert, group)

    @allow("curator")
    def reinstate(self, group: str) -> Reversal:
        return self._reverse(Corrections(self._store).reinstate, group)

    def _reverse(self, reverse: Callable[[str, str], list[Correction]], group: str) -> Reversal:
        store = self._store
        with store.read() as db:
            last = {entry.document: entry.id for entry in log.of_group(db, store.id, group)}
            compared = documents.require(db, store.id, list(last)[:_MOST_COMPARED])
            keys = {header.key: header.id for header in compared}
            states = load_states(db, keys, current_edition(store, db))
            before = {state.header.key: _visible(state) for state in states}
        stored = reverse(group, store.user)
        with store.read() as db:
            states = load_states(db, keys, current_edition(store, db))
            same = [x.header.key for x in states if _visible(x) == before[x.header.key]]
            logs = log.of_documents(db, same)
        unchanged = {
            keys[key]: sum(
                entry.id > last[keys[key]] and entry.action not in REVERSALS and not entry.undone
                for entry in logs[key]
            )
            for key in same
        }
        return Reversal(len(stored), unchanged)


def _visible(state: DocumentState) -> object:
    """What a person sees of a document's corrections."""
    example, confirmed = state.example, state.review == "confirmed"
    waiting = (state.undecided, len(state.unanchored), state.double_indexing)
    return list(example.spans), example.labels, example.corrections, confirmed, waiting
