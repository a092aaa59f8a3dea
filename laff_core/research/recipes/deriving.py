"""The thesis's section 4.1: from documents' labels to a training set of segments."""

from typing import NamedTuple

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from laff_core.engine.arrays import Array, Csr, row_ids
from laff_core.engine.encoders.base import Encoder
from laff_core.engine.settings import Settings
from laff_core.engine.training.loop import Schedule, fit_network
from laff_core.engine.training.objective import Objective, ParameterGroup
from laff_core.engine.training.targets import RIGHT, UNKNOWN, WRONG, Targets, Verdicts
from laff_core.engine.vector_search import k_means
from laff_core.progress import Listener, Progress, ignore, portion
from laff_core.research.networks.derivation import (
    Derivation,
    DocumentMapping,
    distance,
    mean_label_vectors,
)
from laff_core.research.recipes.common import Corpus

RATE = 2e-3
AT_ONCE = 4_096
DOCUMENTS_A_CLUSTER = 100  # At least, so that a cluster has neighbours to offer.


class MappingObjective(Objective):
    """Algorithm 1: bring each document to the mean of its labels' vectors."""

    network: DocumentMapping

    def __init__(self, corpus: Corpus, encoder: Encoder, label_vectors: Tensor) -> None:
        width = label_vectors.shape[1]
        network = DocumentMapping(encoder, width).to(corpus.setup.device)
        super().__init__(network, encoder, corpus.dataset, corpus.targets, corpus.setup)
        self.texts = encoder.join_segments(corpus.dataset.bags, corpus.dataset.segment_starts)
        self.pieces = np.diff(self.texts.indptr)
        # With components of about 1, both parts of the Huber loss come into play.
        self._goals = mean_label_vectors(corpus.held, width**0.5 * label_vectors.numpy())

    def loss(self, documents: Array) -> Tensor:
        """Equation 4.3."""
        points = self.network(self.encoder.perturb(self.texts.take(documents), self.random))
        return distance(points, self.tensor(self._goals[documents]))

    def groups(self) -> list[ParameterGroup]:
        """The layers after the encoder."""
        return [{"params": self.network.layers.parameters(), "lr": RATE}]


def mapping_schedule(documents: int, settings: Settings) -> Schedule:
    """The schedule that trains the mapping.

    The mapping is cheap on any encoder that is not being fine-tuned.
    """
    return Schedule.suiting(documents, 2 if settings.encoding == "fine-tuned" else 5, settings)


