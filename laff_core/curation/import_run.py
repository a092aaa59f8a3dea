"""One import, which happens wholly or not at all.

Text is segmented and stored a batch at a time, where nothing shows it. One short transaction then
makes it the documents' own. So memory stays small, and corrections keep saving meanwhile.
A dry run takes the same steps, and writes nothing.
"""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from laff_core.corpus.near_duplicates import near_duplicate_key
from laff_core.corpus.records import Document, Split
from laff_core.curation import splits
from laff_core.curation.edition import Edition, current_edition, revise
from laff_core.curation.import_changes import Changes, Staged
from laff_core.curation.import_labels import IncomingLabels
from laff_core.curation.import_options import ImportOptions
from laff_core.curation.import_report import LISTED, Preview, counted
from laff_core.curation.segmenting_imports import ImportSegmenter
from laff_core.curation.vocabulary import follow_aliases
from laff_core.errors import InputError, LaffError
from laff_core.progress import Listener
from laff_core.store import contents, documents, spans
from laff_core.store.documents import Header
from laff_core.store.paging import batches
from laff_core.store.project_store import ProjectStore

# How many documents and labels a preview shows, and how many faults a refusal names.
SHOWN, NAMED = 5, 10


class ImportRun:
    """Fill `labels`, `stage` the documents, `commit`, and whatever happened, `clean_up`."""

    def __init__(self, store: ProjectStore, options: ImportOptions, dry: bool = False) -> None:
        self.labels = IncomingLabels(options)
        self.preview = Preview()
        self.report = self.preview.report
        self._store, self._options, self._dry = store, options, dry
        self._segmenter = ImportSegmenter(store)
        self._staged: dict[str, Staged] = {}
        self._withdrawn: set[str] = set()
        self._existing: dict[str, Header] = {}
        self._content_keys: list[int] = []
        self._repeats: list[str] = []

    def stage(self, batch: Sequence[tuple[Document, str]]) -> None:
        """Take documents, each with the place that it was read from."""
        with self._store.read() as db:
            self._existing |= documents.by_id(db, self._store.id, (x.id for x, _ in batch))
        fresh, texts = [], []
        for document, place in batch:
            if self._options.ignore_labels:
                document = replace(document, labels=None, split=None)
            staged = self._describe(document, place)
            if not staged.content_key and not self._dry:
                found = self._segmenter.segment(document.title, document.text)
                self.report.segments += len(found)
                texts.append((document.title, document.text, spans.pack(found)))
                fresh.append(staged)
            if document.id in self._staged:
                self._repeats.append(f"{document.id!r} ({place})")
            elif len(self.preview.documents) < SHOWN:
                self.preview.documents.append(document)
            self._staged[document.id] = staged
            self._withdrawn.discard(document.id)
        if texts:
            with self._store.write() as db:
                keys = contents.add(db, self._store.id, texts)
            self._content_keys += keys
            for staged, key in zip(fresh, keys, strict=True):
                staged.content_key = key

    def withdraw(self, id: str) -> None:
        """Move a document to the trash, unless it is staged after this."""
        self._withdrawn.add(id)

    def reject(self, place: str, reason: str, excerpt: str = "") -> None:
        self.report.rejected.append({"place": place, "reason": reason, "excerpt": excerpt})
        # The import will be refused, and reads on only to name every fault at once.
        self._dry |= not self._options.skip_rejected

    def commit(self, listener: Listener) -> None:
        store, report = self._store, self.report
        if not (self._staged or self._withdrawn or self.labels.defined):
            nothing = "There is nothing to import. Give documents, a vocabulary or both."
            raise InputError("\n".join(_first(report.rejections())) or nothing)
        if self._options.by_date:
            self._split_by_date()
        self._place()
        if not self._dry:
            added, notes = self._segmenter.finish(self._content_keys, listener)
            report.segments += added
            report.notes += notes
        with store.read() if self._dry else store.write() as db:
            before = current_edition(store, db)
            rows, meanings = self.labels.settle(before, report)
            same = rows == before.stored
            edition = before if same else Edition(rows, before.revision + 1)
            existing = documents.by_id(db, store.id, [*self._staged, *self._withdrawn])
            changes = Changes(self._staged, self._withdrawn, existing, edition, meanings)
            changes.count(report)
            report.ids = [id for id in self._staged if id not in self._withdrawn][:LISTED]
            report.notes += self._notes(existing)
            self._finish_preview(edition, meanings)
            self._refuse_faults()
            if self._dry:
                return
            self._check_undisturbed(existing)
            follow_aliases(store, db, before, revise(store, db, before, rows.values()))
            changes.write(store, db, report)
            self._content_keys += [old.content_key for old in changes.amended]
            contents.discard_abandoned(db, store.id)
        if report.unanchored:
            report.notes.append(
                f"{counted(report.unanchored, 'correction')} no longer matched the amended text. "
                "Open their documents to place or drop them."
            )

    def clean_up(self) -> None:
        """Delete the text that ended up belonging to no document."""
        for batch in batches(self._content_keys):
            with self._store.write() as db:
                contents.discard(db, batch)

    def _describe(self, document: Document, place: str) -> Staged:
        whole = f"{len(document.title)} {document.title}{document.text}".encode()
        digest = hashlib.blake2b(whole, digest_size=16).digest()
        self.labels.use(document.labels or (), place)
        old = self._existing.get(document.id)
        content_key = old.content_key if old and old.digest == digest else 0
        key = near_duplicate_key(document.title, document.text)
        complete = document.labels is not None and document.labels_complete
        split = self._split_of(document, complete, old)
        family = old.family if old else splits.own_family(key)
        newcomers = self._options.assignee if old is None and split == "inbox" else None
        assignee = (newcomers or "").strip() or document.assignee
        return Staged(
            document.id, digest, key, content_key, document.labels, complete, split, family,
            document.date, assignee,
        )  # fmt: skip

    def _split_of(self, document: Document, complete: bool, old: Header | None) -> Split | None:
        """None leaves it to the automatic split."""
        asked = self._options.fixed_split or document.split
        if document.labels is None:
            # A missing list is unknown, so it takes away nothing that was imported before.
            if old is None or old.imported_split == "inbox":
                return "inbox"
            return old.imported_split if asked in (None, "inbox") else asked
        if asked not in (None, "inbox"):
            return asked
        if old is not None and old.imported_split != "inbox":
            return old.imported_split
        if not complete:
            return "inbox"
        # Its corrections may have reached a model already.
        return "train" if old is not None and old.corrected else None

    def _split_by_date(self) -> None:
        labelled = [x for x in self._staged.values() if x.split != "inbox"]
        dates = [x.date for x in labelled if x.date]
        if not labelled:
            return
        if not dates:
            raise InputError(
                "None of the labelled documents has a date, so they cannot be split by it. "
                "Say which column holds it (--column date=NAME), or choose another split."
            )
        cuts: tuple[str | None, str | None] = (self._options.dev_from, self._options.test_from)
        cuts = cuts if any(cuts) else splits.date_cuts(dates)
        for staged in labelled:
            staged.split = splits.by_date(staged.date, *cuts)
        starts = [f"{x} from {cut}" for x, cut in zip(("dev", "test"), cuts, strict=True) if cut]
        self.report.notes.append(f"Split by date: {', and '.join(starts)}.")
        if undated := len(labelled) - len(dates):
            self.report.notes.append(f"Train has the {counted(undated, 'document')} with no date.")

    def _place(self) -> None:
        """Give each newly labelled document its family and, if it has none, its split."""
        placed_before = {id for id, old in self._existing.items() if old.imported_split != "inbox"}
        newcomers = [
            x for x in self._staged.values() if x.split != "inbox" and x.id not in placed_before
        ]
        if not newcomers:
            return
        with self._store.read() as db:
            members = [splits.Member(*row) for row in documents.kin(db, self._store.id)]
        members += [splits.Member(x.near_duplicate_key, None, x.split) for x in newcomers]
        for staged, placed in zip(newcomers, splits.place(members)[-len(newcomers) :], strict=True):
            staged.family, staged.split = placed

    def _finish_preview(self, edition: Edition, meanings: Mapping[str, str | None]) -> None:
        preview = self.preview
        for at, document in enumerate(preview.documents):
            ids = edition.current(meanings.get(x) or x for x in document.labels or ())
            names = None if document.labels is None else tuple(map(edition.name, ids))
            split = self._staged[document.id].split
            preview.documents[at] = replace(document, labels=names, split=split)
        preview.labels = list(self.labels.defined.values())[:SHOWN]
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
        if faults:
            ending = " ".join([*remedies, "Nothing was imported."])
            raise InputError((" " if len(faults) == 1 else "\n").join([*faults, ending]))

    def _check_undisturbed(self, existing: Mapping[str, Header]) -> None:
        for id in self._staged:
            old, seen = existing.get(id), self._existing.get(id)
            if (old and old.content_key) != (seen and seen.content_key):
                raise LaffError(
                    f"Someone else changed the document {id!r} during this import. "
                    "Nothing was imported: try again."
                )

    def _notes(self, existing: Mapping[str, Header]) -> Iterator[str]:
        if self._repeats:
            yield (
                f"{counted(len(self._repeats), 'document')} repeated an earlier id, starting with "
                f"{self._repeats[0]}. The last with each id counts."
            )
        split = self._options.fixed_split
        if split not in (None, "inbox") and (unlabelled := self.report.splits.get("inbox")):
            yield (
                f"{counted(unlabelled, 'document')} had no list of labels, which means the inbox "
                f"instead of {split}."
            )
        if trashed := sum(bool(x.trashed_at) for id, x in existing.items() if id in self._staged):
            yield (
                f"The trash keeps {counted(trashed, 'document')} of this import. "
                "The Documents page can restore them."
            )
        if absent := len(self._withdrawn - existing.keys() - self._staged.keys()):
            yield f"The files withdraw {counted(absent, 'document')} that the project lacks."


def _first(faults: Sequence[str]) -> list[str]:
    more = len(faults) - NAMED
    rest = [f"There are {more:,} more, which a preview (--dry-run) lists."] if more > 0 else []
    return [*faults[:NAMED], *rest]
