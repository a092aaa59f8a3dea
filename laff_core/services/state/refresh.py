"""Refreshing the denormalised columns that lists and filters use."""

from collections.abc import Iterable

from laff_core.corpus.examples import Verdict
from laff_core.evaluation.rankings import Ranking
from laff_core.services.state.document import load_states
from laff_core.services.state.edition import Edition
from laff_core.services.state.verdicts import rules_out
from laff_core.store import documents, predictions
from laff_core.store.paging import batches
from laff_core.store.project_store import ProjectStore
from laff_core.store.workspace import Database


def errors(ranking: Ranking, verdict: Verdict, edition: Edition) -> tuple[int, int]:
    """How many right labels were not selected, and how many wrong ones were."""
    selected = edition.current(id for id, _, chosen in ranking if chosen)
    return len(verdict.accepted.difference(selected)), sum(rules_out(verdict, x) for x in selected)


def refresh(store: ProjectStore, db: Database, edition: Edition, keys: Iterable[int]) -> None:
    """Recompute these documents' columns from their states.

    Call this in the transaction that changed these documents, their log or their labels.
    """
    for batch in batches(load_states(db, keys, edition)):
        states = {state.header.key: state for state in batch}
        columns = {
            key: {
                "split": state.split,
                "labels": state.label_ids,
                "review": state.review,
                "confirmed_at": state.confirmed_at,
                "unanchored": len(state.unanchored),
                "double_indexing": state.double_indexing and state.double_indexing.stage,
                "finished_by": state.double_indexing and state.double_indexing.finished_by,
            }
            for key, state in states.items()
        }
        documents.change(db, columns)
        indexed = [
            (key, "trash" if state.trashed else state.split, state.label_ids)
            for key, state in states.items()
        ]
        documents.relabel(db, store.id, indexed)
        recounted = [
            (model, key, *errors(ranking, states[key].example.labels, edition))
            for model, key, ranking in predictions.of_documents(db, list(states))
        ]
        predictions.recount(db, recounted)
    store.touch(db)
