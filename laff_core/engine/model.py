"""A trained model: its stages in order, and everything that can be asked of it."""

import gc
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from laff_core.context import NO_JOB, RunContext
from laff_core.corpus.examples import Example
from laff_core.corpus.records import encode_label
from laff_core.engine.arrays import Array, Csr, row_ids, sigmoid, union, unit
from laff_core.engine.batch import Batch, batches
from laff_core.engine.cues import phrase_keys
from laff_core.engine.evidence import Explainer
from laff_core.engine.files import reading_model, write_model
from laff_core.engine.learner.segments import EncodedSegments
from laff_core.engine.learner.stack import SentenceLearner
from laff_core.engine.lexicon import Lexicon
from laff_core.engine.options import PredictOptions
from laff_core.engine.parallel import in_threads
from laff_core.engine.presenting import Presenter
from laff_core.engine.residual import Residual
from laff_core.engine.results import Cue, Prediction
from laff_core.engine.scorer import Scorer
from laff_core.engine.scores import CANDIDATES
from laff_core.engine.sentences import Probabilities
from laff_core.engine.strategies import STRATEGIES, VOTING_STRATEGIES
from laff_core.engine.terms import SIGNATURE_WIDTH
from laff_core.engine.tuning import Tuning
from laff_core.errors import InputError


