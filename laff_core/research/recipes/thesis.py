"""Recipes `thesis` and `thesis-document`."""

from dataclasses import replace

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from laff_core.context import RunContext
from laff_core.corpus.examples import TrainingSet
from laff_core.engine.arrays import Array, row_ids
from laff_core.engine.encoders.base import Encoder
from laff_core.engine.model import Model
from laff_core.engine.settings import Settings
from laff_core.engine.training.estimating import DryRun, Stage
from laff_core.engine.training.loop import Schedule
from laff_core.engine.training.objective import ParameterGroup
from laff_core.engine.training.setup import TrainingSetup
from laff_core.engine.training.targets import UNKNOWN
from laff_core.progress import Listener, Progress, portion
from laff_core.research.networks.gcn import fit_label_vectors
from laff_core.research.networks.interaction import InteractionNetwork
from laff_core.research.recipes import common, deriving
from laff_core.research.recipes.common import Corpus, PaperObjective
from laff_core.research.recipes.pruning import pruned

RATE, OUTPUT_RATE = 2e-3, 6e-3
CACHED_LOGITS = 50_000  # The loss is far quicker on parts that stay in the processor's cache.


class ThesisObjective(PaperObjective):
    """The loss on every label of each trained segment or, without `segments`, of each document."""

    network: InteractionNetwork

    def __init__(
        self,
        corpus: Corpus,
        encoder: Encoder,
        label_vectors: Tensor,
        names: Tensor,
        segments: deriving.SegmentTargets | None,
    ) -> None:
        noise = segments is not None and corpus.setup.settings.noise
        labels, width = label_vectors.shape
        network = InteractionNetwork(encoder, labels, width, segments is None, noise)
        # NOISE is as common as the commonest label.
        counts = np.append(corpus.counts, corpus.counts.max())
        priors = torch.tensor((counts + 0.1) / (corpus.held.height + 1)).log()
        network.start_from(label_vectors, names, priors.float() * _prior_weight(corpus) - 1)
        super().__init__(network.to(corpus.setup.device), corpus)
        self._loss = corpus.loss(counts[-1:].tolist())
        self._labels = torch.arange(len(counts), device=self.device)
        self._verdicts = segments.verdicts if segments else corpus.targets.documents
        self._trained = segments.trained if segments else None
        self._all_known = (
            self._verdicts.complete.all() and UNKNOWN not in self._verdicts.stated.values
        )
        self._rows_at_once = (CACHED_LOGITS if self.device.type == "cpu" else 2**28) // len(
            counts
        ) + 1
        self._corrected = corpus.targets.marked

    def loss(self, documents: Array) -> Tensor:
        """The loss on one batch.

        Segments that are not trained on stay in the sequence, and add nothing to the loss.
        """
        starts, segments = self.segments_of(documents, self._corrected)
        vectors = self.encoder(self.encoder.perturb(self.dataset.bags.take(segments), self.random))
        states = self.network.states(vectors, np.diff(starts).tolist())
        if self._trained is None:
            sums = vectors.new_zeros(len(documents), vectors.shape[1])
            rows, texts = documents, sums.index_add(0, self.tensor(row_ids(starts)), vectors)
        else:
            kept = np.flatnonzero(self._trained[segments])
            rows, texts = segments[kept], vectors[self.tensor(kept)]
            states = states.index_select(0, self.tensor(kept))
        self.note(functional.normalize(texts), self._verdicts, rows)
        logits, total = self.network.logits(states), states.new_zeros(())
        step = self._rows_at_once
        for first, part in zip(range(0, len(rows), step), logits.split(step), strict=False):
            right, known = self.masks(self._verdicts, rows[first : first + step], part.shape[1])
            losses = self._loss(part.float(), right, self._labels)
            total = total + (losses if self._all_known else losses * known).sum()
        return total if len(rows) else states.sum()

    def groups(self) -> list[ParameterGroup]:
        """The attention and the GRU, and the output layer."""
        network = self.network
        return [
            {"params": [network.to_queries, network.narrow, *network.gru.parameters()], "lr": RATE},
            {"params": network.output.parameters(), "lr": OUTPUT_RATE},
        ]


