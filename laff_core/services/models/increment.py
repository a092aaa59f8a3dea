"""What an update has to read: the documents that changed, and a sample of the others."""

import json
import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

from laff_core.corpus.examples import TrainingSet
from laff_core.engine.settings import Settings
from laff_core.services.models import derived
from laff_core.services.models.info import ModelInfo
from laff_core.services.models.service import Models
from laff_core.store import documents, models
from laff_core.store.documents import Header
from laff_core.store.project_store import ProjectStore

if TYPE_CHECKING:
    from laff_core.engine.model import Model

_NAME, _FILE = "versions", "versions.json"


@dataclass(frozen=True)
class Base:
    """The model that an update builds on, and the documents that it knows."""

    model: "Model"
    settings: Settings
    # A hash of each of this project's documents as it learned them, by id.
    versions: Mapping[str, str]
    # Those of an imported model's documents that this project lacks.
    inherited: frozenset[str]

    @classmethod
    def of(cls, store: ProjectStore, info: ModelInfo, settings: Settings) -> Self:
        model, versions = Models(store).load(info.number), saved_versions(store, info.number)
        return cls(model, settings, versions, inherited(store, info, model) - versions.keys())

    def select(
        self, headers: Sequence[Header], versions: Mapping[str, str], vocabulary: TrainingSet
    ) -> tuple[list[Header], frozenset[str]]:
        """Of the training documents, those to read, and the ids of the base's that just stand."""
        from laff_core.engine.recipes.updating import mismatch, obstacle_to_updating, replays

        if mismatch(self.model, vocabulary, self.settings):
            return list(headers), frozenset()
        same = [x for x in headers if self.versions.get(x.id) == versions[x.id]]
        total = max(len(headers), len(self.versions))
        changed = total - len(same)
        # An imported model is built on until the project has more labelled documents of its own.
        own = sum(header.imported_complete or header.split == "train" for header in headers)
        if own >= len(self.inherited) and (
            self.inherited
            or obstacle_to_updating(self.model, vocabulary, self.settings, changed, total)
        ):
            return list(headers), frozenset()
        # Corrected ones are always read, since their residuals are fitted anew.
        plain = [
            x.id for x in same if not x.corrected and x.id in self.model.scorer.documents.id_set
        ]
        random.Random(self.settings.seed).shuffle(plain)
        skipped = frozenset(plain[replays(changed) :])
        return [x for x in headers if x.id not in skipped], skipped | self.inherited


def inherited(store: ProjectStore, info: ModelInfo, model: "Model") -> frozenset[str]:
    """The documents that a model learned in another project, and that this one lacks."""
    corrected = model.corrected_segments.corrected_documents() if model.corrected_segments else ()
    known = model.scorer.documents.id_set.union(corrected)
    with store.read() as db:
        if len(models.trained_on(db, info.key)) >= len(known):
            return frozenset()
        return known - documents.by_id(db, store.id, known).keys()


def saved_versions(store: ProjectStore, model: int) -> Mapping[str, str]:
    """Those of the documents that a model learned in this project."""
    if (folder := Models(store).derived(_NAME, model)) is None:
        return {}
    return derived.loaded(store, _NAME, folder, lambda x: json.loads((x / _FILE).read_bytes()))


def save_versions(store: ProjectStore, model: int, versions: Mapping[str, str]) -> None:
    """Without them, the next update only has more to read."""
    with Models(store).deriving(_NAME, model) as folder:
        (folder / _FILE).write_text(json.dumps(versions))