@dataclass
class Model:
    """A scorer and what was tuned on top of it. It is immutable, and threads may share it."""

    scorer: Scorer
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
    segment_residual: Residual | None = None  # Only release 0.1 fitted one.
    # What the sentence learner is fitted to.
    corrected_segments: EncodedSegments | None = None
    banned_cues: Mapping[int, Sequence[int]] = field(default_factory=dict)  # Keys, by label.

    @property
    def lexicon(self) -> Lexicon:
        return self.scorer.lexicon

    @cached_property
    def label_ids(self) -> list[str]:
        """Every label that the model can suggest."""
        return [label.id for label in self.lexicon.labels]

    @cached_property
    def label_counts(self) -> dict[str, int]:
        """Each label's training documents."""
        return dict(zip(self.label_ids, self.scorer.documents.counts.tolist(), strict=True))

    @property
    def train_size(self) -> int:
        """The number of training documents."""
        return len(self.scorer.documents.ids)

    @property
    def strategies(self) -> tuple[str, ...]:
        """The strategies on offer, the default first."""
        return tuple(self.tuning.thresholds)

    @property
    def default_strategy(self) -> str:
        """`learned`, where there is a ranker."""
        return self.strategies[0]

    @property
    def _follows_segments(self) -> bool:
        """Whether the sentence learner moves documents' scores too.

        Not where those have a ranker or a paper's thresholds, which were tuned without it.
        """
        return self.default_strategy == "attention"

    @property
    def caveat(self) -> str | None:
        """What a reader of its segments' labels should know."""
        return self.scorer.primary.caveat

    @property
    def segment_threshold(self) -> float:
        """The probability from which a segment's label is selected."""
        return self.learner.threshold if self.learner else self.tuning.segment_threshold

    @cached_property
    def learner(self) -> SentenceLearner | None:
        """Fitted when it is first needed, which is quicker than storing and checking its arrays."""
        return self.learner_of(self.corrected_segments) if self.corrected_segments else None

    def learner_of(self, segments: EncodedSegments) -> SentenceLearner:
        """A sentence learner on top of this model, fitted to these segments."""
        vectors = self.scorer.primary.name_vectors
        if vectors is None:
            vectors = np.zeros((len(self.label_ids), segments.vectors.shape[1]), np.float32)
        ranked, threshold = self.tuning.ranker is not None, self.tuning.segment_threshold
        return SentenceLearner(segments, self.lexicon, vectors, ranked, threshold, self.banned_cues)

    def encode(self, examples: Iterable[Example]) -> Iterator[EncodedSegments]:
        """Documents' segments in batches, with what this model says of them without its learner."""
        bare = replace(self, segment_residual=None, corrected_segments=None)
        for some in batches((x for x in examples if x.spans), self.scorer.primary.one_at_a_time):
            batch = self.scorer.encode(some)
            unseen = [example.id not in self.scorer.documents.id_set for example in some]
            yield EncodedSegments.of(batch, bare.probabilities(batch).priors(), unseen)

    def observe(self, examples: Iterable[Example]) -> list[EncodedSegments]:
        """What the sentence learner would learn from these documents."""
        corrected = (example for example in examples if example.corrections)
        return [part.to_learn() for part in self.encode(corrected)]

    def background(self, examples: Iterable[Example]) -> list[EncodedSegments]:
        """A few segments of each document, which show the learner what is usual.

        Beside a few corrections alone, "the" would pass for a cue.
        """
        plain = (replace(example, corrections={}) for example in examples)
        return [part.to_learn(every=True) for part in self.encode(plain)]

    def taught(self, parts: Sequence[EncodedSegments], outdated: Container[str] = ()) -> "Model":
        """A model that has also learned these segments, in place of the `outdated` documents'."""
        kept = [self.corrected_segments.without(outdated)] if self.corrected_segments else []
        joined = EncodedSegments.joined([*kept, *parts]) if kept or parts else None
        return replace(
            self, corrected_segments=joined if joined and joined.corrected.any() else None
        )

    def banning(self, cues: Mapping[str, Sequence[str]]) -> "Model":
        """A model for which these phrases are no cues of these labels."""
        numbers, reader = self.lexicon.numbers, self.lexicon.reader
        # A phrase's key depends on the stemmer of the document that has it.
        readers = reader, *reader.others.values()
        banned = {
            numbers[id]: [key for own in readers for key in phrase_keys(own, phrases)]
            for id, phrases in cues.items()
            if id in numbers
        }
        signals = {name: x.banning(banned) for name, x in self.scorer.signals.items()}
        return replace(self, scorer=replace(self.scorer, signals=signals), banned_cues=banned)

    def cues(self, id: str, corrected: Sequence[str] = ()) -> list[Cue]:
        """The phrases that speak for a label. `corrected` has its corrected segments' texts."""
        if (number := self.lexicon.numbers.get(id)) is None:
            return []
        found = [cue for signal in self.scorer.signals.values() for cue in signal.cues(number)]
        if corrected and self.learner:
            found += self.learner.cues(number, corrected)
        keys = phrase_keys(self.lexicon.reader, [cue.phrase for cue in found])
        # Where both have a phrase, the learner's counts are the newer.
        distinct = dict(zip(keys, found, strict=True)).values()
        return sorted(distinct, key=lambda cue: -(cue.hits**3) / (cue.occurrences + 2) ** 2)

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
        work = partial(self._predict, presenters=presenters)
        if self.scorer.primary.one_at_a_time:  # Such a network keeps every core busy by itself.
            return chain.from_iterable(map(work, batches(examples, singly=True)))
        return chain.from_iterable(in_threads(work, batches(examples)))

    def _predict(
        self, examples: Sequence[Example], presenters: Mapping[str, Presenter]
    ) -> list[list[Prediction]]:
        """The stages: encode, score, aggregate by each strategy, and present with evidence."""
        first = next(iter(presenters.values()))
        options = first.options
        readable = [example for example in examples if example.spans]
        columns: list[list[Prediction]] = [[] for _ in presenters]
        if readable:
            batch = self.scorer.encode(readable)
            top = min(options.top or 0, len(self.label_ids))
            # A longer list needs room for the retired, merged and ruled out labels that will drop.
            dropping = top if options.rules else min(len(options.aliases), top)
            count = max(top + dropping, CANDIDATES)
            known = Csr.marking(list(map(first.known_labels, readable))) if options.assign else None
            voted = any(strategy in VOTING_STRATEGIES for strategy in presenters)
            segments = options.segments or voted or self._follows_segments
            probabilities = self.probabilities(batch, count, known, segments)
            explainers = list[Explainer]()
            if segments and (learner := self.learner):
                explainers.append(partial(learner.explain, batch))
            for column, (strategy, presenter) in zip(columns, presenters.items(), strict=True):
                ranking = STRATEGIES[strategy](probabilities.unrevised or probabilities)
                with _gc_paused():
                    column += presenter.present(batch, probabilities, ranking, explainers)
        return [
            [x.pop(0) if e.spans else Prediction(e.id, e.title, e.text, [], []) for x in columns]
            for e in examples
        ]

    def probabilities(
        self,
        batch: Batch,
        count: int = CANDIDATES,
        forced: Csr | None = None,
        segments: bool = True,
    ) -> Probabilities:
        """A batch's probabilities for `count` candidates, and for the `forced` labels.

        Without `segments` it has the documents' alone, and does not ask the sentence learner.
        """
        of_documents, of_segments, boosts = self._residual_shifts(batch)
        if learner := self.learner if segments else None:
            proposed = learner.proposed(batch)
            forced = proposed if forced is None else union(forced, proposed, len(self.label_ids))
        scores = self.scorer.score(batch, count, boosts, forced, placed=segments)
        logits = scores.document_logits
        if self.tuning.ranker:
            logits = self.tuning.ranker.logits(self.scorer.features(batch, scores))
        if of_documents is not None and of_documents.nnz:
            moved = of_documents[np.arange(len(logits))[:, None], scores.candidates].toarray()
            logits = logits + moved
            scores = replace(scores, document_logits=scores.document_logits + moved)
        if not segments:
            return Probabilities.of_documents(scores, logits)
        found = Probabilities.of(
            scores, logits, self.tuning.placement, self.tuning.segment_threshold
        )
        if learner:
            estimates = learner.estimate(batch, found.priors())
            found = found.revised(estimates, learner.threshold, documents=self._follows_segments)
        return found.shifted(of_segments) if of_segments is not None and of_segments.nnz else found

    def _residual_shifts(
        self, batch: Batch
    ) -> tuple[sparse.csr_array | None, sparse.csr_array | None, Csr | None]:
        """Documents' and segments' shifts, and boosts that make the raised labels candidates."""
        if not (self.document_residual or self.segment_residual):
            return None, None, None
        width, of_documents, of_segments = len(self.label_ids), None, None
        raised = sparse.csr_array((len(batch.examples), width), dtype=np.float32)
        if self.document_residual:
            signatures = self.scorer.documents.terms.signatures(batch.terms)
            of_documents = self.document_residual.at(signatures, width)
            raised += of_documents.maximum(0)
        if self.segment_residual:
            of_segments = self.segment_residual.at(batch.vectors, width)
            up = sparse.coo_array(of_segments.maximum(0))
            entries = up.data, (row_ids(batch.segment_starts)[up.row], up.col)
            raised += sparse.csr_array(entries, raised.shape)
        return of_documents, of_segments, Csr.of(10 * raised) if raised.nnz else None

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
        threshold = self.tuning.thresholds[strategy]
        if strategy == "attention" and self._follows_segments:
            # A document's score is then its best segment's.
            threshold = self.segment_threshold
        return Presenter(self.scorer, options, threshold, self.tuning.candidate_recall)

    def second_opinion(self, examples: Iterable[Example]) -> list[dict[str, float]]:
        """Label probabilities from names and other documents alone, known labels included.

        The network has memorised its training documents, so it cannot tell which of their labels
        are wrong. This can. It is empty where the model has no ranker.
        """
        numbers, ranker = self.lexicon.numbers, self.tuning.leave_one_out_ranker
        opinions: list[dict[str, float]] = []
        for some in batches(examples):
            readable = [example for example in some if example.spans]
            found: list[dict[str, float]] = [{} for _ in readable]
            if ranker and readable:
                batch = self.scorer.encode(readable, leave_one_out=True)
                known = [
                    [numbers[id] for id in e.labels.accepted if id in numbers] for e in readable
                ]
                scores = self.scorer.score(batch, forced=Csr.marking(known))
                chances = sigmoid(ranker.logits(self.scorer.features(batch, scores)))
                found = [
                    {self.label_ids[number]: chance for number, chance in zip(*row, strict=True)}
                    for row in zip(scores.candidates.tolist(), chances.tolist(), strict=True)
                ]
            opinions += [found.pop(0) if example.spans else {} for example in some]
        return opinions

    def segment_vectors(self, examples: Iterable[Example]) -> Array:
        """[segments, width] vectors of unit length, each from the segment's own text."""
        encoder = self.scorer.encoder
        parts = [np.zeros((0, encoder.width), np.float32)]
        for batch in batches(examples):
            parts.append(encoder.embed(self.lexicon.bags(self.lexicon.reader.read(batch))))
        return np.concatenate(parts)

    def label_vectors(self) -> Array:
        """[labels, width] vectors of unit length, in the segments' space."""
        return unit(self.scorer.primary.directions)

    def save(self, folder: Path) -> None:
        """Write the model into an existing folder."""
        description = {
            "settings": self.settings,
            "scorer": self.scorer.describe(),
            "figures": self.figures,
            "drift": self.drift,
            "notes": self.notes,
            **self.lexicon.describe(),
            **self.tuning.describe(),
            "labels": list(map(encode_label, self.lexicon.labels)),
            "documents": self.scorer.documents.ids,
        }
        arrays = self.scorer.save() | self.tuning.save() | {"model/digests": self.digests}
        if self.document_residual:
            arrays |= self.document_residual.save("residual_documents")
        if self.segment_residual:
            arrays |= self.segment_residual.save("residual_segments")
        if self.corrected_segments:
            description["corrections"] = self.corrected_segments.describe()
            arrays |= self.corrected_segments.save()
        write_model(Path(folder), description, self.lexicon.reader.tokenizer, arrays)

    @classmethod
    def load(cls, folder: Path, context: RunContext = NO_JOB) -> "Model":
        """Read a model that `save` wrote."""
        with reading_model(Path(folder), context) as stored:
            described, scorer = stored.description, Scorer.load(stored)
            return cls(
                scorer,
                Tuning.load(stored),
                described["settings"],
                stored.arrays["model/digests"],
                described["drift"],
                described["notes"],
                described["figures"],
                Residual.load(stored, "residual_documents", SIGNATURE_WIDTH),
                Residual.load(stored, "residual_segments", scorer.encoder.width),
                EncodedSegments.load(stored, scorer.encoder.width),
            )


@contextmanager
def _gc_paused() -> Iterator[None]:
    """Pause the cycle collector. A batch's results hold no cycles, yet would set it off often."""
    was_enabled = gc.isenabled()
    if was_enabled:
        gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
