"""The documents that a release is worked out from: those held back, and those that wait."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from laff_core.evaluation.rankings import Ranking
from laff_core.evaluation.risk_control import Tallies
from laff_core.progress import Listener
from laff_core.services.models.held_out import divide
from laff_core.services.models.info import ModelInfo
from laff_core.services.models.predictions import Predictions
from laff_core.services.models.service import Models
from laff_core.services.state import splits
from laff_core.services.state.edition import current_edition
from laff_core.store import document_streams, documents, models, predictions
from laff_core.store.project_store import ProjectStore
from laff_core.store.workspace import Database

# More would take long to tag, and narrow the bounds by less than a point.
MOST_TO_CALIBRATE = 5_000


class Candidate(NamedTuple):
    """A waiting document that nobody has started on, with the active model's suggestions."""

    key: int
    id: str
    quality: float
    ranking: Ranking


@dataclass(frozen=True)
class Calibration:
    """A model's results on documents that it was not fitted to, and its candidates for release."""

    held_back: Tallies
    candidates: list[Candidate]
    # The keys of the documents of either kind that it has yet to tag.
    untagged: list[int]


def calibration(store: ProjectStore, db: Database, model: ModelInfo) -> Calibration:
    version = model.key, model.created_at, store.settings(db)
    truths = store.cached("calibration", version, lambda: _held_back(store, db, model))
    waiting = documents.unstarted(db, store.id)
    stored = predictions.of_model(db, model.key, [*truths, *waiting])
    tagged = {key: (x.quality, x.labels) for key, x in stored.items() if x.quality is not None}
    return Calibration(
        Tallies.of((*tagged[key], truth) for key, truth in truths.items() if key in tagged),
        [Candidate(key, id, *tagged[key]) for key, id in waiting.items() if key in tagged],
        [key for key in (*truths, *waiting) if key not in tagged],
    )


def run_job(store: ProjectStore, params: dict[str, Any], listener: Listener) -> dict[str, Any]:
    """Tag what `calibration` lacks for the active model."""
    model = Models(store).get()
    with store.read() as db:
        keys = calibration(store, db, model).untagged
    Predictions(store).tag_keys(keys, model.number, listener)
    return {"tagged": len(keys)}


def _held_back(store: ProjectStore, db: Database, model: ModelInfo) -> dict[int, frozenset[str]]:
    """The imported labels of test, and of the part of dev that only checks.

    Documents that have no label count too, since the inbox will have such as well.
    """
    test = document_streams.split_rows(db, store.id, "test")
    keys = {*divide(db, store.id)[2], *(x.key for x in test if x.imported_complete)}
    headers = documents.by_key(db, sorted(keys - models.seen(db, model.key)))
    headers.sort(key=lambda header: (splits.draw(header.family, "release"), header.key))
    edition = current_edition(store, db)
    return {
        x.key: frozenset(edition.current(x.imported_labels)) for x in headers[:MOST_TO_CALIBRATE]
    }
