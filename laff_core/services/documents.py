"""Reading, finding, trashing and purging a project's documents."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from laff_core.corpus import spans
from laff_core.corpus.examples import Example
from laff_core.corpus.records import Split
from laff_core.engine.results import Suggestion
from laff_core.errors import InputError
from laff_core.evaluation.rankings import Ranking
from laff_core.roles import allow
from laff_core.services.phrases import counted
from laff_core.services.state.document import DocumentState, load_states, replay
from laff_core.services.state.edition import Edition, current_edition
from laff_core.services.state.refresh import refresh
from laff_core.services.writing.bulk_change import whole_view
from laff_core.store import blind, documents, log, map_files, models, predictions
from laff_core.store.documents import Header
from laff_core.store.events import Kind
from laff_core.store.id_index import IdIndex
from laff_core.store.pacing import in_steps
from laff_core.store.paging import Page
from laff_core.store.project_store import ProjectStore
from laff_core.store.search import DocumentFilter, Search
from laff_core.store.tables import now
from laff_core.store.workspace import Database

__all__ = ["DocumentFilter", "DocumentRow", "DocumentState", "Documents", "Page"]

EVERY = DocumentFilter()


@dataclass(frozen=True, slots=True)
class DocumentRow:
    """A document in a list.

    `suggestions` are the active model's. They are None until it is tagged, and while it is `blind`.
    """

    id: str
    title: str
    excerpt: str
    split: Split
    review: str
    assignee: str | None
    labels: tuple[str, ...]
    suggestions: list[Suggestion] | None
    missed: int
    extra: int
    # As the segmenter left them.
    segments: int
    created_at: datetime
    confirmed_at: datetime | None
    blind: bool = False
    # The F1 that the model expects of its selected labels.
    quality: float | None = None
    # While it is out without review: the number of its release, and the labels that went out.
    release: int | None = None
    machine_labels: tuple[str, ...] = ()
    second_assignee: str | None = None
    double_indexing: str | None = None


def suggestions(ranking: Ranking, edition: Edition) -> list[Suggestion]:
    """A stored ranking under today's names."""
    return [Suggestion(id, edition.name(id), score, selected) for id, score, selected in ranking]


def current_states(store: ProjectStore, ids: list[str]) -> dict[str, DocumentState]:
    """Those of these documents that are neither trashed nor purged."""
    with store.read() as db:
        headers = documents.by_id(db, store.id, dict.fromkeys(ids)).values()
        keys = [header.key for header in headers if not header.trashed_at]
        states = load_states(db, keys, current_edition(store, db))
        return {state.example.id: state for state in states}


