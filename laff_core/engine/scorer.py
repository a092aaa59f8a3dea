"""The scorer, which runs a model's list of signals over a batch."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from itertools import accumulate, pairwise
from operator import add
from pkgutil import resolve_name
from typing import Any, Self, cast

from laff_core.corpus.examples import Example
from laff_core.engine.arrays import Csr
from laff_core.engine.batch import Batch
from laff_core.engine.encoders.base import Encoder
from laff_core.engine.evidence import Explainer, Explanation, Shown
from laff_core.engine.files import NamedArrays, StoredModel
from laff_core.engine.lexicon import Lexicon
from laff_core.engine.proposals import together
from laff_core.engine.ranker import Features
from laff_core.engine.registry import OTHER_NETWORKS, PRELIMINARY_SIGNALS, SIGNALS
from laff_core.engine.results import Evidence, evidence_from
from laff_core.engine.scores import CANDIDATES, Scores
from laff_core.engine.settings import Settings
from laff_core.engine.signals.base import (
    Columns,
    PrimarySignal,
    Signal,
    TrainableSignal,
    TrainingData,
    TrainingDocuments,
    UpdateData,
)
from laff_core.errors import LaffError
from laff_core.progress import Listener, portion

# What a default model has if it does not list its signals.
_FIRST_SIGNALS = ("network", "names", "linear", "neighbours", "graph")


@dataclass(frozen=True)
class Scorer:
    """A lexicon, training documents, and the signals fitted to them. The first is the network."""

    lexicon: Lexicon
    documents: TrainingDocuments
    signals: dict[str, Signal]

    @classmethod
    def fit(cls, data: TrainingData, listener: Listener) -> Self:
        """Fit every registered signal, in order."""
        names = PRELIMINARY_SIGNALS if data.setup.settings.preliminary else tuple(SIGNALS)
        classes: list[type[TrainableSignal]] = [resolve_name(SIGNALS[name]) for name in names]
        listeners = _shared_out(listener, classes, data.setup.settings)
        signals = [kind.fit(data, own) for kind, own in zip(classes, listeners, strict=True)]
        return cls(data.setup.lexicon, data.documents, dict(zip(names, signals, strict=True)))

    def update(self, data: UpdateData, listener: Listener) -> Self:
        """A new scorer, whose signals have learned what changed."""
        old = cast(dict[str, TrainableSignal], self.signals)
        listeners = _shared_out(listener, list(map(type, old.values())), data.setup.settings)
        signals: dict[str, Signal] = {
            name: signal.update(data, own)
            for (name, signal), own in zip(old.items(), listeners, strict=True)
        }
        return replace(self, lexicon=data.setup.lexicon, documents=data.documents, signals=signals)

    @property
    def primary(self) -> PrimarySignal:
        return cast(PrimarySignal, next(iter(self.signals.values())))

    @property
    def encoder(self) -> Encoder:
        return self.primary.encoder

    def encode(self, examples: Sequence[Example], leave_one_out: bool = False) -> Batch:
        """Read and encode documents, each of which has a segment."""
        tokens, dataset = self.lexicon.read(examples)
        encoded = self.encoder.explain(dataset.bags)
        return Batch(
            **vars(dataset),
            tokens=tokens,
            tfidf=self.documents.terms.weigh(dataset.terms),
            encoded=encoded,
            vectors=self.primary.contextualise(dataset, encoded),
            leave_one_out=leave_one_out,
        )

    def score(
        self,
        batch: Batch,
        count: int = CANDIDATES,
        boosts: Csr | None = None,
        forced: Csr | None = None,
        placed: bool = True,
    ) -> Scores:
        """Pick `count` candidates for each document with every signal's help, and score them.

        `boosts` adds to labels' chances of being picked, and `forced` labels follow the picked.
        Only `placed` scores are fit to place labels on segments.
        """
        proposed = [signal.propose(batch) for signal in self.signals.values()]
        found = [rows for rows in (*proposed, boosts) if rows is not None]
        boosts = together(found, self.documents.label_count) if found else None
        scores = self.primary.score(batch, count, boosts, forced)
        placing = self.signals.values() if placed else ()
        shifts = [x for s in placing if (x := s.place(batch, scores)) is not None]
        return replace(scores, placement_shifts=reduce(add, shifts)) if shifts else scores

    def features(self, batch: Batch, scores: Scores) -> Features:
        """Every signal's description of every candidate."""
        columns: Columns = {}
        for signal in self.signals.values():
            columns |= signal.features(batch, scores, columns)
        return Features(columns, scores.candidates.shape, scores.usual)

    @property
    def leave_one_out_sources(self) -> set[str]:
        """The sources of features that stay honest on a training document."""
        return {x for signal in self.signals.values() for x in signal.leave_one_out_sources}

    def explain(
        self, batch: Batch, scores: Scores, shown: Shown, others: Sequence[Explainer] = ()
    ) -> list[Evidence]:
        """Every signal's evidence for each of the labels on show."""
        merged: Explanation = {}
        own: list[Explainer] = [
            partial(signal.explain, batch, scores) for signal in self.signals.values()
        ]
        for explain in (*own, *others):
            for kind, lists in explain(shown).items():
                merged[kind] = list(map(add, merged[kind], lists)) if kind in merged else lists
        return evidence_from(merged, len(shown.slots))

    def describe(self) -> dict[str, Any]:
        """What `load` needs beside the arrays, as JSON can hold it."""
        own = {"encoder": self.encoder.describe(), "signals": list(self.signals)}
        return own | self.primary.describe()

    def save(self) -> NamedArrays:
        arrays = self.lexicon.save() | self.documents.save()
        for name, signal in self.signals.items():
            own = signal.save()
            assert not own.keys() & arrays.keys(), f"The signal {name} uses another's keys."
            arrays |= own
        return arrays

    @classmethod
    def load(cls, stored: StoredModel) -> Self:
        described = stored.description["scorer"]
        network = described["network"]
        names = described.get("signals", [network] if network in OTHER_NETWORKS else _FIRST_SIGNALS)
        lexicon, documents = Lexicon.load(stored), TrainingDocuments.load(stored)
        signals = {name: _signal_class(name).load(stored, lexicon, documents) for name in names}
        return cls(lexicon, documents, signals)


def _signal_class(name: str) -> type[Signal]:
    if (path := (SIGNALS | OTHER_NETWORKS).get(name)) is None:
        raise LaffError(f"This model uses the signal {name!r}. Upgrade LAFF to use it.")
    return cast(type[Signal], resolve_name(path))


def _shared_out(
    listener: Listener, classes: Sequence[type[TrainableSignal]], settings: Settings
) -> list[Listener]:
    """A listener for each signal, which fills its share of the whole."""
    bounds = list(accumulate((kind.cost(settings) for kind in classes), initial=0.0))
    return [portion(listener, a / bounds[-1], b / bounds[-1]) for a, b in pairwise(bounds)]
