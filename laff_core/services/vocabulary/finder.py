"""A project's label search, kept in step with its vocabulary."""

from threading import Lock, Thread

from laff_core.roles import allow
from laff_core.services.models.service import Models
from laff_core.services.vocabulary.search import Hit, LabelSearch
from laff_core.services.vocabulary.service import Vocabulary
from laff_core.store.project_store import ProjectStore


class LabelFinder:
    def __init__(self, store: ProjectStore) -> None:
        self._store = store
        self._building = store.cached("label search lock", None, Lock)

    @allow("viewer")
    def find(self, query: str, limit: int = 10) -> list[Hit]:
        """The best labels in use for what has been typed so far."""
        return self._index().find(query, limit)

    @allow("viewer")
    def prepare(self) -> None:
        """Build the index in the background, so that the first search need not wait for it."""
        Thread(target=self._index, daemon=True).start()

    def _index(self) -> LabelSearch:
        store, vocabulary = self._store, Vocabulary(self._store)
        model = Models(store).active()
        # Frequencies move with every correction, too often to rebuild for. A new model does it.
        version = (store.settings().vocabulary_revision, model and model.number)
        with self._building:
            return store.cached(
                "label search",
                version,
                lambda: LabelSearch(vocabulary.labels(), vocabulary.counts()),
            )
