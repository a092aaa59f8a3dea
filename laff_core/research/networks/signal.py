"""One of the papers' networks, as the only signal of a model."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import torch

from laff_core.engine.arrays import Array, Csr, sigmoid
from laff_core.engine.batch import Batch
from laff_core.engine.encoders.loading import load_encoder
from laff_core.engine.files import NamedArrays, StoredModel, prefixed, require
from laff_core.engine.lexicon import Lexicon
from laff_core.engine.results import Neighbour
from laff_core.engine.scores import BALLOT, Scores, extend, pool
from laff_core.engine.signals.base import (
    Columns,
    PrimarySignal,
    TrainingDocuments,
)
from laff_core.engine.signals.neighbours import NearestDocuments
from laff_core.research.networks.aplc import AplcNetwork
from laff_core.research.networks.base import PaperNetwork
from laff_core.research.networks.derivation import Derivation, DocumentMapping
from laff_core.research.networks.interaction import InteractionNetwork

NETWORKS: dict[str, Any] = {x.name: x for x in (InteractionNetwork, AplcNetwork)}
SEARCH_SETTINGS = ("probes", "neighbours", "neighbour_labels")


@dataclass(frozen=True)
class PaperScores(Scores):
    """One document's scores, where a segment's logit is already the log odds of the label."""

    documents: TrainingDocuments
    noise_logits: Array  # [segments], or empty if the network does not judge NOISE
    # Where the thesis derives labels: each segment's neighbours, and [segments, n] their labels.
    nearest: NearestDocuments | None = None
    derived: Array | None = None

    def placement(self, weights: Array) -> Array:
        return super().placement(weights) if self.derived is None else self.derived

    def segment_probabilities(self, document_logits: Array, placement: Array) -> Array:
        return sigmoid(self.segment_logits)

    def segment_thresholds(self, probabilities: Array, tuned: float) -> Array:
        """In the thesis a segment is NOISE exactly if NOISE is its top label, whatever the odds."""
        if not len(self.noise_logits):
            return super().segment_thresholds(probabilities, tuned)
        top = probabilities[:, : self.ranked].max(1)
        noisy = self.noise_logits > self.segment_logits[:, : self.ranked].max(1)
        above, below = np.maximum(tuned, 1.001 * top), np.minimum(tuned, 0.999 * top)
        return np.where(noisy, above, below)[:, None]

    def sources(self, segment: int, slots: dict[str, int]) -> dict[str, list[Neighbour]] | None:
        if self.nearest is None or self.derived is None:
            return None
        rows, similarities = self.nearest.rows[segment], self.nearest.similarities[segment]
        labels = self.documents.labels
        return {
            id: [
                Neighbour(self.documents.ids[row], float(similarity))
                for row, similarity in zip(rows, similarities, strict=True)
                if similarity > 0
                and self.candidates[0, slot]
                in labels.columns[labels.indptr[row] : labels.indptr[row + 1]]
            ]
            for id, slot in slots.items()
            if self.derived[segment, slot]
        }


class PaperSignal(PrimarySignal):
    """A trained `PaperNetwork` on the CPU. Its recipe trains it, always from the start."""

    one_at_a_time = True

    def __init__(
        self,
        network: PaperNetwork,
        documents: TrainingDocuments,
        directions: Array,
        derivation: Derivation | None = None,
    ) -> None:
        self.network, self.encoder = network.cpu().eval(), network.encoder
        self.documents, self.directions, self.derivation = documents, directions, derivation
        if derivation:
            derivation.mapping.cpu().eval()
        if network.whole:
            cut = network.name == "aplc" and network.encoder.contextual
            self.caveat = (
                "This model learned from whole documents. It scores each segment on its own, as if "
                "that were a document, so the segments do not add up to the document's labels."
            ) + " Those come from the opening of the text alone." * cut

    @torch.no_grad()
    def score(self, batch: Batch, count: int, boosts: Csr | None, forced: Csr | None) -> Scores:
        """One document. Every segment's ballot is among the candidates, however many that makes.

        Labels are derived only when some are `forced`, since that takes a second encoder.
        """
        outputs = self.network.outputs(batch.bags, torch.from_numpy(batch.vectors))
        width = len(outputs.document)
        picked = [
            outputs.document.topk(min(count, width)).indices.numpy(),
            outputs.segments.topk(min(BALLOT, width)).indices.numpy().ravel(),
            *([] if boosts is None else [boosts.columns]),
        ]
        candidates = np.unique(np.concatenate(picked))[None]
        ranked = candidates.shape[1]
        if forced is not None:
            candidates = extend(candidates, forced)
        document, segments, attention = (
            logits.numpy().take(candidates[0], -1) for logits in outputs[:3]
        )
        scores = PaperScores(
            batch.segment_starts,
            candidates,
            ranked,
            document[None],
            segments,
            pool(attention, batch.segment_starts)[1],
            np.full(segments.shape, -1, np.int32),
            np.full(segments.shape, -1, np.int8),
            self.documents,
            outputs.noise.numpy(),
        )
        if self.derivation is None or forced is None:
            return scores
        nearest = self.derivation.nearest(batch.bags)
        derived = self.derivation.provisional(nearest, self.documents.labels, width)[
            :, candidates[0]
        ]
        return replace(scores, nearest=nearest, derived=derived.toarray("C").astype(np.float32))

    def features(self, batch: Batch, scores: Scores, earlier: Mapping[str, Array]) -> Columns:
        """None, since the papers have no ranker."""
        return {}

    def describe(self) -> dict[str, Any]:
        described = {"network": self.network.name, "shape": self.network.shape}
        if self.derivation:
            described["derivation"] = {x: getattr(self.derivation, x) for x in SEARCH_SETTINGS}
        return described

    def save(self) -> NamedArrays:
        arrays = prefixed("network", self.network.state_dict())
        arrays["labels/directions"] = self.directions
        if found := self.derivation:
            search = {"centres": found.centres, "points": found.points, "rows": found.rows}
            arrays |= prefixed("derivation", search) | prefixed(
                "mapping", found.mapping.state_dict()
            )
        return arrays

    @classmethod
    def load(cls, stored: StoredModel, lexicon: Lexicon, documents: TrainingDocuments) -> Self:
        described, labels = stored.description["scorer"], stored.label_count
        shape, width = described["shape"], stored.arrays["labels/directions"].shape[-1]
        require(shape.get("labels", sum(shape.get("sizes", ()))) == labels, "network")
        directions = stored.floats("labels/directions", labels, width)
        network = NETWORKS[described["network"]](load_encoder(stored, "network", width), **shape)
        network.load_state_dict(stored.tensors("network"), assign=True)
        derivation = None
        if "derivation" in described:
            centres, points = (
                stored.arrays["derivation/centres"],
                stored.arrays["derivation/points"],
            )
            rows = stored.indices("derivation/rows", len(points), len(documents.ids))
            mapping = DocumentMapping(load_encoder(stored, "mapping", width), points.shape[1])
            mapping.load_state_dict(stored.tensors("mapping"), assign=True)
            derivation = Derivation(mapping, centres, points, rows, **described["derivation"])
        return cls(network, documents, directions, derivation)
