"""Predicting as the project is now: with its strategy, its dial and its labels' current names."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

from laff_core.corpus.examples import Example
from laff_core.corpus.records import Document, Split
from laff_core.engine.options import PredictOptions, shifted
from laff_core.engine.results import Prediction, expected_f1
from laff_core.engine.rules import Rules
from laff_core.evaluation.rankings import Ranking
from laff_core.progress import Listener, Progress, ignore
from laff_core.roles import allow
from laff_core.segmentation.document_segmenter import DocumentSegmenter
from laff_core.services.documents import Documents
from laff_core.services.models.live import live_model
from laff_core.services.models.service import ModelName, Models
from laff_core.services.segmenting.service import Segmenting
from laff_core.services.state.document import load_states
from laff_core.services.state.edition import Edition, current_edition
from laff_core.services.state.refresh import errors
from laff_core.services.state.rules import rules_of, rules_version
from laff_core.services.writing.checks import checked_unseen
from laff_core.store import models, predictions
from laff_core.store.paging import batches
from laff_core.store.project_store import ProjectSettings, ProjectStore

if TYPE_CHECKING:
    from laff_core.engine.model import Model

STORED_LABELS = 10


class Suggested(NamedTuple):
    """What is stored of a document's prediction."""

    ranking: Ranking
    quality: float


class Predictions:
    """A project's predictions. A `strategy` or `rare` of None takes the project's default.

    A `model` of None is the live model, which has every sentence correction so far.
    """

    def __init__(self, store: ProjectStore) -> None:
        self._store = store
        self._models = Models(store)

    @allow("viewer")
    def document(
        self,
        document: str | Example,
        model: ModelName = None,
        strategy: str | None = None,
        rare: float | None = None,
        top: int | None = None,
        more: float | None = None,
    ) -> Prediction:
        """One stored document, with its known labels assigned to its segments."""
        if isinstance(document, str):
            document = Documents(self._store).get(document).example
        [prediction] = self.examples([document], model, strategy, rare, top, assign=True, more=more)
        return prediction

    @allow("viewer")
    def documents(
        self,
        documents: Iterable[Document],
        model: ModelName = None,
        strategy: str | None = None,
        rare: float | None = None,
        top: int | None = None,
        segments: bool = True,
    ) -> Iterator[Prediction]:
        """Stream predictions for documents that are not stored. Their labels are ignored."""
        loaded = live_model(self._store, model)
        examples = map(self._segmenter(loaded).example, map(checked_unseen, documents))
        return self._predicted(loaded, examples, strategy, rare, top, segments)

    def segmenter(self, model: ModelName = None) -> DocumentSegmenter:
        """The segmenter for what this model is to read."""
        return self._segmenter(self._models.load(model))

    def _segmenter(self, model: "Model") -> DocumentSegmenter:
        return Segmenting(self._store).segmenter(learn=False, by_document=model.lexicon.by_document)

    @allow("viewer")
    def examples(
        self,
        examples: Iterable[Example],
        model: ModelName = None,
        strategy: str | None = None,
        rare: float | None = None,
        top: int | None = None,
        segments: bool = True,
        assign: bool = False,
        more: float | None = None,
    ) -> Iterator[Prediction]:
        """Stream predictions, in order. `more` tries another place for the fewer/more control."""
        loaded = live_model(self._store, model)
        return self._predicted(loaded, examples, strategy, rare, top, segments, assign, more)

    def _predicted(
        self,
        loaded: "Model",
        examples: Iterable[Example],
        strategy: str | None,
        rare: float | None,
        top: int | None,
        segments: bool,
        assign: bool = False,
        more: float | None = None,
    ) -> Iterator[Prediction]:
        with self._store.read() as db:
            settings, edition = self._store.settings(db), current_edition(self._store, db)
        if more is not None:
            settings = replace(settings, more=more)
        return predicted(loaded, examples, settings, edition, strategy, rare, top, segments, assign)

    @allow("viewer")
    def beyond(self, labels: Iterable[str], model: ModelName = None) -> list[str]:
        """Those of these labels that the model does not know, and so never suggests."""
        known, aliases = self._models.load(model).label_counts, current_edition(self._store).aliases
        inherited = {successor for id, successor in aliases.items() if id in known}
        return sorted(id for id in labels if id not in known and id not in inherited)

    @allow("viewer")
    def missing(self, splits: Sequence[Split] = ()) -> int:
        """How many documents `tag` has yet to do."""
        key = self._models.get().key
        with self._store.read() as db:
            return predictions.count_untagged(db, self._store.id, key, splits)

    def tag(
        self, splits: Sequence[Split] = (), model: ModelName = None, listener: Listener = ignore
    ) -> int:
        """Store suggestions for the documents that lack them, and say how many those were.

        A model has memorised its training documents, so theirs come from out of fold.
        """
        store, info = self._store, self._models.get(model)
        with store.read() as db:
            keys = predictions.untagged(db, store.id, info.key, splits)
        self.tag_keys(keys, info.number, listener)
        return len(keys)

    def tag_keys(self, keys: Sequence[int], model: ModelName, listener: Listener) -> None:
        """Store suggestions for the documents with these keys."""
        store, info = self._store, self._models.get(model)
        with store.read() as db:
            memorised = models.trained_on(db, info.key)
        for number, batch in enumerate(batches(keys, 100)):
            listener(Progress("Tagging documents", 100 * number / len(keys)))
            loaded = self._models.load(info.number)
            with store.read() as db:
                settings, edition = store.settings(db), current_edition(store, db)
                states = list(load_states(db, batch, edition))
            seen = [x for x in states if x.split == "train" and x.header.key in memorised]
            opinions = zip(seen, loaded.second_opinion([x.example for x in seen]), strict=True)
            # A very small model has no second opinion.
            bar, rules = shifted(0.5, settings.more), rules_of(settings, edition)
            found = {
                x.header.key: _from_opinion(said, edition, bar, rules)
                for x, said in opinions
                if said
            }
            others = {x.header.key: x.example for x in states if x.header.key not in found}
            direct = rankings(loaded, list(others.values()), settings, edition)
            found.update(zip(others, direct, strict=True))
            texts = {state.header.key: state.header.content_key for state in states}
            keep(store, info.number, texts, [found[key] for key in texts], settings)


