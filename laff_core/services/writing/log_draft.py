"""Drafts: very many log entries, appended all or none, without holding up corrections."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from laff_core.errors import InputError
from laff_core.services.writing.bulk_change import bulk_change
from laff_core.services.writing.log_writer import LogWriter
from laff_core.store.bulk_changes import Task
from laff_core.store.log_entries import Correction
from laff_core.store.project_store import ProjectStore
from laff_core.store.workspace import Database


class LogDraft(LogWriter):
    """A log writer that checks edits, and only collects their entries."""

    def __init__(self, store: ProjectStore, db: Database, user: str) -> None:
        super().__init__(store, db, user, None)
        self._by_document: dict[str, list[Correction]] = defaultdict(list)

    def append(self, entry: Correction) -> None:
        super().append(entry)
        self._by_document[entry.document].append(entry)

    def finish(self) -> list[Correction]:
        return list(self._pending.values())

    def _entries(self, id: str) -> list[Correction]:
        return [*super()._entries(id), *self._by_document[id]]

    def _flush(self) -> None:
        """Write nothing, since its view is only for reading."""

    def _note_idle(self, key: str) -> None:
        raise InputError("That step has just been taken from somewhere else.")


@contextmanager
def drafting(
    store: ProjectStore,
    user: str,
    on_commit: Callable[[Database, list[Correction]], None] | None = None,
) -> Iterator[LogDraft]:
    """A draft whose entries are stored as one bulk change at the end of the block.

    `on_commit` is given the entries, in the transaction that commits them.
    """
    with bulk_change(store) as change:
        change.lock_project()
        with store.read() as db:
            draft = LogDraft(store, db, user)
            yield draft
        entries = draft.finish()
        change.stage(map(Task.appending, entries))
        with change.commit() as db:
            if on_commit:
                on_commit(db, entries)
