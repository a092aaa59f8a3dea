"""What an import changes in a project's documents: worked out first, and then written at once."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, get_args

from laff_core.corpus.records import Split
from laff_core.curation.edition import Edition
from laff_core.curation.import_report import ImportReport
from laff_core.curation.refresh import refresh
from laff_core.curation.state import load_states
from laff_core.store import documents, log, predictions
from laff_core.store.documents import Header
from laff_core.store.project_store import ProjectStore
from laff_core.store.tables import now
from laff_core.store.workspace import Database


@dataclass(slots=True)
class Staged:
    """A document whose text is stored already. In a preview, new text has the key 0."""

    id: str
    digest: bytes
    near_duplicate_key: bytes
    content_key: int
    labels: Sequence[str] | None
    complete: bool
    split: Split | None
    family: int
    date: str | None
    assignee: str | None


class Changes:
    """`existing` has the project's documents among the staged and the `withdrawn` ones."""

    def __init__(
        self,
        staged: Mapping[str, Staged],
        withdrawn: Collection[str],
        existing: Mapping[str, Header],
        edition: Edition,
        meanings: Mapping[str, str | None],
    ) -> None:
        self._staged, self._existing, self._edition = staged, existing, edition
        self._added: list[dict[str, Any]] = []
        self._changed: list[tuple[Header, dict[str, Any]]] = []
        for document in staged.values():
            old = existing.get(document.id)
            values = _columns(document, old, edition, meanings)
            if old is None:
                labels = edition.current(values["imported_labels"])
                values |= {"id": document.id, "split": document.split, "labels": labels}
                self._added.append(values)
            elif any(getattr(old, name, value) != value for name, value in values.items()):
                self._changed.append((old, values))
        self.amended = self._differing("content_key")
        self._doomed = {
            id
            for id in withdrawn
            if (not existing[id].trashed_at if id in existing else id in staged)
        }

    def count(self, report: ImportReport) -> None:
        report.read, report.added = len(self._staged), len(self._added)
        report.updated, report.deleted = len(self._changed), len(self._doomed)
        report.unchanged = report.read - report.added - report.updated
        report.amended, report.moved = len(self.amended), len(self._differing("imported_split"))
        report.relabelled = len(self._differing("imported_labels"))
        found = Counter(map(self._destination, self._staged.values()))
        report.splits = {x: found[x] for x in (*get_args(Split), "trash") if found[x]}

    def write(self, store: ProjectStore, db: Database, report: ImportReport) -> None:
        changed = {old.key: values for old, values in self._changed}
        documents.add(db, store.id, self._added)
        documents.change(db, changed)
        doomed = [header.key for header in documents.by_id(db, store.id, self._doomed).values()]
        documents.change(db, {key: {"trashed_at": now()} for key in doomed})
        predictions.forget_documents(db, (old.key for old in self.amended))
        if self._added or changed or doomed:
            refresh(store, db, self._edition, dict.fromkeys([*changed, *doomed]))
        keys = [old.key for old in self.amended if old.corrected]
        entries = [entry for found in log.of_documents(db, keys).values() for entry in found]
        standing = sum(bool(x.span) and not x.target and not x.undone for x in entries)
        lost = sum(len(state.unanchored) for state in load_states(db, keys, self._edition))
        report.reanchored, report.unanchored = standing - lost, lost

    def _differing(self, column: str) -> list[Header]:
        return [old for old, values in self._changed if getattr(old, column) != values[column]]

    def _destination(self, document: Staged) -> str | None:
        old = self._existing.get(document.id)
        if document.id in self._doomed or (old and old.trashed_at):
            return "trash"
        # An inbox document that was confirmed is in train.
        return old.split if old and document.split == "inbox" else document.split


def _columns(
    staged: Staged, old: Header | None, edition: Edition, meanings: Mapping[str, str | None]
) -> dict[str, Any]:
    """What the import says of a document. What it leaves unsaid stays as it was."""
    meant = dict.fromkeys(meanings.get(label, label) for label in staged.labels or ())
    labels = [id for id in meant if id is not None]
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
        "date": staged.date or (old.date if old else None),
        "assignee": staged.assignee or (old.assignee if old else None),
    }
