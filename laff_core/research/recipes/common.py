"""What the papers' recipes share: the corpus as arrays, and the way from a network to a model."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from laff_core.corpus.examples import Example, TrainingSet, Trait, having
from laff_core.engine.arrays import Array, Csr, row_ids, unit
from laff_core.engine.batch import Dataset
from laff_core.engine.losses import Loss, build_loss
from laff_core.engine.model import Model
from laff_core.engine.placement import DEFAULT_WEIGHTS
from laff_core.engine.recipes.tuning import hold_out, tune_thresholds
from laff_core.engine.scorer import Scorer
from laff_core.engine.signals.base import TrainingDocuments
from laff_core.engine.strategies import DOCUMENT_STRATEGIES, VOTING_STRATEGIES
from laff_core.engine.training.digests import digests_of
from laff_core.engine.training.loop import Schedule, fit_network, validation_sample
from laff_core.engine.training.objective import Objective
from laff_core.engine.training.process_group import ProcessGroup
from laff_core.engine.training.setup import TrainingSetup
from laff_core.engine.training.targets import RIGHT, UNKNOWN, WRONG, Targets, Verdicts
from laff_core.engine.tuning import Tuning
from laff_core.errors import InputError
from laff_core.progress import Listener, ignore, portion
from laff_core.research.networks.base import PaperNetwork
from laff_core.research.networks.derivation import Derivation
from laff_core.research.networks.signal import PaperSignal

MOST_TO_TUNE = 600  # Only thresholds are fitted.


@dataclass
class Corpus:
    """The training documents as arrays."""

    setup: TrainingSetup
    dataset: Dataset
    targets: Targets

    @classmethod
    def of(cls, setup: TrainingSetup, dataset: Dataset) -> "Corpus":
        """A dataset with its targets."""
        targets, width = setup.targets(dataset.examples), len(setup.lexicon.labels)
        documents, segments = (x.spelled_out(width) for x in (targets.documents, targets.segments))
        return cls(setup, dataset, targets._replace(documents=documents, segments=segments))

    def __post_init__(self) -> None:
        self.held, self.width = self.targets.documents.accepted(), len(self.setup.lexicon.labels)
        self.counts = np.bincount(self.held.columns, minlength=self.width)

    def loss(self, more_counts: Sequence[int]) -> Loss:
        """The chosen loss, over the labels and then any further outputs."""
        counts = torch.tensor([*self.counts.tolist(), *more_counts], device=self.setup.device)
        settings = self.setup.settings
        return build_loss(settings.loss, counts, self.held.height, settings.gamma)


class PaperObjective(Objective):
    """A paper's loss. It keeps the mean vector of each label's texts, for evidence and the map."""

    network: PaperNetwork
    static_rate = 1.0

    def __init__(self, network: PaperNetwork, corpus: Corpus) -> None:
        super().__init__(network, network.encoder, corpus.dataset, corpus.targets, corpus.setup)
        self._sums = torch.zeros(corpus.width + 1, network.encoder.width, device=self.device)

    def state(self) -> dict[str, Tensor]:
        """The labels' sums too."""
        return super().state() | {"sums": self._sums}

    def sync(self, group: ProcessGroup, mine: Array) -> None:
        """Pool the labels' sums across workers.

        Each member is left with an equal share, which points the same way as the whole.
        """
        group.all_reduce([self._sums])
        self._sums /= group.size

    def masks(self, verdicts: Verdicts, rows: Array, width: int) -> tuple[Tensor, Tensor]:
        """[rows, width]: which labels are right, and which are known either way."""
        states = np.empty((len(rows), width), np.int8)
        states[:] = np.where(verdicts.complete[rows], WRONG, UNKNOWN)[:, None]
        stated = verdicts.stated.take(rows)
        states[row_ids(stated.indptr), stated.columns] = stated.values
        return self.tensor(states == RIGHT), self.tensor(states != UNKNOWN)

    @torch.no_grad()
    def note(self, vectors: Tensor, verdicts: Verdicts, rows: Array) -> None:
        """Count each row's vector toward its right labels."""
        stated = verdicts.stated.take(rows)
        right = stated.values == RIGHT
        texts, labels = row_ids(stated.indptr)[right], stated.columns[right].astype(np.int64)
        self._sums.index_add_(0, self.tensor(labels), vectors[self.tensor(texts)])

    def directions(self) -> Array:
        """[labels, width]: how each label's texts differ from the rest."""
        sums = self._sums.cpu().numpy()
        means, usual = unit(sums[:-1]), unit(sums.sum(0))
        return unit(means - (means @ usual)[:, None] * usual)


def require_labelled(data: TrainingSet, recipe: str) -> None:
    """Refuse a training set with no labelled document.

    Unlike the default model, these learn nothing from names alone.
    """
    if not any(example.labels.accepted for example in data.train):
        raise InputError(
            f"Recipe {recipe} needs labelled training documents. Import some, or use recipe "
            "fast, which can start from a vocabulary alone."
        )


def fit_model(
    objective: PaperObjective,
    documents: Array,
    schedule: Schedule,
    corpus: Corpus,
    data: TrainingSet,
    listener: Listener,
    derivation: Derivation | None = None,
) -> Model:
    """Train on the listed documents, and tune thresholds on held-out ones."""
    lexicon, network = corpus.setup.lexicon, objective.network
    check = _check(objective, corpus, data.fit)
    fit_network(objective, documents, schedule, check, portion(listener, 0, 0.96))
    network.encoder.clear_cache()

    seen = TrainingDocuments.of(corpus.dataset, corpus.held, corpus.width)
    signal = PaperSignal(network, seen, objective.directions(), derivation)
    scorer = Scorer(lexicon, seen, {network.name: signal})
    sample = data.fit[:: len(data.fit) // MOST_TO_TUNE + 1]
    held_out = hold_out(scorer, sample, corpus.setup, portion(listener, 0.96, 1))
    logits = [part.scores.document_logits for part in held_out]
    strategies = DOCUMENT_STRATEGIES if network.whole else VOTING_STRATEGIES
    thresholds = tune_thresholds(held_out, logits, DEFAULT_WEIGHTS, strategies)
    tuning, settings = Tuning(None, None, DEFAULT_WEIGHTS, *thresholds), corpus.setup.settings
    model = Model(scorer, tuning, settings.as_dict(), digests_of(data.train), 0, corpus.setup.notes)
    with scorer.encoder.running_on(settings.device):
        return model.taught(model.observe(having(data.train, Trait.CORRECTED)))


def as_update(model: Model, base: Model | None) -> Model:
    """Say so, if an update was asked for."""
    note = "This update trained from the start, because its recipe has no quick update."
    return replace(model, notes=[*model.notes, note]) if base else model


def _check(
    objective: PaperObjective, corpus: Corpus, fit: Sequence[Example]
) -> Callable[[], Array] | None:
    if not (sample := validation_sample(fit, corpus.setup)):
        return None
    dataset, verdicts = sample
    network, starts = objective.network, dataset.segment_starts
    network.encoder.precompute(dataset.bags, ignore)

    def best(vectors: Tensor, document: int) -> Tensor:
        own = np.arange(starts[document], starts[document + 1])
        texts: Csr = dataset.bags.take(own)
        logits = network.outputs(texts, vectors[objective.tensor(own)]).document
        return logits.topk(min(5, len(logits))).indices

    @torch.no_grad()
    def check() -> Array:
        vectors = network.encoder(dataset.bags)
        top = torch.stack([best(vectors, document) for document in range(len(starts) - 1)])
        return verdicts.precisions(top.cpu().numpy())

    return check
