"""A project's label search, kept in step with its vocabulary."""

from threading import Lock, Thread

from laff_core.roles import allow
from laff_core.services.models.service import Models
from laff_core.services.state.edition import current_edition
from laff_core.services.vocabulary.search import DefinitionSearch, Hit, LabelSearch
from laff_core.services.vocabulary.service import Vocabulary
from laff_core.store.project_store import ProjectStore


class LabelFinder:
    """Search as you type, with indexes that are built once for each edition of the vocabulary."""

    def __init__(self, store: ProjectStore) -> None:
        self._store = store
        self._building = store.cached("label search lock", None, Lock)

    @allow("viewer")
    def find(self, query: str, limit: int = 10) -> list[Hit]:
        """The best labels in use for what has been typed so far. Definitions fill up the list."""
        terms, language = self._terms(), current_edition(self._store).language
        hits = terms.find(query, limit, language)
        if len(hits) < limit:
            found = {hit.id for hit in hits}
            others = [id for id in self._definitions().find(query, limit) if id not in found]
            hits += filter(None, (terms.by_definition(id, query, language) for id in others))
        return hits[:limit]

    @allow("viewer")
    def prepare(self) -> None:
        """Build the indexes in the background, so that the first search need not wait for them."""
        Thread(target=lambda: (self._terms(), self._definitions()), daemon=True).start()

    def _definitions(self) -> DefinitionSearch:
        store, edition = self._store, current_edition(self._store)
        name = "definition search", edition.language
        # A lock of its own, so that a search which names satisfy does not wait for this.
        with store.cached("definition search lock", None, Lock):
            return store.cached(name, edition.revision, lambda: DefinitionSearch(edition.labels))

    def _terms(self) -> LabelSearch:
        store, vocabulary = self._store, Vocabulary(self._store)
        model = Models(store).active()
        # Frequencies move with every correction, too often to rebuild for. A new model does it.
        version = (store.settings().vocabulary_revision, model and model.number)
        with self._building:
            return store.cached(
                "label search",
                version,
                lambda: LabelSearch(current_edition(store).original.labels, vocabulary.counts()),
            )
