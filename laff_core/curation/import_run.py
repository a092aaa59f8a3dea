"""One import, which happens wholly or not at all.

Text is segmented and stored a batch at a time, where nothing shows it. One short transaction then
makes it the documents' own. So memory stays small, and corrections keep saving meanwhile.
"""

import hashlib
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, get_args

from laff_core.corpus.near_duplicates import near_duplicate_key
from laff_core.corpus.records import Document, Split
from laff_core.curation import splits
from laff_core.curation.edition import Edition, current_edition, revise
from laff_core.curation.import_labels import IncomingLabels
from laff_core.curation.import_report import ImportReport, counted
from laff_core.curation.refresh import refresh
from laff_core.curation.state import load_states
from laff_core.errors import InputError, LaffError
from laff_core.segmentation import segment
from laff_core.store import contents, documents, log, predictions, spans
from laff_core.store.documents import Header
from laff_core.store.paging import batches
from laff_core.store.project_store import ProjectStore
from laff_core.store.workspace import Database


@dataclass(slots=True)
class _Staged:
    """A document whose text is stored already."""

    id: str
    digest: bytes
    near_duplicate_key: bytes
    content_key: int
    labels: Sequence[str] | None
    complete: bool
    split: Split | None
    family: int


class ImportRun:
    """Fill `labels`, `stage` the documents, `commit`, and whatever happened, `clean_up`."""

    def __init__(
        self, store: ProjectStore, split: Split | None, add_labels: bool, assignee: str | None
    ) -> None:
        if split is not None and split not in get_args(Split):
            raise InputError(f"There is no split called {split!r}. Use train, dev or test.")
        self.labels = IncomingLabels(add_labels)
        self._store, self._split = store, split
        self._assignee = (assignee or "").strip() or None
        self._segmenter = store.settings().segmenter
        self._report = ImportReport()
        self._staged: dict[str, _Staged] = {}
        self._existing: dict[str, Header] = {}
        self._content_keys: list[int] = []
        self._repeats: list[str] = []

    def stage(self, batch: Sequence[tuple[Document, str]]) -> None:
        """Take documents, each with the place that it was read from."""
        with self._store.read() as db:
            self._existing |= documents.by_id(db, self._store.id, (x.id for x, _ in batch))
        fresh, texts = [], []
        for document, place in batch:
            staged = self._describe(document, place)
            if not staged.content_key:
                found = segment(document.title, document.text, self._segmenter)
                self._report.segments += len(found)
                texts.append((document.title, document.text, spans.pack(found)))
                fresh.append(staged)
            if document.id in self._staged:
                self._repeats.append(f"{document.id!r} ({place})")
            self._staged[document.id] = staged
        if texts:
            with self._store.write() as db:
                keys = contents.add(db, self._store.id, texts)
            self._content_keys += keys
            for staged, key in zip(fresh, keys, strict=True):
                staged.content_key = key

    def commit(self) -> ImportReport:
        if not self._staged and not self.labels.defined:
            raise InputError("There is nothing to import. Give documents, a vocabulary or both.")
        self._place()
        store, report = self._store, self._report
        with store.write() as db:
            edition = current_edition(store, db)
            rows, by_name = self.labels.settle(edition, report)
            edition = revise(store, db, edition, rows)
            self._write(db, edition, by_name)
            contents.discard_abandoned(db, store.id)
        report.read, report.ids = len(self._staged), list(self._staged)[:1000]
        self._explain()
        return report

    def clean_up(self) -> None:
        """Delete the text that ended up belonging to no document."""
        for batch in batches(self._content_keys):
            with self._store.write() as db:
                contents.discard(db, batch)

    def _describe(self, document: Document, place: str) -> _Staged:
        whole = f"{len(document.title)} {document.title}{document.text}".encode()
        digest = hashlib.blake2b(whole, digest_size=16).digest()
        for label in document.labels or ():
            self.labels.used.setdefault(label, place)
        old = self._existing.get(document.id)
        content_key = old.content_key if old and old.digest == digest else 0
        key = near_duplicate_key(document.title, document.text)
        complete = document.labels is not None and document.labels_complete
        split = self._split_of(document, complete, old)
        family = old.family if old else splits.own_family(key)
        return _Staged(
            document.id, digest, key, content_key, document.labels, complete, split, family
        )

    def _split_of(self, document: Document, complete: bool, old: Header | None) -> Split | None:
        """None leaves it to the automatic split."""
        asked = self._split or document.split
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

    def _write(self, db: Database, edition: Edition, by_name: Mapping[str, str]) -> None:
        store, report = self._store, self._report
        existing = documents.by_id(db, store.id, self._staged)
        added, changed, amended = [], {}, []
        for staged in self._staged.values():
            old, seen = existing.get(staged.id), self._existing.get(staged.id)
            if (old and old.content_key) != (seen and seen.content_key):
                raise LaffError(
                    f"Someone else changed the document {staged.id!r} during this import. "
                    "Nothing was imported: try again."
                )
            values = _columns(staged, old, edition, by_name)
            if old is None:
                labels = edition.current(values["imported_labels"])
                assignee = self._assignee if staged.split == "inbox" else None
                added.append(
                    {**values, "id": staged.id, "split": staged.split, "labels": labels}
                    | {"assignee": assignee}
                )
            elif any(getattr(old, name, value) != value for name, value in values.items()):
                changed[old.key] = values
                if old.content_key != staged.content_key:
                    amended.append(old)
        documents.add(db, store.id, added)
        documents.change(db, changed)
        predictions.forget_documents(db, (old.key for old in amended))
        if added or changed:
            refresh(store, db, edition, changed)
        self._content_keys += [old.content_key for old in amended]
        self._count_anchors(db, edition, [old.key for old in amended if old.corrected])
        report.added, report.updated = len(added), len(changed)
        report.unchanged = len(self._staged) - len(added) - len(changed)
        self._count_splits(added, documents.by_id(db, store.id, existing).values())

    def _count_anchors(self, db: Database, edition: Edition, keys: Sequence[int]) -> None:
        entries = [entry for found in log.of_documents(db, keys).values() for entry in found]
        standing = sum(bool(x.span) and not x.target and not x.undone for x in entries)
        lost = sum(len(state.unanchored) for state in load_states(db, keys, edition))
        self._report.reanchored, self._report.unanchored = standing - lost, lost

    def _count_splits(self, added: Iterable[Mapping[str, Any]], known: Iterable[Header]) -> None:
        found = Counter(row["split"] for row in added)
        found.update("trash" if header.trashed_at else header.split for header in known)
        self._report.splits = {x: found[x] for x in (*get_args(Split), "trash") if found[x]}

    def _explain(self) -> None:
        report = self._report
        if self._repeats:
            report.notes.append(
                f"{counted(len(self._repeats), 'document')} repeated an earlier id, starting with "
                f"{self._repeats[0]}. The last with each id was kept."
            )
        if self._split not in (None, "inbox") and (unlabelled := report.splits.get("inbox")):
            report.notes.append(
                f"{counted(unlabelled, 'document')} had no list of labels, "
                f"and went to the inbox instead of {self._split}."
            )
        if trashed := report.splits.get("trash"):
            report.notes.append(
                f"{counted(trashed, 'document')} stayed in the trash. "
                "The Documents page can restore them."
            )
        if report.unanchored:
            report.notes.append(
                f"{counted(report.unanchored, 'correction')} no longer matched the amended text. "
                "Open their documents to place or drop them."
            )


def _columns(
    staged: _Staged, old: Header | None, edition: Edition, by_name: Mapping[str, str]
) -> dict[str, Any]:
    """What the import says of a document."""
    labels = list(dict.fromkeys(by_name.get(id, id) for id in staged.labels or ()))
    complete, revision = staged.complete, edition.revision
    if old and (
        staged.labels is None or (labels, complete) == (old.imported_labels, old.imported_complete)
    ):
        labels, complete = old.imported_labels, old.imported_complete
        revision = old.vocabulary_revision
    return {
        "content_key": staged.content_key,
        "digest": staged.digest,
        "near_duplicate_key": staged.near_duplicate_key,
        "family": staged.family,
        "imported_labels": labels,
        "imported_complete": complete,
        "imported_split": staged.split,
        "vocabulary_revision": revision,
    }
