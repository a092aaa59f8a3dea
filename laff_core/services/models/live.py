"""The live model: the active one, with every sentence correction and banned cue up to now."""

import threading
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from laff_core.services.documents import Documents
from laff_core.services.models.increment import saved_versions
from laff_core.services.models.info import ModelInfo
from laff_core.services.models.service import ModelName, Models
from laff_core.services.state.document import TRAINING_SPLITS, load_states
from laff_core.services.state.edition import current_edition
from laff_core.store import freshness
from laff_core.store.paging import batches
from laff_core.store.project_store import ProjectStore

if TYPE_CHECKING:
    from laff_core.engine.learner.segments import EncodedSegments
    from laff_core.engine.model import Model

# Only the latest corrections are read for it. It takes a sample of them in any case.
MOST_CORRECTIONS = 15_000
BACKGROUND_DOCUMENTS, AMPLE_BACKGROUND = 30, 300


class Unlearned(NamedTuple):
    """What a stored model has yet to learn."""

    segments: Sequence["EncodedSegments"] = ()
    # Documents whose corrections have changed since, or count no longer.
    outdated: frozenset[str] = frozenset()
    banned_cues: Mapping[str, Sequence[str]] = {}

    def apply(self, model: "Model") -> "Model":
        if self.segments or self.outdated:
            model = model.taught(self.segments, self.outdated)
        return model.banning(self.banned_cues) if self.banned_cues else model


def background(store: ProjectStore, model: "Model") -> list["EncodedSegments"]:
    """Segments of a fixed sample of documents, if the model's learner lacks such."""
    segments = model.corrected_segments
    if segments and (~segments.corrected).sum() >= AMPLE_BACKGROUND:
        return []
    with store.read() as db:
        sample = freshness.sample(db, store.id, TRAINING_SPLITS, BACKGROUND_DOCUMENTS)
    known = set(segments.documents if segments else ())
    ids = [id for id, _ in sample if id not in known]
    return model.background(Documents(store).examples(ids=ids))


class _LiveModelCache:
    """One stored model's live form. It reads again only the documents that have changed."""

    def __init__(self, store: ProjectStore, info: ModelInfo) -> None:
        self._store, self._info = store, info
        self._lock = threading.Lock()
        self._versions: dict[str, tuple[int, int]] = {}
        self._read: list[EncodedSegments] = []
        # For each document in `_read`, all that its segments were read from.
        self._sources: dict[str, object] = {}
        self._sample: list[tuple[str, int]] = []
        self._background: list[EncodedSegments] = []
        self._unlearned = Unlearned()
        self._latest: tuple[int, Unlearned, Model] | None = None

    def current(self) -> tuple[Unlearned, "Model"]:
        with self._lock:
            revision = self._store.settings().revision
            if self._latest is None or self._latest[0] != revision:
                stored = Models(self._store).load(self._info.number)
                # If a fit fails, the next call must not take the last one for current.
                last, self._latest = self._latest, None
                # Most changes to a project teach nothing, and the fitted learner then stays.
                changed = self._catch_up(stored)
                model = last[2] if last and not changed else self._fitted(stored)
                self._latest = revision, self._unlearned, model
            return self._latest[1:]

    def _fitted(self, stored: "Model") -> "Model":
        model = self._unlearned.apply(stored)
        # Here, so that threads do not each fit their own.
        _ = model.learner
        return model

    def _catch_up(self, stored: "Model") -> bool:
        from laff_core.engine.learner.segments import EncodedSegments

        store, since, before = self._store, self._info.last_correction, self._unlearned
        segments = stored.corrected_segments
        read, learned = (
            set(segments.documents if segments else ()),
            segments and segments.corrected_documents(),
        )
        with store.read() as db:
            edition = current_edition(store, db)
            every = freshness.sentence_corrections(db, store.id)
            training = [x for x in every if x.split in TRAINING_SPLITS and not x.trashed]
            # A model from before the sentence learner keeps its scores until there is news.
            news = "cues" in stored.scorer.signals or any(x.entry > since for x in training)
            wanted, count = {}, 0
            for x in training if news else ():
                if count < MOST_CORRECTIONS and (x.entry > since or x.id not in (learned or ())):
                    wanted[x.id], count = x, count + x.entries
            versions = {id: (x.entry, x.content_key) for id, x in wanted.items()}
            stale = {id for id, old in self._versions.items() if versions.get(id) != old}
            keys = [
                wanted[id].key for id in reversed(wanted) if id in stale or id not in self._versions
            ]
            examples = [x.example for some in batches(keys) for x in load_states(db, some, edition)]
            sample = (
                freshness.sample(db, store.id, TRAINING_SPLITS, BACKGROUND_DOCUMENTS)
                if wanted
                else []
            )
        # An edit to a document's own labels seldom changes its segments' verdicts.
        sources = {x.id: (wanted[x.id].content_key, x.spans, x.corrections) for x in examples}
        same = {id for id, source in sources.items() if self._sources.get(id) == source}
        stale, examples = stale - same, [x for x in examples if x.id not in same]
        moved = list(versions) != list(self._versions)
        parts = [part.without(stale) for part in self._read] + stored.observe(examples)
        # In the log's order, so that every process has the same learner however it got there.
        self._read = (
            [EncodedSegments.joined(parts).in_order_of(reversed(wanted))] if any(parts) else []
        )
        self._sources = {id: sources.get(id, self._sources.get(id)) for id in wanted}
        if resampled := sample != self._sample:
            self._sample, self._background = sample, background(store, stored) if sample else []
        usual = [part.without(wanted) for part in self._background]
        logged = {x.id for x in every}
        gone = logged - {x.id for x in training} | self._purged(stored, logged)
        self._versions, self._unlearned = (
            versions,
            Unlearned(
                usual + self._read,
                frozenset(read & (gone | wanted.keys())),
                edition.banned_cues,
            ),
        )
        return bool(stale or moved or resampled) or before.outdated != self._unlearned.outdated

    def _purged(self, stored: "Model", logged: set[str]) -> set[str]:
        """The documents whose corrections it learned here, and the log no longer has."""
        segments = stored.corrected_segments
        missing = segments.corrected_documents() - logged if segments else frozenset()
        # The others came with an imported model.
        own = saved_versions(self._store, self._info.number) if missing else {}
        return {id for id in missing if id in own}


def unlearned(store: ProjectStore, model: ModelName = None) -> Unlearned:
    """What `live_model` adds to the stored one."""
    return _cache(store, None).current()[0] if model is None else Unlearned()


def live_model(store: ProjectStore, model: ModelName = None) -> "Model":
    """The live model or, if one is named, that model alone."""
    return live_form(store, None) if model is None else Models(store).load(model)


def live_form(store: ProjectStore, model: ModelName) -> "Model":
    """Any stored model, with what it has yet to learn."""
    return _cache(store, model).current()[1]


def _cache(store: ProjectStore, model: ModelName) -> _LiveModelCache:
    info = Models(store).get(model)
    version = info.key, info.created_at, store.settings().vocabulary_revision
    return store.cached(("live model", info.active), version, lambda: _LiveModelCache(store, info))
