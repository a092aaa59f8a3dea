"""A trained model, and everything that can be asked of it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from laff_core.corpus.examples import Example
from laff_core.engine.arrays import Array, Rows, owners, sigmoid, unit
from laff_core.engine.batching import batches, uncollected
from laff_core.engine.beliefs import Beliefs
from laff_core.engine.features import describe
from laff_core.engine.lexicon import Lexicon
from laff_core.engine.options import PredictOptions
from laff_core.engine.presenting import Presenter
from laff_core.engine.ranker import Ranker
from laff_core.engine.reading import Reading
from laff_core.engine.residual import Residual
from laff_core.engine.results import Prediction
from laff_core.engine.scorer import Scorer
from laff_core.engine.scores import CANDIDATES, BaseScorer, Vectors
from laff_core.engine.strategies import STRATEGIES
from laff_core.errors import InputError


@dataclass
class Tuning:
    """What was fitted on documents that the scorer had not seen."""

    ranker: Ranker | None
    # A ranker on signals that do not memorise a training document.
    referee: Ranker | None
    placement: Array
    segment_threshold: float
    thresholds: dict[str, float]  # for each strategy on offer, the default first


@dataclass
class Model:
    """Immutable once trained, and safe to share between threads."""

    lexicon: Lexicon
    scorer: BaseScorer
    tuning: Tuning
    settings: dict[str, Any]
    # One hash for each training document and its labels, by which an update sees what changed.
    digests: Array
    # Documents that updates have added, changed or removed since `tuning` was fitted.
    drift: int
    notes: list[str] = field(default_factory=list)
    # Facts of the training that its paper reports, such as the share of labels placed.
    figures: dict[str, float] = field(default_factory=dict)
    document_residual: Residual | None = None
    segment_residual: Residual | None = None

    @cached_property
    def label_ids(self) -> list[str]:
        """Every label that the model can suggest."""
        return [label.id for label in self.lexicon.labels]

    @cached_property
    def label_counts(self) -> dict[str, int]:
        """Each label's training documents."""
        return dict(zip(self.label_ids, self.scorer.graph.counts.tolist(), strict=True))

    @property
    def train_size(self) -> int:
        """The number of training documents."""
        return len(self.scorer.memory.ids)

    @property
    def strategies(self) -> tuple[str, ...]:
        """The strategies on offer, the default first."""
        return tuple(self.tuning.thresholds)

    @property
    def default_strategy(self) -> str:
        """`learned`, where there is a ranker."""
        return self.strategies[0]

    @property
    def caveat(self) -> str | None:
        """What a reader of its segments' labels should know."""
        if "document" not in self.strategies:
            return None
        cut = self.settings["recipe"] == "aplc" and self.lexicon.ordered
        return (
            "This model learned from whole documents. It scores each segment on its own, as if "
            "that were a document, so the segments do not add up to the document's labels."
        ) + " Those come from the opening of the text alone." * cut

    @property
    def segment_threshold(self) -> float:
        """The probability from which a segment's label is selected."""
        return self.tuning.segment_threshold

    def predict(
        self, examples: Iterable[Example], options: PredictOptions | None = None
    ) -> Iterator[Prediction]:
        """A prediction for each example, in order. None depends on the others."""
        options = options or PredictOptions()
        strategies = [options.strategy or self.default_strategy]
        return (only for [only] in self.predict_by(strategies, examples, options))

    def predict_by(
        self, strategies: Sequence[str], examples: Iterable[Example], options: PredictOptions
    ) -> Iterator[list[Prediction]]:
        """For each example, a prediction by each strategy, all from one reading of it."""
        presenters = {strategy: self._presenter(strategy, options) for strategy in strategies}
        return (
            predictions
            for batch in batches(examples, self.scorer.one_at_a_time)
            for predictions in self._predict(batch, presenters)
        )

    def _presenter(self, strategy: str, options: PredictOptions) -> Presenter:
        if strategy not in self.strategies:
            reason = "no model has"
            if strategy in STRATEGIES:
                unranked = strategy == "learned" and "attention" in self.strategies
                reason = (
                    "it had too few documents to fit one" if unranked else "its recipe has none"
                )
            raise InputError(
                f"This model has no strategy '{strategy}': {reason}. "
                f"Choose from {', '.join(self.strategies)}."
            )
        return Presenter(self.lexicon, self.scorer, options, self.tuning.thresholds[strategy])

    def believe(
        self,
        reading: Reading,
        vectors: Vectors,
        count: int = CANDIDATES,
        wanted: Rows | None = None,
    ) -> Beliefs:
        """A batch's probabilities for `count` candidates, and for the `wanted` labels."""
        width, documents = len(self.label_ids), reading.terms.height
        of_documents = of_segments = None
        raised = sparse.csr_array((documents, width), dtype=np.float32)
        if self.document_residual:
            signatures = self.scorer.memory.terms.signatures(reading.terms)
            of_documents = self.document_residual.at(signatures, width)
            raised += of_documents.maximum(0)
        if self.segment_residual:
            of_segments = self.segment_residual.at(vectors.placed, width)
            up = sparse.coo_array(of_segments.maximum(0))
            entries = up.data, (owners(reading.segment_starts)[up.row], up.col)
            raised += sparse.csr_array(entries, raised.shape)
        # A label that a residual raises must be among the candidates.
        urged = Rows.of(10 * raised) if raised.nnz else None
        scores = self.scorer.score(reading, vectors, count=count, urged=urged, wanted=wanted)

        logits = scores.document_logits
        if self.tuning.ranker and isinstance(self.scorer, Scorer):
            logits = self.tuning.ranker.logits(describe(self.scorer, scores))
        if of_documents is not None and of_documents.nnz:
            moved = of_documents[np.arange(documents)[:, None], scores.candidates].toarray()
            logits = logits + moved
            scores = scores._replace(document_logits=scores.document_logits + moved)
        placement, threshold = self.tuning.placement, self.segment_threshold
        return Beliefs.of(scores, logits, placement, threshold, of_segments)

    def second_opinion(self, examples: Iterable[Example]) -> list[dict[str, float]]:
        """Label probabilities from names and other documents alone, known labels included.

        The network has memorised its training documents, so it cannot tell which of their labels
        are wrong. This can. It is empty where the model has no ranker.
        """
        rows, numbers, referee = self._memory_rows, self.lexicon.numbers, self.tuning.referee
        opinions: list[dict[str, float]] = []
        for batch in batches(examples):
            readable = [example for example in batch if example.spans]
            found: list[dict[str, float]] = [{} for _ in readable]
            if referee and readable and isinstance(self.scorer, Scorer):
                reading = self.lexicon.read(readable)[1]
                known = [
                    [numbers[id] for id in e.labels.accepted if id in numbers] for e in readable
                ]
                scores = self.scorer.score(
                    reading,
                    self.scorer.encode(reading),
                    wanted=Rows.marking(known),
                    skipped=np.array([rows.get(example.id, -1) for example in readable]),
                )
                chances = sigmoid(referee.logits(describe(self.scorer, scores)))
                found = [
                    {self.label_ids[number]: chance for number, chance in zip(*row, strict=True)}
                    for row in zip(scores.candidates.tolist(), chances.tolist(), strict=True)
                ]
            opinions += [found.pop(0) if example.spans else {} for example in batch]
        return opinions

    def segment_vectors(self, examples: Iterable[Example]) -> Array:
        """[segments, width] vectors of unit length, each from the segment's own text."""
        encoder = self.scorer.encoder
        parts = [np.zeros((0, encoder.width), np.float32)]
        for batch in batches(examples):
            parts.append(encoder.read(self.lexicon.bags(self.lexicon.reader.read(batch))))
        return np.concatenate(parts)

    def label_vectors(self) -> Array:
        """[labels, width] vectors of unit length, in the segments' space."""
        return unit(self.scorer.directions)

    def save(self, folder: Path) -> None:
        """Write the model into an existing folder."""
        from laff_core.engine.files import write_model

        write_model(self, Path(folder))

    @staticmethod
    def load(folder: Path) -> "Model":
        """Read a model that `save` wrote."""
        from laff_core.engine.files import read_model

        return read_model(Path(folder))

    @cached_property
    def _memory_rows(self) -> dict[str, int]:
        return {id: row for row, id in enumerate(self.scorer.memory.ids)}

    def _predict(
        self, batch: Sequence[Example], presenters: Mapping[str, Presenter]
    ) -> list[list[Prediction]]:
        first = next(iter(presenters.values()))
        options = first.options
        readable = [example for example in batch if example.spans]
        columns: list[list[Prediction]] = [[] for _ in presenters]
        if readable:
            tokens, reading = self.lexicon.read(readable)
            top = min(options.top or 0, len(self.label_ids))
            # A longer list needs room for the retired and merged labels that will drop out.
            count = max(top + min(len(options.aliases), top), CANDIDATES)
            wanted = Rows.marking(list(map(first.wanted, readable))) if options.assign else None
            vectors = self.scorer.encode(reading)
            beliefs = self.believe(reading, vectors, count, wanted)
            for column, (strategy, presenter) in zip(columns, presenters.items(), strict=True):
                ranking = STRATEGIES[strategy](beliefs)
                with uncollected():
                    column += presenter.present(readable, tokens, vectors.plain, beliefs, ranking)
        return [
            [x.pop(0) if e.spans else Prediction(e.id, e.title, e.text, [], []) for x in columns]
            for e in batch
        ]
