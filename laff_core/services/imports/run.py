"""One import, as a bulk change: it happens wholly or not at all, and holds up no correction.

Text is segmented and stored a batch at a time, and the rest of each document waits in a scratch
file, so memory stays small. A dry run takes the same steps, and writes nothing.
"""

import hashlib
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import NamedTuple

from laff_core.corpus import spans
from laff_core.corpus.languages import detect_language
from laff_core.corpus.near_duplicates import near_duplicate_key
from laff_core.corpus.readers import IdOrigin, Repeats
from laff_core.corpus.records import UPPER_LEVELS, Document, SourceRecord
from laff_core.corpus.writers import CUT_MARK
from laff_core.errors import ForbiddenError, InputError
from laff_core.progress import Listener, Progress
from laff_core.segmentation.document_segmenter import SegmenterError
from laff_core.services.imports import record_linkage, splitting
from laff_core.services.imports.changes import Changes
from laff_core.services.imports.hints import Hints
from laff_core.services.imports.identity import Ids, copies
from laff_core.services.imports.labels import IncomingLabels
from laff_core.services.imports.languages import IncomingLanguages
from laff_core.services.imports.options import ImportOptions
from laff_core.services.imports.preview_cache import PreviewCache
from laff_core.services.imports.repeats import RepeatedRows
from laff_core.services.imports.report import LISTED, Preview, event_ids
from laff_core.services.imports.segmenting import ImportSegmenter
from laff_core.services.phrases import counted
from laff_core.services.preferences import change_settings, exclude_upper_levels
from laff_core.services.state import splits
from laff_core.services.state.edition import Edition, current_edition
from laff_core.services.writing.bulk_change import BulkChange
from laff_core.store import documents
from laff_core.store.documents import Header
from laff_core.store.paging import batches
from laff_core.store.project_store import ProjectStore
from laff_core.store.staging import Staged, Staging

# How many documents and labels a preview shows, and how many faults a refusal names.
SHOWN, NAMED = 5, 10
_DOCUMENTS_A_REPORT = 2000


class Incoming(NamedTuple):
    """A document, and the place that it was read from."""

    document: Document
    place: str
    id_origin: IdOrigin
    source_record: SourceRecord | None
    repeats: Repeats