def run_job(store: ProjectStore, params: dict[str, Any], listener: Listener) -> dict[str, Any]:
    splits, model = params.get("splits", ()), params.get("model")
    return {"tagged": Predictions(store).tag(splits, model, listener)}


def default_strategy(settings: ProjectSettings, model: "Model") -> str | None:
    """The project's strategy, if this model offers it."""
    return settings.strategy if settings.strategy in model.strategies else None


def predicted(
    model: "Model",
    examples: Iterable[Example],
    settings: ProjectSettings,
    edition: Edition,
    strategy: str | None,
    rare: float | None,
    top: int | None,
    segments: bool,
    assign: bool = False,
) -> Iterator[Prediction]:
    """Stream predictions as the project would give them. It needs no database."""
    options = PredictOptions(
        strategy or default_strategy(settings, model),
        settings.rare if rare is None else rare,
        top,
        segments,
        assign,
        edition.aliases,
        more=settings.more,
        rules=rules_of(settings, edition),
    )
    return (_named(x, edition) for x in model.predict(examples, options))


def rankings(
    model: "Model", examples: Iterable[Example], settings: ProjectSettings, edition: Edition
) -> list[Suggested]:
    """Rankings to store. They leave the dial out, since it selects nothing."""
    return [
        Suggested(
            [(x.id, round(float(x.score), 4), bool(x.selected)) for x in found.labels],
            found.quality,
        )
        for found in predicted(model, examples, settings, edition, None, 0, None, segments=False)
    ]


def keep(
    store: ProjectStore,
    model: int,
    texts: Mapping[int, int],
    found: Sequence[Suggested],
    settings: ProjectSettings,
) -> None:
    """Store rankings, unless what they were made from has changed in the meantime.

    `texts` has each ranking's document key, with the key of the text that was read.
    """
    with store.write() as db:
        current, key = store.settings(db), models.key_of(db, store.id, model)
        same_labels = current.vocabulary_revision == settings.vocabulary_revision
        same_rule = (current.strategy, current.more) == (settings.strategy, settings.more)
        same_rule &= rules_version(current) == rules_version(settings)
        if key is None or not same_rule or not same_labels:
            return
        edition = current_edition(store, db)
        made = dict(zip(texts.values(), found, strict=True))
        rows = {
            state.header.key: predictions.Tagged(
                x.ranking, *errors(x.ranking, state.example.labels, edition), round(x.quality, 4)
            )
            for state in load_states(db, texts, edition)
            if (x := made.get(state.header.content_key)) is not None
        }
        predictions.save(db, key, rows)


def _from_opinion(
    opinion: dict[str, float], edition: Edition, threshold: float, rules: Rules
) -> Suggested:
    best: dict[str, float] = {}
    for id, probability in sorted(opinion.items(), key=lambda item: -item[1]):
        for current in edition.current([id]):
            best.setdefault(current, float(probability))
    chosen, broader = rules.select(id for id, score in best.items() if score >= threshold)
    listed = (id for id in best if id not in rules.excluded and id not in broader)
    ranking = [
        (id, round(best[id], 4), id in chosen)
        for place, id in enumerate(listed)
        if place < STORED_LABELS or id in chosen
    ]
    return Suggested(ranking, expected_f1([best[id] for id in chosen], sum(best.values())))


def _named(prediction: Prediction, edition: Edition) -> Prediction:
    names = edition.names
    for found in (
        prediction.labels,
        prediction.missed,
        *(x.predicted for x in prediction.segments),
    ):
        for label in found:
            label.name = names.get(label.id, label.name)
    return prediction
