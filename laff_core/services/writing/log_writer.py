"""The log's writer, which checks edits and appends them within one transaction."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from uuid import uuid4

from laff_core.corpus.records import Span
from laff_core.errors import InputError
from laff_core.services.state.document import DocumentState, replay
from laff_core.services.state.edition import current_edition
from laff_core.services.state.refresh import refresh
from laff_core.services.state.segment_layout import trim
from laff_core.services.writing.checks import check_key, checked_number
from laff_core.store import bulk_changes, documents, log, models, predictions
from laff_core.store.documents import StoredDocument
from laff_core.store.log_entries import ACTIONS, REVERSALS, Action, Correction, Edit
from laff_core.store.project_store import ProjectStore
from laff_core.store.tables import now
from laff_core.store.workspace import Database


def new_key() -> str:
    return uuid4().hex


class LogWriter:
    """A writer of one person's edits, with one model on screen. Call `finish` to end."""

    def __init__(self, store: ProjectStore, db: Database, user: str, model: int | None) -> None:
        check_key("A correction", "user", user)
        model = None if model is None else checked_number("A correction", "model", model)
        self._store, self._db, self._user, self._model = store, db, user, model
        self.edition = current_edition(store, db)
        self._documents: dict[str, StoredDocument] = {}
        self._pending: dict[str, Correction] = {}
        self._written: list[Correction] = []

    def document(self, id: str) -> StoredDocument:
        if id not in self._documents:
            self._documents[id] = documents.get(self._db, self._store.id, id)
        return self._documents[id]

    def state(self, id: str) -> DocumentState:
        """The document, with the edits written so far."""
        return replay(self.document(id), self._entries(id), self.edition, self._user)

    def has(self, key: str) -> bool:
        return key in self._pending or log.was_delivered(self._db, self._store.id, key)

    def was_undone(self, key: str) -> bool:
        found = log.by_key(self._db, self._store.id, [key]) if self.has(key) else {}
        return key in found and found[key].undone

    def group(self, group: str) -> list[Correction]:
        return log.of_group(self._db, self._store.id, group)

    def group_to_step(self, edit: Edit) -> str | None:
        """The group that an undo or a redo would act on."""
        document = self.document(edit.document).header.key if edit.document else None
        return log.group_to_step(self._db, self._store.id, edit.action, self._user, document)

    def targets(self, reversals: Iterable[Correction]) -> Iterable[Correction]:
        return log.by_key(self._db, self._store.id, [x.target or "" for x in reversals]).values()

    def write(self, edit: Edit) -> None:
        if edit.action not in ACTIONS:
            raise InputError(f"{edit.action!r} is not a correction. Use: {', '.join(ACTIONS)}.")
        if edit.key and self.has(edit.key):
            return
        if edit.action in REVERSALS:
            self._step(edit)
            return
        key = edit.key or new_key()
        span, quote = self._span(edit)
        at = edit.at if edit.action == "split" else None
        blind = self.document(edit.document).header.double_indexing == "waiting"
        finishes = span is None and edit.action in ("confirm", "noise")
        self.append(
            Correction(
                key, edit.group or key, edit.document, edit.action, span, quote,
                self._labels(edit, span), at, None, self._user, self._model, now(),
                self.edition.revision, blind=blind,
                suggested=self._suggested(edit, blind) if finishes else None,
                seconds=edit.seconds if finishes else None,
            )
        )  # fmt: skip

    def append(self, entry: Correction) -> None:
        """Add an entry as it is."""
        self.document(entry.document)
        self._pending[entry.key] = entry

    def reverse(self, targets: Iterable[Correction], action: Action, group: str) -> None:
        """Undo or redo those of these edits that are not so already.

        The first new entry has `group` as its key, which is how a repeated delivery is known.
        """
        for target in targets:
            if target.action not in REVERSALS and target.undone == (action == "redo"):
                key = new_key() if group in self._pending else group
                entry = replace(target, key=key, group=group, action=action, target=target.key)
                entry = replace(entry, suggested=None, seconds=None)
                self.append(
                    replace(
                        entry, user=self._user, model=self._model, created_at=now(), undone=False
                    )
                )

    def finish(self) -> list[Correction]:
        """The entries that were stored."""
        self._flush()
        if ids := dict.fromkeys(entry.document for entry in self._written):
            headers = [self._documents[id].header for id in ids]
            documents.change(
                self._db, {x.key: {"corrected": True} for x in headers if not x.corrected}
            )
            refresh(self._store, self._db, self.edition, [header.key for header in headers])
        return self._written

    def _entries(self, id: str) -> list[Correction]:
        self._flush()
        key = self.document(id).header.key
        return log.of_documents(self._db, [key])[key]

    def _flush(self) -> None:
        keys = {id: document.header.key for id, document in self._documents.items()}
        self._written += log.append(self._db, self._store.id, list(self._pending.values()), keys)
        self._pending.clear()

    def _step(self, edit: Edit) -> None:
        """Move one group back or forward through this user's edits."""
        self._flush()
        if (group := self.group_to_step(edit)) is not None:
            self.reverse(self.group(group), edit.action, edit.key or new_key())
        elif edit.key:
            self._note_idle(edit.key)

    def _note_idle(self, key: str) -> None:
        log.note_idle_delivery(self._db, self._store.id, key)

    def _span(self, edit: Edit) -> tuple[Span | None, str]:
        document = self.document(edit.document)
        if edit.span is None:
            if edit.action in ("split", "merge"):
                raise InputError(f"A {edit.action} needs the span of text that it applies to.")
            return None, ""
        span = Span(*edit.span)
        if span.field not in ("title", "text"):
            raise InputError(f"A segment is in the title or the text, not in {span.field!r}.")
        source = document.title if span.field == "title" else document.text
        quote = source[span.start : span.end]
        if edit.quote is not None and edit.quote.split() != quote.split():
            fits = span.start >= 0 and len(edit.quote) == span.end - span.start
            if not fits or edit.quote != edit.quote.strip():
                raise InputError("An edit's quote does not fit its start and end.")
            quote = edit.quote
        elif 0 <= span.start < span.end <= len(source):
            span = trim(span, source)
            quote = source[span.start : span.end]
        else:
            raise InputError(
                f"The span {span.start} to {span.end} is not within the {span.field} of "
                f"{edit.document!r}, which has {len(source)} characters."
            )
        if not quote.strip():
            raise InputError(f"A segment of {edit.document!r} cannot be white space alone.")
        if edit.action == "split" and not span.start < (edit.at or 0) < span.end:
            raise InputError("Split a segment at a place that has text on both sides.")
        return span, quote

    def _labels(self, edit: Edit, span: Span | None) -> tuple[str, ...]:
        if edit.action not in ("accept", "add", "reject", "confirm"):
            return ()
        if edit.action == "confirm" and edit.labels is None:
            return tuple(sorted(self._accepted(edit.document, span)))
        given = [edit.labels] if isinstance(edit.labels, str) else edit.labels or ()
        for id in given:
            row = self.edition.row(id)
            if edit.action in ("accept", "add") and self.edition.aliases.get(id, id) is None:
                raise InputError(f"The label {row.name!r} is retired. Restore it to use it again.")
        if not given and edit.action != "confirm":
            raise InputError(f"Say which label to {edit.action}.")
        # A screen may still show a label that has just been merged.
        return tuple(dict.fromkeys(self.edition.aliases.get(id) or id for id in given))

    def _suggested(self, edit: Edit, blind: bool) -> list[str] | None:
        """What the person was shown or, if they worked blind, what they would have been."""
        if edit.suggested is not None and not blind:
            return [self.edition.row(id).id for id in dict.fromkeys(edit.suggested)]
        number = self._store.settings(self._db).active_model if blind else self._model
        if number is None:
            return None
        key = self.document(edit.document).header.key
        model = models.key_of(self._db, self._store.id, number)
        tagged = predictions.of_model(self._db, model, [key]).get(key)
        return [id for id, _, selected in tagged[0] if selected] if tagged else None

    def _accepted(self, id: str, span: Span | None) -> Iterable[str]:
        example = self.state(id).example
        if span is None:
            return example.labels.accepted
        return {
            label
            for position, verdict in example.corrections.items()
            if (part := example.spans[position]).field == span.field
            and span.start <= part.start
            and part.end <= span.end
            for label in verdict.accepted
        }


class _CatchingUp(LogWriter):
    """A writer that first appends a document's committed entries that are still in the backlog."""

    def __init__(self, store: ProjectStore, db: Database, user: str, model: int | None) -> None:
        super().__init__(store, db, user, model)
        self._imported: set[str] = set()

    def document(self, id: str) -> StoredDocument:
        is_new = id not in self._documents
        document = super().document(id)
        for entry in bulk_changes.take_entries(self._db, self._store.id, id) if is_new else ():
            if not self.has(entry.key):
                self._imported.add(entry.key)
                self.append(entry)
        return document

    def finish(self) -> list[Correction]:
        return [entry for entry in super().finish() if entry.key not in self._imported]


@contextmanager
def writing(
    store: ProjectStore, user: str, model: int | None = None
) -> Iterator[tuple[Database, LogWriter]]:
    """A transaction, with a writer in it."""
    current_edition(store)
    with store.write() as db:
        yield db, _CatchingUp(store, db, user, model)
