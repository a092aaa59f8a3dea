"""What an import changes in a project's documents, worked out a batch at a time."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Set
from typing import Any, get_args

from laff_core.corpus.records import Document, SourceRecord, Split
from laff_core.errors import LaffError
from laff_core.services.imports.report import INDEXED, LISTED, ImportReport
from laff_core.services.phrases import counted
from laff_core.services.state.anchors import anchor
from laff_core.services.state.document import replay
from laff_core.services.state.edition import Edition
from laff_core.services.writing.backlog import document_task
from laff_core.store import contents, documents, log, source_records
from laff_core.store.bulk_changes import Task
from laff_core.store.documents import Header
from laff_core.store.paging import batches
from laff_core.store.project_store import ProjectStore
from laff_core.store.staging import Staged
from laff_core.store.tables import now

Work = dict[str, Any] | Task

_LABEL_COLUMNS = ("imported_labels", "imported_complete", "vocabulary_revision")


class Changes:
    """The rows and tasks of one import. `report` is complete once all of `work` has been drawn.

    `unstored` has the new text of corrected documents in a dry run, which stores none.
    """

    def __init__(
        self,
        store: ProjectStore,
        edition: Edition,
        meanings: Mapping[str, str | None],
        report: ImportReport,
        unstored: Mapping[str, Document],
    ) -> None:
        self._store, self._edition, self._meanings, self._report = store, edition, meanings, report
        self._unstored = unstored
        self._destinations: Counter[str | None] = Counter()
        self._in_trash = self._still_corrected = 0
        self._beyond_inbox = False
        # The first documents that it writes to, and how many stored ones it updates.
        self.touched: list[str] = []
        self.updated = 0

    @property
    def reach_beyond_inbox(self) -> bool:
        return self._beyond_inbox or bool(self._report.deleted)

    def work(self, staged: Iterable[Staged], withdrawn: Set[str]) -> Iterator[Work]:
        """A row for each new document, and a task for each one that changes."""
        only_withdrawn = set(withdrawn)
        for batch in batches(staged):
            existing = self._existing(document.id for document in batch)
            sources = self._new_sources(batch, existing)
            for document in batch:
                id = document.id
                only_withdrawn.discard(id)
                yield from self._take(document, existing.get(id), id in withdrawn, sources.get(id))
        existing = self._existing(sorted(only_withdrawn))
        for old in existing.values():
            if not old.trashed_at:
                self._report.deleted += 1
                self._touch(old.id)
                yield document_task(old.id, {}, withdrawn=True)
        self._sum_up(absent=len(only_withdrawn) - len(existing))

    def _touch(self, id: str) -> None:
        if len(self.touched) <= INDEXED:
            self.touched.append(id)

    def _existing(self, ids: Iterable[str]) -> dict[str, Header]:
        with self._store.read() as db:
            return documents.by_id(db, self._store.id, ids)

    def _new_sources(
        self, batch: Iterable[Staged], existing: Mapping[str, Header]
    ) -> dict[str, SourceRecord]:
        """By id, the source records that the project does not have yet."""
        given = {x.id: SourceRecord.unpacked(x.source_record) for x in batch if x.source_record}
        again = {existing[id].key: x for id, x in given.items() if id in existing}
        with self._store.read() as db:
            differing = source_records.lacking(db, again)
        return {
            id: x for id, x in given.items() if id not in existing or existing[id].key in differing
        }

    def _take(
        self, document: Staged, old: Header | None, withdrawn: bool, source: SourceRecord | None
    ) -> Iterator[Work]:
        report = self._report
        found = (old.digest, old.imported_split) if old else (None, None)
        if found != (document.old_digest, document.old_split):
            raise LaffError(
                f"Someone else changed the document {document.id!r} during this import. "
                "Nothing was imported: try again."
            )
        trashed = bool(old and old.trashed_at)
        doomed = withdrawn and not trashed
        # An inbox document that was confirmed is in train.
        split = old.split if old and document.split == "inbox" else document.split
        self._destinations["trash" if withdrawn or trashed else split] += 1
        self._in_trash += trashed
        report.read += 1
        report.deleted += doomed
        if not withdrawn and len(report.ids) < LISTED:
            report.ids.append(document.id)

        columns = self._columns(document, old)
        if old is None:
            report.added += 1
            self._touch(document.id)
            self._beyond_inbox |= split != "inbox"
            labels = self._edition.current(columns["imported_labels"])
            derived = {"split": split, "labels": labels, "trashed_at": now() if doomed else None}
            yield {"id": document.id, **columns, **derived, "source_record": source}
            return
        # Only what differs is set, so that it takes back nothing that people do in the meantime.
        changed = {name: x for name, x in columns.items() if getattr(old, name, None) != x}
        visible = changed.keys() - {"family", "imported_split", *_LABEL_COLUMNS}
        relabelled, moved = self._outcome(document, old, columns)
        report.updated += bool(visible or relabelled or moved)
        self._beyond_inbox |= bool(changed) and (old.split, document.split) != ("inbox", "inbox")
        report.amended += "digest" in changed
        report.moved += moved
        report.relabelled += relabelled
        if old.corrected and (changed.get("content_key") or old.id in self._unstored):
            self._count_anchors(old, document.content_key)
        self.updated += bool(changed or source)
        if changed or doomed or source:
            self._touch(old.id)
            yield document_task(old.id, changed, doomed, source)

    def _columns(self, staged: Staged, old: Header | None) -> dict[str, Any]:
        """What the import says of a document. What it leaves unsaid stays as it was."""
        columns: dict[str, Any] = {"family": staged.family, "imported_split": staged.split}
        columns["date"] = staged.date or (old.date if old else None)
        columns["assignee"] = staged.assignee or (old.assignee if old else None)
        columns["language"] = staged.language
        columns["fields"] = {**((old and old.fields) or {}), **staged.fields} or None
        if staged.digest != staged.old_digest:
            columns["content_key"], columns["digest"] = staged.content_key, staged.digest
            columns["near_duplicate_key"] = staged.near_duplicate_key
        meant = dict.fromkeys(self._meanings.get(label, label) for label in staged.labels or ())
        labels = [id for id in meant if id is not None]
        if old is None or (
            staged.labels is not None
            and (labels, staged.complete) != (old.imported_labels, old.imported_complete)
        ):
            columns["imported_labels"], columns["imported_complete"] = labels, staged.complete
            columns["vocabulary_revision"] = self._edition.revision
        return columns

    def _outcome(self, staged: Staged, old: Header, columns: dict[str, Any]) -> tuple[bool, bool]:
        """Whether its labels and its split change, once people's corrections are applied."""
        new = old._replace(**{name: x for name, x in columns.items() if name in Header._fields})
        given = set(self._edition.current(new.imported_labels))
        if not old.corrected:
            before = set(self._edition.current(old.imported_labels)), old.imported_complete
            return before != (given, new.imported_complete), old.split != new.imported_split
        with self._store.read() as db:
            stored = next(documents.load(db, [old.key]), None)
            entries = log.of_documents(db, [old.key]).get(old.key, ())
        if stored is None:
            return False, False
        was, after = (replay(stored._replace(header=x), entries, self._edition) for x in (old, new))
        earlier, later = was.example.labels, after.example.labels
        if staged.labels is not None and given != later.accepted:
            self._report.overruled += after.review == "confirmed"
            self._still_corrected += after.review != "confirmed"
        relabelled = (earlier.accepted, earlier.complete) != (later.accepted, later.complete)
        return relabelled, was.split != after.split

    def _count_anchors(self, old: Header, content_key: int) -> None:
        with self._store.read() as db:
            entries = log.of_documents(db, [old.key]).get(old.key, ())
            if document := self._unstored.get(old.id):
                title, text = document.title, document.text
            else:
                [(title, text)] = contents.load(db, [content_key])
        for entry in entries:
            if entry.span and not entry.target and not entry.undone:
                lost = anchor(entry, title, text, amended_at=now()) is None
                self._report.unanchored += lost
                self._report.reanchored += not lost

    def _sum_up(self, absent: int) -> None:
        report, found = self._report, self._destinations
        report.unchanged = report.read - report.added - report.updated
        report.splits = {x: found[x] for x in (*get_args(Split), "trash") if found[x]}
        if self._in_trash:
            report.notes.append(
                f"The trash keeps {counted(self._in_trash, 'document')} of this import. "
                "The Documents page can restore them."
            )
        if self._still_corrected:
            report.notes.append(
                "People's corrections still apply, so the labels of "
                f"{counted(self._still_corrected, 'document')} differ from the file's."
            )
        if absent:
            lacking = counted(absent, "document")
            report.notes.append(f"The files withdraw {lacking} that the project lacks.")
        if report.unanchored:
            report.notes.append(
                f"{counted(report.unanchored, 'correction')} no longer matched the amended text. "
                "Open their documents to place or drop them."
            )
