"""Reading and editing a project's labels. No edit rewrites a document's import or the log."""

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import count

from laff_core.corpus.records import Label, Split
from laff_core.curation.edition import Edition, current_edition, revise
from laff_core.curation.label_matching import LabelMatcher
from laff_core.curation.refresh import refresh
from laff_core.errors import InputError
from laff_core.store import documents, labels, predictions
from laff_core.store.labels import StoredLabel
from laff_core.store.project_store import ProjectStore
from laff_core.store.workspace import Database


class Vocabulary:
    """What is given out is shared and cached until the vocabulary changes: do not alter it."""

    def __init__(self, store: ProjectStore) -> None:
        self._store = store

    def labels(self) -> Sequence[Label]:
        """Those in use."""
        return current_edition(self._store).labels

    def by_id(self) -> Mapping[str, Label]:
        return current_edition(self._store).by_id

    def get(self, id: str) -> Label:
        """Any label, also a merged or retired one."""
        edition = current_edition(self._store)
        return edition.by_id.get(id) or _label(edition.row(id))

    def find(self, reference: str) -> str | None:
        """The one label in use that an id, URI, notation, name or synonym stands for."""
        edition = current_edition(self._store)
        matcher = self._store.cached(
            "label matcher", edition.revision, lambda: LabelMatcher(edition.stored.values())
        )
        id = matcher.find(reference)
        return id and edition.aliases.get(id, id)

    def name(self, id: str) -> str:
        return current_edition(self._store).name(id)

    def aliases(self) -> Mapping[str, str | None]:
        """Each merged label's successor, and None for each retired one."""
        return current_edition(self._store).aliases

    def withdrawn(self) -> list[tuple[Label, str | None]]:
        edition = current_edition(self._store)
        return [(_label(edition.row(id)), successor) for id, successor in edition.aliases.items()]

    def counts(self, split: Split | None = "train") -> dict[str, int]:
        """How many documents have each label, corrections included. Unused labels are absent."""
        store = self._store
        with store.read() as db:
            revision = store.settings(db).revision
            return store.cached(
                ("label counts", split), revision, lambda: labels.counts(db, store.id, split)
            )

    def add(
        self,
        name: str,
        id: str | None = None,
        parents: Iterable[str] = (),
        synonyms: Iterable[str] = (),
    ) -> Label:
        """Without an `id`, one is made from the name."""
        with self._store.write() as db:
            edition = current_edition(self._store, db)
            name = _free_name(edition, name)
            id = (id or "").strip() or _free_id(edition, name)
            if id in edition.stored:
                raise InputError(f"The id {id!r} belongs to {edition.name(id)!r}. Choose another.")
            above = [_in_use(edition, parent).id for parent in parents]
            position, since = len(edition.stored), edition.revision + 1
            row = StoredLabel(id, position, name, above, _names(synonyms), "person", since)
            return revise(self._store, db, edition, [row]).by_id[id]

    def rename(self, id: str, name: str, synonyms: Iterable[str] | None = None) -> None:
        with self._store.write() as db:
            edition = current_edition(self._store, db)
            row = edition.row(id)
            row = row._replace(
                name=row.name if name == row.name else _free_name(edition, name, id),
                synonyms=row.synonyms if synonyms is None else _names(synonyms),
                renamed=True,
            )
            revise(self._store, db, edition, [row])

    def merge(self, id: str, into: str) -> None:
        """From now on, whatever says `id` means `into`."""
        with self._store.write() as db:
            edition = current_edition(self._store, db)
            row, successor = _in_use(edition, id), _in_use(edition, into)
            if row == successor:
                raise InputError("A label cannot be merged into itself. Choose another.")
            self._redirect(
                db, edition, row._replace(withdrawn=edition.revision + 1, successor=into)
            )

    def retire(self, id: str) -> None:
        """Stop suggesting and counting a label. Its corrections are kept."""
        with self._store.write() as db:
            edition = current_edition(self._store, db)
            row = _in_use(edition, id)._replace(withdrawn=edition.revision + 1)
            self._redirect(db, edition, row)

    def restore(self, id: str) -> None:
        """Take back a merge or a retirement."""
        with self._store.write() as db:
            edition = current_edition(self._store, db)
            self._redirect(db, edition, edition.row(id)._replace(withdrawn=0, successor=None))

    def _redirect(self, db: Database, before: Edition, row: StoredLabel) -> None:
        follow_aliases(self._store, db, before, revise(self._store, db, before, [row]))


def follow_aliases(store: ProjectStore, db: Database, before: Edition, after: Edition) -> None:
    """Bring lists and stored suggestions in step with labels that were withdrawn or restored."""
    moved = {
        id
        for id in {*before.aliases, *after.aliases}
        if id in before.stored and before.aliases.get(id, id) != after.aliases.get(id, id)
    }
    if moved:
        affected = [
            header.key
            for header in documents.headers(db, store.id)
            if header.corrected or not moved.isdisjoint(header.imported_labels)
        ]
        predictions.forget_project(db, store.id)
        refresh(store, db, after, affected)


def _label(row: StoredLabel) -> Label:
    return Label(row.id, row.name, tuple(row.parents), tuple(row.synonyms), row.notation)


def _names(names: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(" ".join(name.split()) for name in names if name.strip()))


def _in_use(edition: Edition, id: str) -> StoredLabel:
    row = edition.row(id)
    if row.withdrawn:
        fate = f"merged into {edition.name(row.successor)!r}" if row.successor else "retired"
        raise InputError(f"The label {row.name!r} was {fate}. Restore it first.")
    return row


def _free_name(edition: Edition, name: str, owner: str | None = None) -> str:
    name = " ".join(name.split())
    if not name:
        raise InputError("A label needs a name.")
    for label in edition.labels:
        if label.id != owner and label.name.casefold() == name.casefold():
            raise InputError(
                f"There is already a label called {label.name!r}. Use it, or choose another name."
            )
    return name


def _free_id(edition: Edition, name: str) -> str:
    stem = re.sub(r"\W+", "-", name.casefold()).strip("-") or "label"
    candidates = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
    return next(id for id in candidates if id not in edition.stored)
