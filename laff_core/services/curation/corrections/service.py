"""Making, undoing and listing corrections."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace

from laff_core.corpus.examples import Verdict
from laff_core.corpus.records import Span
from laff_core.errors import NotFoundError
from laff_core.roles import allow
from laff_core.services.curation.corrections.conflicts import Conflict, Notices, notices
from laff_core.services.state.document import replay
from laff_core.services.state.edition import current_edition
from laff_core.services.writing.bulk_change import DONE_AT_ONCE
from laff_core.services.writing.checks import checked_edit
from laff_core.services.writing.log_draft import drafting
from laff_core.services.writing.log_writer import LogWriter, new_key, writing
from laff_core.store import documents, log, models
from laff_core.store.log_entries import ACTIONS, Action, Correction, Edit
from laff_core.store.paging import Page
from laff_core.store.project_store import ProjectStore

__all__ = ["ACTIONS", "Conflict", "Correction", "Corrections", "Edit", "Notices"]

_OPPOSITES: dict[Action, Action] = {"undo": "redo", "redo": "undo"}


class Corrections:
    """A project's append-only log. Each method that writes gives the entries it stored."""

    def __init__(self, store: ProjectStore) -> None:
        self._store = store

    @allow("curator")
    def record(
        self,
        edits: Iterable[Edit] | Edit,
        user: str = "",
        model: int | None = None,
        together: bool = False,
    ) -> list[Correction]:
        """Store all of the edits or none. `model` is the one that was on screen.

        `together` makes them one group, which one undo takes back.
        """
        listed = [checked_edit(edit) for edit in ([edits] if isinstance(edits, Edit) else edits)]
        group = new_key() if together else None

        def write(writer: LogWriter) -> None:
            for edit in listed:
                writer.write(replace(edit, group=edit.group or group) if group else edit)

        size = self._size_of_step(listed[0], user) if len(listed) == 1 else 0
        return self._write(write, user, model, size)

    @allow("curator")
    def notices(
        self, keys: Iterable[str], seen: Mapping[str, int] | None = None, origin: str = ""
    ) -> Notices:
        """What the person who made the entries with these keys should be told.

        `seen` has the id of the last entry that their screen showed of each document. Keys that
        start with `origin` came from that same screen.
        """
        return notices(self._store, keys, seen or {}, origin)

    def undo(self, user: str = "", document: str = "") -> list[Correction]:
        """Take back this user's last group of edits, on one document or on any."""
        return self.record([Edit("undo", document)], user)

    def redo(self, user: str = "", document: str = "") -> list[Correction]:
        return self.record([Edit("redo", document)], user)

    @allow("curator")
    def revert(self, group: str, user: str = "", key: str | None = None) -> list[Correction]:
        """Take back any group, however old and whoever made it, even a group of undos."""

        def write(writer: LogWriter) -> None:
            if key and writer.has(key):
                return
            entries, own = writer.group(group), key or new_key()
            writer.reverse(entries, "undo", own)
            for action, opposite in _OPPOSITES.items():
                targets = writer.targets(entry for entry in entries if entry.action == action)
                writer.reverse(targets, opposite, own)

        return self._write(write, user, None, self._size_of(group))

    @allow("curator")
    def reinstate(self, group: str, user: str = "", key: str | None = None) -> list[Correction]:
        """Bring back the edits of a group that was undone."""

        def write(writer: LogWriter) -> None:
            if key and writer.has(key):
                return
            entries, own = writer.group(group), key or new_key()
            if any(entry.undone for entry in entries):
                # Moving a correction to its new place also undid the old one.
                moved = writer.targets(entry for entry in entries if entry.action == "undo")
                writer.reverse(moved, "undo", own)
            writer.reverse(entries, "redo", own)

        return self._write(write, user, None, self._size_of(group))

    @allow("curator")
    def place(self, key: str, span: Span | None, user: str = "") -> list[Correction]:
        """Settle a correction that lost its text: move it to `span`, or with None drop it."""
        with writing(self._store, user) as (db, writer):
            entry = log.by_key(db, self._store.id, [key]).get(key)
            if entry is None:
                raise NotFoundError(f"There is no correction {key!r} in this project.")
            group = new_key()
            writer.reverse([entry], "undo", group)
            if span is not None and not entry.undone and entry.action != "split":
                writer.write(Edit(entry.action, entry.document, span, entry.labels, group=group))
            return writer.finish()

    @allow("viewer")
    def history(
        self,
        document: str | None = None,
        user: str | None = None,
        action: str | None = None,
        label: str | None = None,
        offset: int = 0,
        limit: int = 50,
    ) -> Page[Correction]:
        """Entries, newest first. `label` also finds those on labels that were merged into it."""
        with self._store.read() as db:
            ids = current_edition(self._store, db).with_merged(label) if label else []
            project, reader = self._store.id, self._store.user
            page = log.newest_ids(db, project, reader, document, user, action, ids, limit, offset)
            entries = log.by_id(db, page.rows)
        return Page([entries[id] for id in page.rows], page.total)

    @allow("viewer")
    def users(self) -> list[str]:
        with self._store.read() as db:
            return log.users(db, self._store.id)

    def last(self) -> int:
        """The id of the newest entry, or 0."""
        with self._store.read() as db:
            return log.last_id(db, self._store.id)

    @allow("viewer")
    def unlearned(self, model: int | None = None) -> int:
        """How many corrections a model, by default the active one, has yet to learn."""
        with self._store.read() as db:
            number = model or self._store.settings(db).active_model
            records = models.records(db, self._store.id, number) if number else []
            since = records[0]["last_correction"] if records else 0
            return log.count_since(db, self._store.id, since)

    @allow("viewer")
    def before_noise(self, document: str) -> dict[Span, Verdict]:
        """The verdicts that a document's segments would have without their latest NOISE marks."""
        with self._store.read() as db:
            stored = documents.get(db, self._store.id, document)
            entries = log.of_documents(db, [stored.header.key])[stored.header.key]
            edition = current_edition(self._store, db)
        user = self._store.user
        if stored.header.double_indexing == "waiting":
            entries = [entry for entry in entries if not entry.blind or entry.user == user]
        judged: set[Span] = set()
        for at, entry in reversed(list(enumerate(entries))):
            if entry.span is None or entry.undone or entry.action in ("undo", "redo"):
                continue
            is_noise = entry.action in ("noise", "confirm") and not entry.labels
            if not is_noise:
                judged.add(entry.span)
            elif entry.span not in judged:
                # A merge fixes the same boundaries, and says nothing of labels.
                entries[at] = replace(entry, action="merge")
        example = replay(stored, entries, edition, user).example
        return {example.spans[at]: verdict for at, verdict in example.corrections.items()}

    def _write(
        self, write: Callable[[LogWriter], None], user: str, model: int | None, size: int
    ) -> list[Correction]:
        """A group to undo may be a whole file of sentence labels, too many for one transaction."""
        if size <= DONE_AT_ONCE:
            with writing(self._store, user, model) as (_, writer):
                write(writer)
                return writer.finish()
        with drafting(self._store, user) as draft:
            write(draft)
        with self._store.read() as db:
            stored = log.by_key(db, self._store.id, (entry.key for entry in draft.finish()))
        return [stored.get(entry.key, entry) for entry in draft.finish()]

    def _size_of(self, group: str) -> int:
        with self._store.read() as db:
            if size := log.group_size(db, self._store.id, group):
                return size
        raise NotFoundError(f"There is no group of corrections {group!r} in this project.")

    def _size_of_step(self, edit: Edit, user: str) -> int:
        """How many entries an undo or a redo would act on."""
        if edit.action not in _OPPOSITES:
            return 0
        with self._store.read() as db:
            group = LogWriter(self._store, db, user, None).group_to_step(edit)
            return log.group_size(db, self._store.id, group) if group else 0
