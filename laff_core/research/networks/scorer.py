"""Scores a document with one of the papers' networks, and with nothing else."""

from collections.abc import Sequence

import numpy as np
import torch

from laff_core.corpus.records import Label
from laff_core.engine.arrays import Array, Rows
from laff_core.engine.neighbours import Nearest
from laff_core.engine.reading import Reading
from laff_core.engine.scores import (
    BALLOT,
    CANDIDATES,
    BaseScorer,
    Scores,
    Seen,
    Vectors,
    extend,
    pool,
)
from laff_core.research.networks.base import PaperNetwork
from laff_core.research.networks.derivation import Derivation


class PaperScorer(BaseScorer):
    """It uses no name matches or similar documents, so it gives none as evidence."""

    one_at_a_time = True

    def __init__(
        self,
        labels: Sequence[Label],
        network: PaperNetwork,
        memory: Seen,
        directions: Array,
        derivation: Derivation | None = None,
    ) -> None:
        super().__init__(labels, network.encoder, memory.labels)
        self.network, self.memory = network.cpu().eval(), memory
        self.directions, self.derivation = directions, derivation
        if derivation:
            derivation.mapping.cpu().eval()

    def encode(self, reading: Reading) -> Vectors:
        """Every segment's vector."""
        plain = self.encoder.explain(reading.bags)
        return Vectors(plain, plain.texts)

    @torch.no_grad()
    def score(
        self,
        reading: Reading,
        vectors: Vectors,
        *,
        count: int = CANDIDATES,
        urged: Rows | None = None,
        wanted: Rows | None = None,
    ) -> Scores:
        """One document. Every segment's ballot is among the candidates, however many that makes.

        Labels are derived only when some are `wanted`, since that takes a second encoder.
        """
        outputs = self.network.outputs(reading.bags, torch.from_numpy(vectors.placed))
        width = len(outputs.document)
        picked = [
            outputs.document.topk(min(count, width)).indices.numpy(),
            outputs.segments.topk(min(BALLOT, width)).indices.numpy().ravel(),
            *([] if urged is None else [urged.columns]),
        ]
        candidates = np.unique(np.concatenate(picked))[None]
        ranked = candidates.shape[1]
        if wanted is not None:
            candidates = extend(candidates, wanted)
        document, segments, attention = (
            logits.numpy().take(candidates[0], -1) for logits in outputs[:3]
        )
        scores = Scores(
            reading.segment_starts,
            reading.in_title,
            candidates,
            ranked,
            document[None],
            segments,
            pool(attention, reading.segment_starts)[1],
            np.zeros_like(segments),
            reading.mentions,
            np.full(segments.shape, -1, np.int32),
            np.full(segments.shape, -1, np.int8),
            np.zeros_like(document[None]),
            Nearest(np.zeros((1, 1), np.int64), np.zeros((1, 1), np.float32)),
            direct=True,
            noise_logits=outputs.noise.numpy(),
        )
        if self.derivation is None or wanted is None:
            return scores
        sources = self.derivation.nearest(reading.bags)
        derived = self.derivation.provisional(sources, self.memory.labels, width)[:, candidates[0]]
        return scores._replace(derived=derived.toarray("C").astype(np.float32), sources=sources)