def fit_derivation(corpus: Corpus, label_vectors: Tensor, listener: Listener) -> Derivation:
    """Train the mapping, and cluster the labelled documents where it puts them."""
    settings, labelled = corpus.setup.settings, np.flatnonzero(np.diff(corpus.held.indptr))
    encoder = corpus.setup.new_encoder(corpus.dataset.bags)
    objective = MappingObjective(corpus, encoder, label_vectors)
    encoder.precompute(objective.texts, portion(listener, 0, 0.3))

    def report(progress: Progress) -> None:
        listener(Progress("Mapping documents to labels", 0.3 + 0.6 * progress.fraction))

    fit_network(objective, labelled, mapping_schedule(len(labelled), settings), None, report)
    points = []
    for first in range(0, len(labelled), AT_ONCE):
        listener(Progress("Clustering documents", 0.9 + 0.1 * first / len(labelled)))
        with torch.no_grad():
            mapped = objective.network(objective.texts.take(labelled[first : first + AT_ONCE]))
        points.append(mapped.cpu().numpy())
    usual = min(50 if len(labelled) < 100_000 else 100, len(labelled) // DOCUMENTS_A_CLUSTER + 1)
    every = np.concatenate(points)
    centres = k_means(every, min(settings.clusters or usual, len(labelled)), settings.seed)
    search = settings.probes, settings.neighbours, settings.neighbour_labels
    return Derivation(objective.network, centres, every, labelled, *search)


def derive(corpus: Corpus, derivation: Derivation, listener: Listener = ignore) -> sparse.csr_array:
    """[segments, labels]: the neighbours' labels that the segment's own document also has."""
    document, held = row_ids(corpus.dataset.segment_starts), corpus.held
    own, parts = held.matrix(corpus.width), []
    for first in range(0, len(document), AT_ONCE):
        listener(Progress("Deriving segments' labels", first / len(document)))
        segments = np.arange(first, min(first + AT_ONCE, len(document)))
        nearest = derivation.nearest(corpus.dataset.bags.take(segments))
        parts.append(derivation.provisional(nearest, held, corpus.width) * own[document[segments]])
    return sparse.csr_array(sparse.vstack(parts))


def share_placed(derived: sparse.csr_array, segment_starts: Array, held: Csr) -> float:
    """Equation 5.1: the mean percentage of a document's labels that reach one of its segments."""
    segment, label = derived.nonzero()
    pairs = np.unique(row_ids(segment_starts)[segment] * derived.shape[1] + label)
    placed, counts = (
        np.bincount(pairs // derived.shape[1], minlength=held.height),
        np.diff(held.indptr),
    )
    return float(100 * np.mean(placed[counts > 0] / counts[counts > 0]))


class SegmentTargets(NamedTuple):
    """Every segment's verdict, with NOISE as one more label, and whether it is trained on."""

    verdicts: Verdicts
    trained: Array
    noise: int  # How many of those are NOISE.


def segment_targets(
    derived: sparse.csr_array, targets: Targets, segment_starts: Array, settings: Settings
) -> SegmentTargets:
    """The training targets of every segment.

    Corrections override derived labels. As much NOISE is kept as the commonest label has.
    """
    segments, width = derived.shape
    document, corrected = row_ids(segment_starts), np.flatnonzero(targets.corrected >= 0)
    rows = targets.corrected[corrected]
    settled, complete = np.zeros(segments, bool), targets.documents.complete[document]
    settled[corrected] = targets.segments.complete[rows]
    complete |= settled

    inherited = targets.documents.spelled_out(width).stated.take(document)
    own = targets.segments.spelled_out(width).stated.take(rows)
    sources = [  # Segments, labels and states, from the most to the least trusted.
        (corrected[row_ids(own.indptr)], own.columns, own.values),
        (*derived.nonzero(), np.full(derived.count_nonzero(), RIGHT)),
        (row_ids(inherited.indptr), inherited.columns, np.minimum(inherited.values, WRONG)),
    ]
    segment, label, state = map(np.concatenate, zip(*sources, strict=True))
    heard = np.flatnonzero((np.arange(len(segment)) < len(own.columns)) | ~settled[segment])
    kept = heard[
        np.unique(segment[heard].astype(np.int64) * width + label[heard], return_index=True)[1]
    ]
    kept = kept[state[kept] != np.where(complete[segment[kept]], WRONG, UNKNOWN)]
    segment, label, state = segment[kept], label[kept], state[kept]

    labelled = np.bincount(segment[state == RIGHT], minlength=segments) > 0
    noisy = np.flatnonzero(complete & ~labelled) if settings.noise else np.zeros(0, np.int64)
    commonest = np.bincount(label[state == RIGHT], minlength=1).max()
    sampled = np.random.default_rng(settings.seed).permutation(noisy)[:commonest]
    noisy = np.union1d(sampled, noisy[targets.corrected[noisy] >= 0])
    trained = labelled | (targets.corrected >= 0)
    trained[noisy] = True

    # A label on a segment says that it is not NOISE, even where its list is partial.
    judged = np.concatenate([noisy, np.flatnonzero(labelled & ~complete)])
    segment, label = np.append(segment, judged), np.append(label, np.full(len(judged), width))
    state = np.append(state, np.where(labelled[judged], WRONG, RIGHT))
    order = np.lexsort((label, segment))
    starts = np.searchsorted(segment[order], np.arange(segments + 1))
    stated = Csr(starts, label[order].astype(np.int32), state[order].astype(np.float32))
    return SegmentTargets(Verdicts.stating(complete, stated), trained, len(noisy))
