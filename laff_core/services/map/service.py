"""The map: labels and a sample of segments in one space. A job draws it, once for each model."""

import random
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from laff_core.corpus.records import Field, Span
from laff_core.engine.results import Segment
from laff_core.errors import InputError
from laff_core.progress import Listener, Progress, portion
from laff_core.roles import allow
from laff_core.services.curation.similar.segment_index import text_vectors
from laff_core.services.documents import Documents
from laff_core.services.map.layout import layout
from laff_core.services.models import derived
from laff_core.services.models.predictions import Predictions
from laff_core.services.models.service import MAP, Models
from laff_core.services.state.edition import current_edition
from laff_core.services.wording import wording_key, words_of
from laff_core.store import blind, freshness, map_files
from laff_core.store.paging import batches
from laff_core.store.project_store import ProjectStore

if TYPE_CHECKING:
    from laff_core.engine.model import Model

MOST_SEGMENTS = 30_000
MOST_LABELS = 1500
# So that one long document cannot fill the map.
MOST_FROM_ONE_DOCUMENT = 200
_EXCERPT = 110

# How a segment's predicted labels compare with its assigned ones.
Outcome = Literal["agree", "missed", "extra", "unknown"]


class Point(NamedTuple):
    """A segment on the map. `labels` are its assigned ones or else its predicted, best first."""

    document: str
    position: int
    field: Field
    start: int
    end: int
    excerpt: str
    labels: list[str]
    noise: bool
    outcome: Outcome

    @property
    def span(self) -> Span:
        return Span(self.field, self.start, self.end)


@dataclass(frozen=True, eq=False)
class Map:
    """One drawing, by `model`. `labels` go from the most used on it to the least."""

    model: int
    segments: list[Point]
    labels: list[str]
    segment_places: NDArray[np.float32]
    label_places: NDArray[np.float32]
    # Differs between any two drawings.
    version: str
    # Where fewer/more stood.
    more: float = 0.0


class Maps:
    """The service that reads a project's map."""

    def __init__(self, store: ProjectStore) -> None:
        self._store = store

    @allow("viewer")
    def get(self) -> Map | None:
        """The active model's map or, until a "map" job has drawn that, the newest there is."""
        found = derived.newest(self._store, MAP)
        return found and derived.loaded(self._store, MAP, found[1], _load)

    @allow("viewer")
    def visible(self, drawn: Map) -> NDArray[np.bool_]:
        """Which segments' documents are not blind, and have been neither trashed nor purged."""

        def look() -> NDArray[np.bool_]:
            live = set(freshness.newer_than(db, store.id, 0)) - blind.ids(db, store.id)
            return np.array([point.document in live for point in drawn.segments])

        store = self._store
        with store.read() as db:
            return store.cached("map visible", (drawn.version, store.settings(db).revision), look)


def run_job(store: ProjectStore, params: dict[str, Any], listener: Listener) -> dict[str, Any]:
    """Draw the active model's map."""
    models = Models(store)
    number = models.get().number
    model, more = models.load(number), store.settings().more
    found = list(islice(_sample(store, number, listener), MOST_SEGMENTS))
    if not found:
        raise InputError("There is no text to draw a map of. Import some documents first.")
    points = [point for point, _ in found]
    listener(Progress("Laying out the map", 0.5))
    vectors = [text_vectors(model, [text for _, text in batch]) for batch in batches(found, 2000)]
    rows = _label_rows(store, model, points)
    places = layout(np.concatenate(vectors), model.label_vectors()[rows])
    listener(Progress("Saving the map", 0.98))
    with models.deriving(MAP, number) as folder:
        np.save(folder / "places.npy", places, allow_pickle=False)
        labels = [model.label_ids[row] for row in rows]
        map_files.write(
            folder, {"model": number, "more": more, "segments": points, "labels": labels}
        )
    return {"model": number, "segments": len(points), "labels": len(rows)}


def _sample(store: ProjectStore, number: int, listener: Listener) -> Iterator[tuple[Point, str]]:
    """Segments of documents in random order, with their text. Each wording comes once."""
    chance, ids, seen = random.Random(0), Documents(store).ids(), set[int]()
    chance.shuffle(ids)
    for done, batch in enumerate(batches(ids, 100)):
        fraction = max(100 * done / len(ids), len(seen) / MOST_SEGMENTS)
        portion(listener, 0, 0.5)(Progress("Reading documents", fraction))
        examples = list(Documents(store).examples(ids=batch))
        predictions = Predictions(store).examples(examples, model=number, assign=True)
        for example, prediction in zip(examples, predictions, strict=True):
            count = len(example.spans)
            for position in sorted(chance.sample(range(count), min(count, MOST_FROM_ONE_DOCUMENT))):
                text = example.quote(example.spans[position])
                if (key := wording_key(words_of(text))) not in seen:
                    seen.add(key)
                    yield _point(example.id, position, prediction.segments[position], text), text


def _point(document: str, position: int, segment: Segment, text: str) -> Point:
    selected = [guess.id for guess in segment.predicted if guess.selected]
    labels: list[str] = selected
    outcome: Outcome = "unknown"
    if segment.assigned is not None:
        labels = sorted(segment.assigned, key=lambda id: [*selected, id].index(id))
        missed, extra = set(labels) - set(selected), set(selected) - set(labels)
        outcome = "missed" if missed else "extra" if extra else "agree"
    line = " ".join(text.split())
    excerpt = line if len(line) <= _EXCERPT else line[: _EXCERPT - 1].rstrip() + "…"
    place = (segment.field, segment.start, segment.end)
    return Point(document, position, *place, excerpt, labels, segment.noise, outcome)


def _label_rows(store: ProjectStore, model: "Model", points: list[Point]) -> list[int]:
    """The labels in use, those with most segments on the map first."""
    live, uses = current_edition(store).by_id, dict.fromkeys(model.label_ids, 0)
    for point in points:
        for label in point.labels:
            uses[label] = uses.get(label, 0) + 1
    weights = {
        row: (uses[id], model.label_counts.get(id, 0))
        for row, id in enumerate(model.label_ids)
        if id in live
    }
    rows = sorted(weights, key=weights.__getitem__, reverse=True)
    return [row for row in rows if any(weights[row])][:MOST_LABELS]


def _load(folder: Path) -> Map:
    stored, places = map_files.read(folder), np.load(folder / "places.npy")
    points = [Point(*row) for row in stored["segments"]]
    version = f"{stored['model']}-{derived.stamp(folder)[2]}"
    segment_places, label_places = np.split(places, [len(points)])
    return Map(
        stored["model"],
        points,
        stored["labels"],
        segment_places,
        label_places,
        version,
        stored.get("more", 0),
    )