def train(
    data: TrainingSet,
    settings: Settings,
    listener: Listener,
    base: Model | None,
    context: RunContext,
) -> Model:
    """Train the thesis's model, by the steps of its chapter 4."""
    data = _with_pruned_labels(data, settings)
    setup = TrainingSetup.of(data, settings, context, portion(listener, 0, 0.01))
    dataset = setup.read(data.train, portion(listener, 0.01, 0.05))
    corpus = Corpus.of(setup, dataset)
    torch.manual_seed(settings.seed)
    encoder = setup.new_encoder(dataset.bags)
    encoded = 0.5 if settings.encoding == "frozen" else 0.05
    encoder.precompute(dataset.bags, portion(listener, 0.05, encoded))
    listener = portion(listener, encoded, 1)
    listener(Progress("Reading the labels' names", 0))
    names = torch.from_numpy(encoder.embed(setup.lexicon.name_bags))
    width = _label_width(data, settings)
    label_vectors = fit_label_vectors(corpus.held, names, width, portion(listener, 0, 0.04))

    derivation, segments, figures, derived_by = None, None, {}, 0.04
    documents = np.arange(len(data.train))
    if settings.recipe == "thesis":
        derived_by, starts = (
            0.5 if settings.encoding == "fine-tuned" else 0.2,
            dataset.segment_starts,
        )
        deriving_listener = portion(listener, 0.04, derived_by)
        derivation = deriving.fit_derivation(
            corpus, label_vectors, portion(deriving_listener, 0, 0.6)
        )
        derived = deriving.derive(corpus, derivation, portion(deriving_listener, 0.6, 1))
        segments = deriving.segment_targets(derived, corpus.targets, starts, settings)
        documents = np.unique(row_ids(starts)[segments.trained])
        figures = {
            "labels_placed": deriving.share_placed(derived, starts, corpus.held),
            "training_segments": int(segments.trained.sum()),
            "noise_segments": segments.noise,
        }

    objective = ThesisObjective(corpus, encoder, label_vectors, names, segments)
    schedule, listener = _schedule(len(data.train), settings), portion(listener, derived_by, 1)
    model = common.fit_model(objective, documents, schedule, corpus, data, listener, derivation)
    return common.as_update(replace(model, figures={"labels": corpus.width, **figures}), base)


def dry_run(data: TrainingSet, settings: Settings, listener: Listener) -> DryRun:
    """The same work on a sample, with chance label vectors, and every label on every segment."""
    data = _with_pruned_labels(data, settings)
    run = DryRun.of(data, settings, listener)
    encoder, starts = run.encoder, run.dataset.segment_starts
    corpus = Corpus.of(run.setup, run.dataset)
    label_vectors, names = (
        functional.normalize(torch.randn(corpus.width, width))
        for width in (_label_width(data, settings), encoder.width)
    )
    stages, segments = [], None
    if settings.recipe == "thesis":
        mapping = deriving.MappingObjective(corpus, encoder, label_vectors)
        stages.append(Stage(mapping, deriving.mapping_schedule(len(data.train), settings)))
        copied = corpus.held.matrix(corpus.width)[row_ids(starts)]
        segments = deriving.segment_targets(copied, corpus.targets, starts, settings)
    objective = ThesisObjective(corpus, encoder, label_vectors, names, segments)
    stages.append(Stage(objective, _schedule(len(data.train), settings)))
    readings = 0 if segments is None else 1 if settings.encoding == "frozen" else 2
    return replace(run, stages=stages, readings=readings, fitted=common.MOST_TO_TUNE)


def _with_pruned_labels(data: TrainingSet, settings: Settings) -> TrainingSet:
    common.require_labelled(data, settings.recipe)
    used = {label for example in data.train for label in example.labels.accepted}
    return replace(data, labels=pruned(data.labels, used, settings.branches))


def _label_width(data: TrainingSet, settings: Settings) -> int:
    return settings.label_width or (100 if len(data.labels) <= 10_000 else 300)


def _prior_weight(corpus: Corpus) -> float:
    """A focal loss settles on logits that are nearer zero than the true log odds."""
    return 1 if corpus.setup.settings.loss == "bce" else 0.3


def _schedule(documents: int, settings: Settings) -> Schedule:
    """A document is one example to the document-level network, and many to the other."""
    epochs = 3 if settings.recipe == "thesis" or settings.encoding == "fine-tuned" else 4
    if documents < 2_000 and settings.encoding != "fine-tuned":
        epochs *= 3
    return replace(Schedule.suiting(documents, epochs, settings, largest_batch=32), strength=1)
