"""Recipe `aplc`."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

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
from laff_core.errors import InputError
from laff_core.progress import Listener, portion
from laff_core.research.networks.aplc import AplcNetwork
from laff_core.research.recipes import common
from laff_core.research.recipes.common import Corpus, PaperObjective

EPOCHS, WARM_UP = 8, 0.1
# The paper's rate suits an encoder that is moving too.
HIDDEN_RATE, PAPER_HIDDEN_RATE = 1e-3, 1e-4


class AplcObjective(PaperObjective):
    """The clusters' loss on whole documents, with a learning rate for each of the three parts."""

    network: AplcNetwork

    def __init__(self, corpus: Corpus, encoder: Encoder) -> None:
        settings, held = corpus.setup.settings, corpus.held
        sizes = cluster_sizes(corpus.width, settings.shares)
        network = AplcNetwork(encoder, settings.hidden_width, sizes, settings.divisor)
        super().__init__(network.to(corpus.setup.device), corpus)
        self.texts = encoder.join_segments(corpus.dataset.bags, corpus.dataset.segment_starts)
        self.pieces = np.diff(self.texts.indptr)
        self._settings, self._verdicts, self._width = settings, corpus.targets.documents, sum(sizes)
        document = row_ids(held.indptr)
        gates = [
            len(np.unique(document[(held.columns >= low) & (held.columns < high)]))
            for low, high in network.clusters.bounds[1:]
        ]
        self._loss = corpus.loss(gates)
        shares = (
            self.tensor((np.array(x, np.float32) + 0.5) / (held.height + 1))
            for x in (corpus.counts, gates)
        )
        network.start_from(*shares)

    def loss(self, documents: Array) -> Tensor:
        """The clusters' loss on one batch.

        Scaled from a mean term to a sum's size, which the static encoder's steps expect.
        """
        vectors = self.encoder(self.encoder.perturb(self.texts.take(documents), self.random))
        self.note(vectors, self._verdicts, documents)
        right, known = self.masks(self._verdicts, documents, self._width)
        means = self.network.clusters.loss(self.network.features(vectors), right, known, self._loss)
        return means.sum() * self._width

    def groups(self) -> list[ParameterGroup]:
        """The hidden layer and the clusters."""
        settings = self._settings
        usual = PAPER_HIDDEN_RATE if settings.encoding == "fine-tuned" else HIDDEN_RATE
        hidden_rate = usual if settings.hidden_rate is None else settings.hidden_rate
        return [
            {"params": self.network.hidden.parameters(), "lr": hidden_rate},
            {"params": self.network.clusters.parameters(), "lr": settings.output_rate},
        ]


def cluster_sizes(labels: int, shares: Sequence[float]) -> list[int]:
    """Whole numbers in about these proportions, none of them zero."""
    if labels < len(shares):
        raise InputError(
            f"The training documents use {labels} labels, too few for {len(shares)} clusters. "
            "Set clusters lower."
        )
    ends = np.round(np.cumsum(shares) * labels).astype(int)
    places = np.arange(1, len(shares) + 1)
    spare = np.maximum.accumulate(np.clip(ends - places, 0, labels - len(shares)))
    return [int(size) for size in np.diff(spare + places, prepend=0)]


def train(
    data: TrainingSet,
    settings: Settings,
    listener: Listener,
    base: Model | None,
    context: RunContext,
) -> Model:
    """Train an APLC model.

    The model knows only the labels that its training documents have.
    """
    data = _with_labels_by_frequency(data)
    setup = TrainingSetup.of(data, settings, context, portion(listener, 0, 0.01))
    dataset = setup.read(data.train, portion(listener, 0.01, 0.05))
    corpus = Corpus.of(setup, dataset)
    torch.manual_seed(settings.seed)
    objective = AplcObjective(corpus, setup.new_encoder(dataset.bags))
    encoded = 0.7 if settings.encoding == "frozen" else 0.05
    objective.encoder.precompute(objective.texts, portion(listener, 0.05, encoded))
    documents, schedule = np.arange(len(data.train)), _schedule(len(data.train), settings)
    model = common.fit_model(
        objective, documents, schedule, corpus, data, portion(listener, encoded, 1)
    )
    parameters = sum(weight.numel() for weight in objective.network.clusters.parameters())
    figures = {"labels": float(corpus.width), "parameters": parameters}
    return common.as_update(replace(model, figures=figures), base)


def dry_run(data: TrainingSet, settings: Settings, listener: Listener) -> DryRun:
    """The same work on a sample, for an estimate."""
    run = DryRun.of(_with_labels_by_frequency(data), settings, listener)
    corpus = Corpus.of(run.setup, run.dataset)
    stage = Stage(AplcObjective(corpus, run.encoder), _schedule(len(data.train), settings))
    return replace(run, stages=[stage], fitted=common.MOST_TO_TUNE)


def _with_labels_by_frequency(data: TrainingSet) -> TrainingSet:
    common.require_labelled(data, "aplc")
    uses = Counter(label for example in data.train for label in example.labels.accepted)
    used = [label for label in data.labels if label.id in uses]
    return replace(data, labels=sorted(used, key=lambda label: -uses[label.id]))


def _schedule(documents: int, settings: Settings) -> Schedule:
    warm_up = WARM_UP if settings.warm_up is None else settings.warm_up
    epochs = EPOCHS // 2 if settings.encoding == "static" and documents >= 2_000 else EPOCHS
    return replace(Schedule.suiting(documents, epochs, settings), warm_up=warm_up, strength=1)
