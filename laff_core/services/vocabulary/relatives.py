"""A label's broader, narrower and related terms, with their scores for one document."""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from laff_core.corpus.examples import Verdict
from laff_core.roles import allow
from laff_core.services.documents import Documents
from laff_core.services.models.predictions import Predictions
from laff_core.services.state.display_names import display_names
from laff_core.services.state.edition import Edition, current_edition
from laff_core.store.project_store import ProjectStore

# Of one label and kind. A flat vocabulary may have thousands of terms under one.
MOST_SCORED = 200


class Relative(NamedTuple):
    """`score` is None for a label that the model lacks, and where suggestions are hidden."""

    id: str
    name: str
    score: float | None


class Relatives:
    """The terms that an indexer might take in a label's place."""

    def __init__(self, store: ProjectStore) -> None:
        self._store = store

    @allow("viewer")
    def of(
        self, labels: Iterable[str], document: str, strategy: str | None = None
    ) -> dict[str, dict[str, list[Relative]]]:
        """For each label: its "broader", "narrower" and "related" terms, likeliest first."""
        edition = current_edition(self._store)
        found = {id: _relatives(edition, id) for id in labels}
        every = frozenset(x for kinds in found.values() for ids in kinds.values() for x in ids)
        scores = self._scores(document, every, strategy)
        names = display_names(self._store, every)

        def ranked(ids: list[str]) -> list[Relative]:
            terms = (Relative(id, names[id], scores.get(id)) for id in ids)
            return sorted(terms, key=lambda x: (-(x.score or 0), x.name))

        return {id: {kind: ranked(x) for kind, x in kinds.items()} for id, kinds in found.items()}

    def _scores(self, id: str, labels: frozenset[str], strategy: str | None) -> dict[str, float]:
        documents = Documents(self._store)
        if not labels or self._store.settings().active_model is None or documents.is_blind(id):
            return {}
        # A model scores a document's known labels, however unlikely they are.
        example = replace(documents.get(id).example, labels=Verdict(labels))
        found = Predictions(self._store).document(example, strategy=strategy)
        return {x.id: round(float(x.score), 3) for x in (*found.labels, *found.missed)}


def _relatives(edition: Edition, id: str) -> dict[str, list[str]]:
    label = edition.by_id.get(id)
    kinds = {
        "broader": label.parents if label else (),
        "narrower": edition.children.get(id, ()),
        "related": edition.related(id),
    }
    return {
        kind: [x for x in dict.fromkeys(ids) if x in edition.by_id][:MOST_SCORED]
        for kind, ids in kinds.items()
    }