class ImportRun:
    """The state of one import.

    Fill `labels`, `stage` the documents, and `commit`. Without a `change`, it is a dry run.
    """

    def __init__(
        self,
        store: ProjectStore,
        options: ImportOptions,
        staging: Staging,
        change: BulkChange | None,
    ) -> None:
        self.labels = IncomingLabels(options)
        self.preview = Preview()
        self.report = self.preview.report
        self.cache = PreviewCache()
        self._store, self._options, self._staging, self._change = store, options, staging, change
        self._segmenter = ImportSegmenter(store)
        self.languages = IncomingLanguages(store.settings(), options)
        # What readers said of the language of names, which the documents may overrule.
        self.language_notes: list[str] = []
        # Only files are compared with the whole project, which a single record cannot wait for.
        self.from_files = False
        self._hints = Hints(store, self.labels)
        self._ids = Ids(store, staging, self.preview, options.keep_both)
        # New rows without ids, and the stored ids of those that are matched, by their own.
        self._rows: dict[str, record_linkage.Row] = {}
        self._matched: dict[str, str] = {}
        # In a dry run, the new text that corrections may have to find their place in.
        self._unstored: dict[str, Document] = {}
        self._withdrawn: set[str] = set()
        self._repeated = RepeatedRows(self.preview)
        self._cuts, self._first_cut = 0, ""

    def stage(self, batch: Sequence[Incoming]) -> None:
        """Give documents their ids, segment them, and store their text."""
        digests = [_digest(x.document) for x in batch]
        ids = [
            self._ids.usual(x.document.id, y, x.id_origin)
            for x, y in zip(batch, digests, strict=True)
        ]
        existing, earlier = self._existing(ids), self._staging.find(ids)
        described: dict[str, Staged] = {}
        fresh, texts = [], []
        for incoming, digest, id in zip(batch, digests, ids, strict=True):
            document, place, origin, source, repeats = incoming
            holder = described.get(id) or earlier.get(id) or existing.get(id)
            if origin != "stated" and holder and holder.digest != digest:
                id = self._ids.settle(id, digest, origin, described)
                existing |= self._existing([id])
            if id != document.id:
                document = replace(document, id=id)
            if self._options.ignore_labels:
                document = replace(document, labels=None, split=None)
            if repeated := described.get(id) or earlier.get(id):
                document = self._repeated.settle(document, digest, repeated, repeats, place)
                if document.id != id:
                    id, repeated = document.id, None
                    existing |= self._existing([id])
            old = existing.get(id)
            if self._options.hints:
                document = self._hints.instead_of_labels(document, old)
            amended = bool(old and old.digest != digest)
            detect = partial(self._detected_language, document, digest)
            language = self.languages.of(document, old, amended, detect)
            document = replace(document, language=language)
            sketch = self.cache.result(
                digest, "sketch", partial(near_duplicate_key, document.title, document.text)
            )
            staged = self._describe(document, digest, sketch, old)
            if source and not (self._options.inbox_only and old and old.split != "inbox"):
                staged.source_record = source.packed()
            if staged.digest != staged.old_digest:
                try:
                    found = self._segmenter.segment(
                        document, language or self.languages.usual, digest, self.cache
                    )
                except SegmenterError as error:
                    self.reject(place, error.reason)
                    continue
                self.report.segments += spans.count(len(found))
                texts.append((document.title, document.text, found))
                fresh.append(staged)
                if document.text.endswith(CUT_MARK):
                    self._cuts += 1
                    self._first_cut = self._first_cut or f"{id!r} ({place})"
                    self.preview.drops_or_doubles = True
            self.labels.use(document.labels or (), place)
            if not repeated and len(self.preview.documents) < SHOWN:
                self.preview.documents.append(document)
            unmatched = origin == "text" and id not in existing and self._ids.hashed
            if unmatched and len(self._rows) < record_linkage.MOST_ROWS:
                self._rows[id] = record_linkage.Row.of(document, place, sketch)
            corrected = id in existing and existing[id].corrected and digest != staged.old_digest
            if not self._change and (corrected or (unmatched and len(self._rows) <= LISTED)):
                self._unstored[id] = document
            described[id] = staged
            self._withdrawn.discard(id)
        if self._change:
            for staged, key in zip(fresh, self._change.add_texts(texts), strict=True):
                staged.content_key = key
        self._staging.put(described.values())

    def first_rows(self) -> Preview:
        """How the files are being read, and their first documents, which have no split yet."""
        names = {id: row.name for id, row in current_edition(self._store).stored.items()}
        names |= {id: x.name for id, x in (self.labels.brought | self.labels.defined).items()}
        shown = [
            replace(x, labels=x.labels and tuple(names.get(id, id) for id in x.labels))
            for x in self.preview.documents
        ]
        return replace(self.preview, layouts=[*self.preview.layouts], documents=shown)

    def withdraw(self, id: str) -> None:
        """Move a document to the trash, unless it is staged after this."""
        self._withdrawn.add(id)

    def reject(self, place: str, reason: str, excerpt: str = "") -> None:
        self.report.rejected.append({"place": place, "reason": reason, "excerpt": excerpt})
        if not self._options.skip_rejected:
            # The import will be refused, and reads on only to name every fault at once.
            self._change = None

    def commit(self, listener: Listener) -> None:
        store, report, change = self._store, self.report, self._change
        if not (len(self._staging) or self._withdrawn or self.labels.defined):
            nothing = "There is nothing to import. Give documents, a vocabulary or both."
            raise InputError("\n".join(_first(report.rejections())) or nothing)
        if self._rows:
            self._match_rows()
        if self.from_files:
            self._note_copies()
        if self._options.by_date:
            report.notes += splitting.split_by_date(self._staging, self._options)
        settled = self.languages.settled(self.from_files)
        language = settled or store.settings().language
        locked = change and change.lock_project(listener)
        before = locked or current_edition(store).original
        splitting.place(store, self._staging)
        rows, meanings = self.labels.settle(before, report, language, turn=bool(settled))
        if self.labels.turned:
            report.notes = [x for x in report.notes if x not in self.language_notes]
        report.notes += self.languages.notes(settled)
        if change:
            self._refuse_faults()
            edition = change.stage_labels(before, rows.values())
        else:
            edition = before if rows == before.stored else Edition(rows, before.revision + 1)
        has_new_levels = edition is not before and UPPER_LEVELS in (
            edition.collections.keys() - before.collections.keys()
        )
        if has_new_levels:
            report.notes.append(
                f"{UPPER_LEVELS} are parents, and are never suggested. The rules on the Settings "
                "page can change that."
            )
        staged = self._reported(listener)
        changes = Changes(store, edition, meanings, report, self._unstored)
        work = changes.work(staged, self._withdrawn)
        if change:
            change.stage(work)
        else:
            deque(work, maxlen=0)
        report.notes += self._notes()
        self._finish_preview(edition, meanings)
        if self._options.inbox_only and (edition is not before or changes.reach_beyond_inbox):
            raise ForbiddenError(
                "A curator can only add to the inbox, and this would change labelled documents "
                "or the vocabulary. Ignore their labels, or ask an admin to import them."
            )
        self._refuse_faults()
        if change:
            labels = event_ids(id for id, row in rows.items() if before.stored.get(id) != row)
            with change.commit() as db:
                if message := report.event(changes.updated):
                    ids = event_ids(changes.touched)
                    store.record_event(db, "import", message, documents=ids, labels=labels)
                if settled and not store.settings(db).language_settled:
                    change_settings(store, db, language=settled)
                if has_new_levels:
                    exclude_upper_levels(store, db)
                store.conclude(db, report.as_dict())

    def _detected_language(self, document: Document, digest: bytes) -> str:
        def detect() -> bytes:
            return (detect_language(document.text, document.title) or "").encode()

        return self.cache.result(digest, "language", detect).decode()

    def _reported(self, listener: Listener) -> Iterator[Staged]:
        total = len(self._staging)
        for done, document in enumerate(self._staging):
            if done and done % _DOCUMENTS_A_REPORT == 0:
                listener(Progress(f"Storing documents: {done:,}", done / total))
            id = self._matched.get(document.id)
            yield replace(document, id=id) if id else document

    def _existing(self, ids: Iterable[str]) -> dict[str, Header]:
        with self._store.read() as db:
            return documents.by_id(db, self._store.id, ids)

    def _left_out(self) -> Iterator[documents.StoredDocument]:
        """The stored documents that came without ids, and that this import does not hold."""
        for ids in batches(self._ids.hashed):
            held = self._staging.find(ids)
            headers = self._existing(id for id in ids if id not in held)
            with self._store.read() as db:
                loaded = list(documents.load(db, (x.key for x in headers.values())))
            yield from loaded

    def _match_rows(self) -> None:
        """Report the new rows that nearly have a stored text and, if asked, make them updates."""
        found = record_linkage.matches(list(self._rows.values()), self._left_out())
        if not found:
            return
        for match in found[:LISTED]:
            stored, new = match.difference()
            row = {"place": match.row.place, "id": match.stored.id, "stored": stored, "new": new}
            self.report.similar.append(row)
        rows = counted(len(found), "row")
        if not self._options.match_similar:
            self.preview.drops_or_doubles = True
            self.report.notes.append(
                f"{rows} without an id nearly had the text of a stored document, and counted as "
                "new. Corrections stay on the stored one. To update it instead, match similar rows "
                "(--match-similar)."
            )
            return
        self.report.notes.append(f"{rows} without an id matched a stored document by its text.")
        staged = self._staging.find(match.row.document.id for match in found)
        for _, (document, *_), old, _ in found:
            was = staged[document.id]
            update = self._describe(document, was.digest, was.near_duplicate_key, old)
            staged[document.id] = replace(
                update, content_key=was.content_key, source_record=was.source_record
            )
            self._matched[document.id] = old.id
            if document.id in self._unstored:
                self._unstored[old.id] = self._unstored[document.id]
        self._staging.put(staged.values())

    def _note_copies(self) -> None:
        if found := copies(self._store, self._staging):
            self.preview.drops_or_doubles = True
            self.report.notes.append(
                f"{counted(len(found), 'new document')} had the same text as a stored one under "
                f"another id, starting with {found[0][0]!r}, a copy of {found[0][1]!r}."
            )

    def _describe(
        self, document: Document, digest: bytes, key: bytes, old: Header | None
    ) -> Staged:
        complete = document.labels is not None and document.labels_complete
        split = splitting.split_of(self._options, document, complete, old)
        seen = (old.digest, old.imported_split) if old else (None, None)
        family = old.family if old else splits.own_family(key)
        newcomers = self._options.assignee if old is None and split == "inbox" else None
        assignee = (newcomers or "").strip() or document.assignee
        return Staged(
            document.id, digest, seen[0], seen[1], key, 0, complete, split, family,
            document.date, assignee, document.language, None, document.fields, document.labels,
        )  # fmt: skip

    def _finish_preview(self, edition: Edition, meanings: Mapping[str, str | None]) -> None:
        preview = self.preview
        staged = self._staging.find(document.id for document in preview.documents)
        for at, document in enumerate(preview.documents):
            labels = staged[document.id].labels
            ids = edition.current(meanings.get(x) or x for x in labels or ())
            names = None if labels is None else tuple(map(edition.name, ids))
            id, split = self._matched.get(document.id, document.id), staged[document.id].split
            preview.documents[at] = replace(document, id=id, labels=names, split=split)
        preview.labels = list(islice(self.labels.defined.values(), SHOWN))
        preview.finished = True

    def _refuse_faults(self) -> None:
        report, options = self.report, self._options
        faults, remedies = [], self.preview.remedies
        if report.rejected and not options.skip_rejected:
            faults += _first(report.rejections())
            remedies.append("Correct what cannot be read, or import the rest (--skip-rejected).")
        if report.unknown_labels and not options.drop_labels:
            faults += _first(report.unknowns())
            remedies.append(
                "Correct unknown labels, or add (--add-labels) or drop (--drop-labels) them."
            )
        self.preview.junk_labels = self.labels.junk if self.from_files else ""
        if self.preview.junk_labels and not options.add_labels:
            faults.append(self.labels.junk)
            remedies.append("If they are right, make them anyway (--add-labels).")
        if faults:
            ending = " ".join([*remedies, "Nothing was imported."])
            raise InputError((" " if len(faults) == 1 else "\n").join([*faults, ending]))

    def _notes(self) -> Iterator[str]:
        yield from self._segmenter.notes()
        yield from self._ids.notes()
        yield from self._hints.notes()
        yield from self._repeated.notes()
        if self._cuts:
            yield (
                f"{counted(self._cuts, 'text')} ended in{CUT_MARK}, starting with "
                f"{self._first_cut}. That marks where an export to Excel cut off a long text. "
                "For all of it, export and import another format."
            )
        split = self._options.fixed_split
        if split not in (None, "inbox") and (unlabelled := self.report.splits.get("inbox")):
            yield (
                f"{counted(unlabelled, 'document')} had no list of labels, which means the inbox "
                f"instead of {split}."
            )


def _digest(document: Document) -> bytes:
    whole = f"{len(document.title)} {document.title}{document.text}".encode()
    return hashlib.blake2b(whole, digest_size=16).digest()


def _first(faults: Sequence[str]) -> list[str]:
    more = len(faults) - NAMED
    rest = [f"There are {more:,} more, which a preview (--dry-run) lists."] if more > 0 else []
    return [*faults[:NAMED], *rest]
