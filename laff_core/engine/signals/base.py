"""The contract of a signal, and what it is given to learn from."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Self

from laff_core.corpus.examples import Example
from laff_core.engine import spill
from laff_core.engine.arrays import Array, Csr
from laff_core.engine.batch import Batch, Dataset
from laff_core.engine.encoders.base import Encoded, Encoder
from laff_core.engine.evidence import Explanation, Shown, explain_attention
from laff_core.engine.files import NamedArrays, StoredModel, csr_arrays
from laff_core.engine.lexicon import Lexicon
from laff_core.engine.propensity import inverse_propensities
from laff_core.engine.results import Cue
from laff_core.engine.scores import Scores
from laff_core.engine.settings import Settings
from laff_core.engine.terms import TermWeights
from laff_core.engine.training.setup import TrainingSetup
from laff_core.engine.training.targets import Targets
from laff_core.progress import Listener

# Feature columns by names of the form "source: feature".
Columns = dict[str, Array]


@dataclass(frozen=True)
class TrainingDocuments:
    """What a model keeps of its training documents, for all of its signals."""

    ids: list[str]
    labels: Csr  # by document
    label_count: int
    terms: TermWeights

    @classmethod
    def of(cls, dataset: Dataset, labels: Csr, label_count: int) -> Self:
        terms = TermWeights.fit(list(spill.blocks(dataset.terms)))
        return cls([example.id for example in dataset.examples], labels, label_count, terms)

    @cached_property
    def counts(self) -> Array:
        """How many documents each label has."""
        return spill.column_counts(self.labels, self.label_count)

    @cached_property
    def id_set(self) -> frozenset[str]:
        return frozenset(self.ids)

    @cached_property
    def inverse_propensities(self) -> Array:
        return inverse_propensities(self.counts, len(self.ids))

    def save(self) -> NamedArrays:
        return self.terms.save() | csr_arrays("document_labels", self.labels)

    @classmethod
    def load(cls, stored: StoredModel) -> Self:
        ids, width = stored.description["documents"], stored.label_count
        labels = stored.csr("document_labels", len(ids), width)
        return cls(ids, labels, width, TermWeights.load(stored))


@dataclass(kw_only=True)
class TrainingData:
    """What a signal is fitted to. `targets` is what is known of the labels of `dataset`."""

    setup: TrainingSetup
    documents: TrainingDocuments
    dataset: Dataset
    targets: Targets
    # Held-out documents, which may decide when to stop and nothing else.
    validation: Sequence[Example] = ()
    # [documents, n], left by the network: the labels that it found hardest to rule out.
    top_labels: Array = field(init=False)

    @property
    def scratch(self) -> Path | None:
        """The folder for arrays that grow with the corpus."""
        return self.setup.context.scratch

    @cached_property
    def tfidf(self) -> Csr:
        """The vector of each document in `dataset`."""
        blocks = spill.blocks(self.dataset.terms)
        return spill.stacked(map(self.documents.terms.weigh, blocks), self.scratch)


@dataclass(kw_only=True)
class UpdateData(TrainingData):
    """What a signal is updated with. The vocabulary may have grown at its end.

    `dataset` has the `changed` documents first, and then a sample of the others to replay.
    `documents` lists those that were `kept`, and then the changed ones.
    """

    changed: int
    kept: Array  # Their rows among the previous training documents.


class Signal(ABC):
    """One source of evidence about a label. It is immutable, and threads share it.

    What it says of a document must not depend on the others in the batch.
    """

    # The sources among its features that stay honest on a training document, in a batch that
    # says `leave_one_out`. A second ranker finds wrong labels with those alone.
    leave_one_out_sources: ClassVar[tuple[str, ...]] = ()

    def propose(self, batch: Batch) -> Csr | None:
        """For each document, logits that raise labels' chances of becoming candidates."""
        return None

    def place(self, batch: Batch, scores: Scores) -> Array | None:
        """[segments, candidates] log odds that say which segments are a label's reasons."""
        return None

    @abstractmethod
    def features(self, batch: Batch, scores: Scores, earlier: Mapping[str, Array]) -> Columns:
        """Columns for the ranker, each broadcastable to [documents, candidates].

        `earlier` has those of the signals before this one.
        """

    def explain(self, batch: Batch, scores: Scores, shown: Shown) -> Explanation:
        """What it shows as evidence for some of the candidates."""
        return {}

    def cues(self, label: int) -> list[Cue]:
        """The phrases that it takes to speak for a label, the most useful first."""
        return []

    def banning(self, keys: Mapping[int, Sequence[int]]) -> Self:
        """The signal without some cues, given as each label's phrases' keys."""
        return self

    @abstractmethod
    def save(self) -> NamedArrays:
        """Its arrays, under keys that no other signal uses."""

    @classmethod
    @abstractmethod
    def load(cls, stored: StoredModel, lexicon: Lexicon, documents: TrainingDocuments) -> Self:
        """The signal that `save` described, with every array checked by `stored`'s methods."""


class TrainableSignal(Signal):
    """A signal that fits and updates itself, as each of the default recipe's does."""

    @classmethod
    def cost(cls, settings: Settings) -> float:
        """About what share of a training it takes, for the progress bar."""
        return 0.01

    @classmethod
    @abstractmethod
    def fit(cls, data: TrainingData, listener: Listener) -> Self:
        """Learn from the start."""

    @abstractmethod
    def update(self, data: UpdateData, listener: Listener) -> Self:
        """A new signal that has also learned what changed."""


class PrimarySignal(Signal):
    """A model's first signal: the network that encodes segments and picks the candidates."""

    encoder: Encoder
    # [labels, width]: the way in the encoder's space that speaks for each label.
    directions: Array
    # Whether rounding would differ with the batch, so that documents must come one at a time.
    one_at_a_time: bool
    # What a reader of its segments' labels should know.
    caveat: str | None = None
    # [labels, width]: the encoder's reading of each label, which the sentence learner can use.
    name_vectors: Array | None = None

    def contextualise(self, dataset: Dataset, encoded: Encoded) -> Array:
        """[segments, width]: each segment's vector in the light of its document."""
        return encoded.texts

    @abstractmethod
    def score(self, batch: Batch, count: int, boosts: Csr | None, forced: Csr | None) -> Scores:
        """Logits for at least each document's likeliest `count` labels, and then the `forced` ones.

        `boosts` adds to labels' chances of being picked.
        """

    def explain(self, batch: Batch, scores: Scores, shown: Shown) -> Explanation:
        return explain_attention(batch, scores, shown, self.directions, self.encoder.contextual)

    @abstractmethod
    def describe(self) -> dict[str, Any]:
        """What `load` needs beside the arrays and the encoder, as JSON can hold it."""