class Documents:
    """A project's documents, with their corrections applied."""

    def __init__(self, store: ProjectStore) -> None:
        self._store = store

    @allow("viewer")
    def get(self, id: str) -> DocumentState:
        return self._state(id, None)

    @allow("viewer")
    def for_indexing(self, id: str) -> DocumentState:
        """Like `get`, with this user's own edits on a document that is being indexed blind."""
        return self._state(id, self._store.user)

    def _state(self, id: str, indexer: str | None) -> DocumentState:
        with self._store.read() as db:
            document = documents.get(db, self._store.id, id)
            key = document.header.key
            entries = log.of_documents(db, [key] if document.header.corrected else [])
            edition = current_edition(self._store, db)
            return replay(document, entries.get(key, ()), edition, indexer)

    @allow("viewer")
    def is_blind(self, id: str) -> bool:
        """Whether the document is to be shown without suggestions. See store/blind.py."""
        with self._store.read() as db:
            [header] = documents.require(db, self._store.id, [id])
            return header.blind

    @allow("viewer")
    def find(
        self, filter: DocumentFilter = EVERY, offset: int = 0, limit: int = 50
    ) -> Page[DocumentRow]:
        """A page of documents, in the filter's order."""
        with self._store.read() as db:
            edition, search = current_edition(self._store, db), self._search(db, filter)
            listed = search.page(offset, limit)
            keys = {row.key for row in listed}
            hidden = blind.among(db, keys)
            tagged = predictions.of_model(db, self._model_key(db), keys - hidden)
            # A person may have rejected some of what was released.
            judged = [x.key for x in listed if x.machine_labels and x.review == "started"]
            standing = {x.header.key: x.machine_labels for x in load_states(db, judged, edition)}
            rows = []
            for row in listed:
                ranking, missed, extra, quality = tagged.get(row.key, (None, 0, 0, None))
                suggested = None if ranking is None else suggestions(ranking, edition)
                out = row.split == "inbox" and row.machine_labels is not None
                shown = out and row.key not in hidden
                released = standing.get(row.key, row.machine_labels) if shown else None
                machine = tuple(x for x in edition.current(released or ()) if x not in row.labels)
                rows.append(
                    DocumentRow(
                        row.id, row.title, " ".join(row.excerpt.split()), row.split, row.review,
                        row.assignee, tuple(row.labels), suggested, missed, extra,
                        spans.count(row.spans_size), row.created_at, row.confirmed_at,
                        row.key in hidden, quality, row.release if out else None, machine,
                        second_assignee=row.second_assignee, double_indexing=row.double_indexing,
                    )
                )  # fmt: skip
            return Page(rows, search.count())

    @allow("viewer")
    def ids(self, filter: DocumentFilter = EVERY) -> list[str]:
        with self._store.read() as db:
            return self._search(db, filter).ids()

    @allow("viewer")
    def count(self, filter: DocumentFilter = EVERY) -> int:
        with self._store.read() as db:
            return self._search(db, filter).count()

    @allow("viewer")
    def neighbours(self, id: str, filter: DocumentFilter = EVERY) -> tuple[str | None, str | None]:
        """The previous and the next document that pass the filter, which this one need not."""
        with self._store.read() as db:
            [header] = documents.require(db, self._store.id, [id])
            return self._search(db, filter).around(header.key)

    @allow("viewer")
    def titles(self, ids: Iterable[str]) -> dict[str, str]:
        """The titles of those of these documents that exist and are not in the trash."""
        with self._store.read() as db:
            return documents.titles(db, self._store.id, ids)

    @allow("viewer")
    def counts(self) -> dict[str, int]:
        """How many are in each split, and in the trash."""
        store = self._store
        with store.read() as db:
            revision = store.settings(db).revision
            return dict(store.cached("counts", revision, lambda: documents.counts(db, store.id)))

    def states(self, filter: DocumentFilter = EVERY) -> Iterator[DocumentState]:
        """Stream one consistent view."""
        with whole_view(self._store) as db:
            keys = self._search(db, filter).keys()
            yield from load_states(db, keys, current_edition(self._store, db))

    @allow("viewer")
    def examples(
        self, splits: Sequence[Split] = (), ids: Iterable[str] | None = None, imported: bool = False
    ) -> Iterator[Example]:
        """Stream whole splits or, in their order, `ids`. Trashed and purged ones are left out."""
        with whole_view(self._store) if ids is None else self._store.read() as db:
            if ids is None:
                keys = self._search(db, DocumentFilter(splits=tuple(splits))).keys()
            else:
                wanted = list(ids)
                found = documents.by_id(db, self._store.id, wanted)
                headers = (found[id] for id in wanted if id in found)
                keys = [
                    header.key
                    for header in headers
                    if not header.trashed_at and (not splits or header.split in splits)
                ]
            for state in load_states(db, keys, current_edition(self._store, db), imported):
                yield state.example

    @allow("curator")
    def trash(self, ids: Iterable[str]) -> int:
        """Take documents out of every list, count and training, until they are restored."""
        return self._set_trashed(ids, now())

    @allow("curator")
    def restore(self, ids: Iterable[str]) -> int:
        return self._set_trashed(ids, None)

    @allow("admin")
    def purge(self, ids: Iterable[str] | None = None) -> int:
        """Delete trashed documents and their corrections for good: these, or all of them."""
        store = self._store
        with store.read() as db:
            keys = self._search(db, DocumentFilter(trashed=True)).keys() if ids is None else []
            for header in documents.require(db, store.id, ids or ()):
                if header.trashed_at is None:
                    raise InputError(f"{header.id!r} is not in the trash. Move it there first.")
                keys.append(header.key)

        purged: set[str] = set()

        def purge(db: Database, batch: list[int]) -> None:
            # Someone may have restored one in the meantime.
            if headers := [x for x in documents.by_key(db, batch) if x.trashed_at]:
                # First, so that the event comes after the corrections that go with them.
                self._record(db, "purge", "Purged {}.", headers)
                documents.purge(db, headers)
                store.touch(db)
                purged.update(header.id for header in headers)

        try:
            in_steps(store.write, keys, purge)
        finally:
            map_files.forget(store, purged)
        return len(purged)

    def _set_trashed(self, ids: Iterable[str], when: datetime | None) -> int:
        """Trash or restore in steps. A run that was stopped can simply be repeated."""
        store, moved = self._store, 0

        def to_move(headers: list[Header]) -> list[Header]:
            return [x for x in headers if (x.trashed_at is None) != (when is None)]

        with store.read() as db:
            current_edition(store, db)
            keys = [x.key for x in to_move(documents.require(db, store.id, ids))]

        def move(db: Database, batch: list[int]) -> None:
            nonlocal moved
            # Someone may have moved or purged one in the meantime.
            if headers := to_move(documents.by_key(db, batch)):
                documents.change(db, {x.key: {"trashed_at": when} for x in headers})
                refresh(store, db, current_edition(store, db), [x.key for x in headers])
                if when:
                    self._record(db, "trash", "Moved {} to the trash.", headers)
                else:
                    self._record(db, "restore", "Restored {} from the trash.", headers)
                moved += len(headers)

        in_steps(store.write, keys, move)
        return moved

    def _record(self, db: Database, kind: Kind, message: str, headers: list[Header]) -> None:
        what = counted(len(headers), "document")
        self._store.record_event(db, kind, message.format(what), documents=(x.id for x in headers))

    def _model_key(self, db: Database) -> int | None:
        return models.key_of(db, self._store.id, self._store.settings(db).active_model)

    def _search(self, db: Database, filter: DocumentFilter) -> Search:
        if filter.label is not None:
            successor = current_edition(self._store, db).aliases.get(filter.label)
            filter = replace(filter, label=successor or filter.label)
        by_model = filter.errors or filter.quality or filter.order != "oldest"
        store, model_key = self._store, self._model_key(db) if by_model else None
        id_index = store.cached("id_index", None, lambda: IdIndex(store.id))
        return Search(db, store.id, filter, model_key, id_index)
