"""The network signal: the segment network's logits, and each segment's likeness to a name."""

import copy
from collections.abc import Callable, Mapping
from dataclasses import replace
from itertools import zip_longest
from typing import Any, Self

import numpy as np
import torch

from laff_core.corpus.translations import translation
from laff_core.engine import spill
from laff_core.engine.arrays import Array, Csr, kernel, row_ids, sigmoid, unit
from laff_core.engine.batch import Batch, Dataset
from laff_core.engine.candidate_search import FIRST_RULE, USUAL_RULE, CandidateSearch, SearchRule
from laff_core.engine.encoders.base import Encoded, Encoder
from laff_core.engine.encoders.loading import load_encoder
from laff_core.engine.files import NamedArrays, StoredModel, prefixed
from laff_core.engine.lexicon import Lexicon, common_languages
from laff_core.engine.mentions import at_mentions, mention_ids
from laff_core.engine.scores import Scores, extend, pool
from laff_core.engine.segment_network import SCALE, SegmentNetwork
from laff_core.engine.settings import Settings
from laff_core.engine.signals.base import (
    Columns,
    PrimarySignal,
    TrainableSignal,
    TrainingData,
    TrainingDocuments,
    UpdateData,
)
from laff_core.engine.training.loop import Schedule, fit_network, validation_sample
from laff_core.engine.training.segment_objective import SegmentObjective
from laff_core.progress import Listener, Progress, ignore, portion

FIRST_LENGTH, FIRST_BIAS, PRIOR_WEIGHT = 0.5, -4.0, 0.6
DEFINITION_WEIGHT, TRANSLATION_WEIGHT = 0.5, 0.8
# In an update: the share of the usual learning rates, and how often a changed document is seen.
UPDATE_STRENGTH, UPDATE_REPEATS = 0.3, 3
BY_SEGMENT = (
    "network: best segment",
    "network: second segment",
    "network: first segment",
    "network: mean segment",
    "network: top share",
    "network: position",
    "network: first places",
    "likeness: best segment",
    "likeness: first segment",
    "likeness: mean segment",
)
(
    _BEST,
    _SECOND,
    _FIRST,
    _MEAN,
    _TOP_SHARE,
    _POSITION,
    _FIRST_PLACES,
    _LIKE_BEST,
    _LIKE_FIRST,
    _LIKE_MEAN,
) = range(len(BY_SEGMENT))


class NetworkSignal(PrimarySignal, TrainableSignal):
    """A trained `SegmentNetwork` on the CPU, with the encoder's vector of each label's name."""

    name_vectors: Array

    def __init__(
        self,
        network: SegmentNetwork,
        name_vectors: Array,
        lexicon: Lexicon,
        counts: Array,
        rule: SearchRule = USUAL_RULE,
    ) -> None:
        self.network, self.encoder = network.cpu().eval(), network.encoder
        # Rounded as they are when saved, so that a loaded model gives the same scores.
        self.name_vectors = name_vectors.astype(np.float16).astype(np.float32)
        self.directions = network.queries.weight.numpy()
        self.one_at_a_time = network.encoder.contextual
        self._labels = lexicon.labels
        self._rule, self._search = rule, CandidateSearch(network, counts, rule)
        # In double precision, the batch's effect on rounding is lost on the way back to single.
        self._context = copy.deepcopy(network.context).double()

    @classmethod
    def cost(cls, settings: Settings) -> float:
        return 0.65 if settings.encoding == "static" else 0.95

    @classmethod
    def fit(cls, data: TrainingData, listener: Listener) -> Self:
        setup, size = data.setup, len(data.dataset.examples)
        lexicon, settings = setup.lexicon, setup.settings
        # A frozen encoder's one pass is most of the work.
        encoded = 0.9 if settings.encoding == "frozen" else 0
        torch.manual_seed(settings.seed)
        encoder = setup.new_encoder(data.dataset.bags)
        encoder.precompute(data.dataset.bags, portion(listener, 0, encoded))
        listener(Progress("Reading the labels' names", encoded))
        encoder.precompute(lexicon.name_bags, ignore)
        names = _embed_labels(encoder, data)
        objective = untrained(data, encoder, names)
        if size:
            schedule, validate = schedule_for(size, settings), _validator(objective, data)
            fit_network(
                objective, np.arange(size), schedule, validate, portion(listener, encoded, 1)
            )
        encoder.finish()
        if size:
            names = _embed_labels(encoder, data)
        data.top_labels = objective.top_labels
        return cls(objective.network, names, lexicon, data.documents.counts)

    def update(self, data: UpdateData, listener: Listener) -> Self:
        """A short, gentle training of a copy. Only new and renamed labels' names are read again."""
        lexicon, documents, known = data.setup.lexicon, data.documents, len(self._labels)
        torch.manual_seed(data.setup.settings.seed)
        names = np.pad(self.name_vectors, ((0, documents.label_count - known), (0, 0)))
        stale = np.flatnonzero([a != b for a, b in zip_longest(self._labels, lexicon.labels)])
        if len(stale):
            names[stale] = _embed_labels(self.encoder, data, stale)
        network = copy.deepcopy(self.network)
        network.encoder.spill_to(data.scratch)
        queries, biases = _first_queries(names, documents)
        network.queries.extend(queries[known:])
        network.biases.extend(biases[known:, None])
        network.trust.extend(torch.zeros(len(names) - known, 1))

        objective = _objective(network, data)
        if data.changed:
            network.encoder.precompute(data.dataset.bags, ignore)
            repeated = np.tile(np.arange(data.changed), UPDATE_REPEATS - 1)
            order = np.concatenate([repeated, np.arange(len(data.dataset.examples))])
            schedule = Schedule.suiting(len(documents.ids), 1, data.setup.settings)
            fit_network(
                objective, order, replace(schedule, strength=UPDATE_STRENGTH), None, listener
            )
            network.encoder.finish()
            network.encoder.clear_cache()
        data.top_labels = objective.top_labels
        return type(self)(network, names, lexicon, documents.counts, self._rule)

    @torch.no_grad()
    def contextualise(self, dataset: Dataset, encoded: Encoded) -> Array:
        texts = torch.from_numpy(encoded.texts).double()
        vectors = self._context(texts, dataset.segment_starts, dataset.in_title)
        return np.asarray(vectors.float().numpy())

    def score(self, batch: Batch, count: int, boosts: Csr | None, forced: Csr | None) -> Scores:
        network, starts, mentions = self.network, batch.segment_starts, batch.mentions
        vectors = torch.from_numpy(batch.vectors)
        candidates = self._search.find(vectors, starts, mentions, count, boosts)
        ranked = candidates.shape[1]
        if forced is not None:
            candidates = extend(candidates, forced)

        ids, labels = mention_ids(mentions, starts, candidates), candidates[row_ids(starts)]
        logits = SCALE * _products(batch.vectors, self.directions, starts, candidates)
        gains = np.append(network.mention_gains.detach().numpy(), np.float32(0))
        gains = gains[at_mentions(mentions.grades, ids)]
        logits += network.biases.weight.numpy()[labels, 0] + network.offset.item()
        logits += gains * (1 + network.trust.weight.numpy()[labels, 0])
        pooled, attention = pool(logits, starts)
        pooled -= network.length_logit.sigmoid().item() * np.log(np.diff(starts))[:, None]
        kinds = at_mentions(mentions.kinds, ids)
        return Scores(starts, candidates, ranked, pooled, logits, attention, ids, kinds)

    def features(self, batch: Batch, scores: Scores, earlier: Mapping[str, Array]) -> Columns:
        starts, logits = scores.segment_starts, scores.document_logits
        likeness = _products(batch.encoded.texts, self.name_vectors, starts, scores.candidates)
        found = _by_segment(starts, scores.segment_logits, scores.attention, likeness, scores.usual)
        return {
            "network: logit": logits,
            "network: behind best": scores.behind_best(logits),
            "network: rank": scores.log_ranks(logits),
            "network: expected labels": sigmoid(logits[:, : scores.usual]).sum(1, keepdims=True),
            **{name: found[:, :, at] for at, name in enumerate(BY_SEGMENT)},
        }

    def describe(self) -> dict[str, Any]:
        return {"network": "segments", "search": self._rule._asdict()}

    def save(self) -> NamedArrays:
        names = {"labels/name_vectors": self.name_vectors.astype(np.float16)}
        return prefixed("network", self.network.state_dict()) | names

    @classmethod
    def load(cls, stored: StoredModel, lexicon: Lexicon, documents: TrainingDocuments) -> Self:
        labels, width = stored.label_count, stored.arrays["network/queries.weight"].shape[-1]
        network = SegmentNetwork(
            load_encoder(stored, "network", width),
            torch.from_numpy(stored.floats("network/queries.weight", labels, width)),
            torch.from_numpy(stored.floats("network/biases.weight", labels, 1)[:, 0]),
        )
        network.load_state_dict(stored.tensors("network"), assign=True)
        names = stored.floats("labels/name_vectors", labels, width)
        search = stored.description["scorer"].get("search", FIRST_RULE._asdict())
        passages = bool(search.get("passages"))
        rule = SearchRule(bool(search["repeats"]), float(search["least_unseen"]), passages)
        return cls(network, names, lexicon, documents.counts, rule)


def schedule_for(documents: int, settings: Settings) -> Schedule:
    """A full training's schedule. Small corpora take more passes, to get enough steps."""
    epochs = 6 if documents < 250 else 4 if documents < 5_000 else 3
    return Schedule.suiting(documents, 3 if settings.encoding == "fine-tuned" else epochs, settings)


def untrained(data: TrainingData, encoder: Encoder, names: Array) -> SegmentObjective:
    """The objective of a network that knows only its labels' names and frequencies."""
    return _objective(SegmentNetwork(encoder, *_first_queries(names, data.documents)), data)


def _embed_labels(encoder: Encoder, data: TrainingData, numbers: Array | None = None) -> Array:
    """The vectors of all labels, or of those listed: from their names and definitions.

    Static vectors hardly carry across languages, so names in the documents' others are added.
    """
    lexicon = data.setup.lexicon
    names = encoder.embed(lexicon.name_bags if numbers is None else lexicon.name_bags.take(numbers))
    labels = lexicon.labels if numbers is None else [lexicon.labels[at] for at in numbers]

    def add(texts: list[str], weight: float) -> None:
        if filled := [at for at, text in enumerate(texts) if text]:
            tokens = lexicon.reader.read_phrases([texts[at] for at in filled])
            names[filled] = unit(names[filled] + weight * encoder.embed(lexicon.bags(tokens)))

    for language in sorted(common_languages(data.dataset.examples)):
        add([x.name if (x := translation(y, language)) else "" for y in labels], TRANSLATION_WEIGHT)
    add([label.definition for label in labels], DEFINITION_WEIGHT)
    return names


def _objective(network: SegmentNetwork, data: TrainingData) -> SegmentObjective:
    counts, size = data.documents.counts, len(data.documents.ids)
    network.to(data.setup.device)
    return SegmentObjective(network, data.dataset, data.targets, counts, size, data.setup)


def _first_queries(names: Array, documents: TrainingDocuments) -> tuple[torch.Tensor, torch.Tensor]:
    """Queries that point at the labels' names, and biases that follow their frequency."""
    # With few documents, assume that each has about three of the labels.
    priors = (documents.counts + 0.3) / (len(documents.ids) + 0.1 * documents.label_count)
    biases = torch.tensor(PRIOR_WEIGHT * np.log(priors) + FIRST_BIAS, dtype=torch.float32)
    return FIRST_LENGTH * torch.from_numpy(names), biases


def _validator(objective: SegmentObjective, data: TrainingData) -> Callable[[], Array] | None:
    """A quick RP@5 of each held-out document, by its best segments alone."""
    if not (sample := validation_sample(data.validation, data.setup)):
        return None
    dataset, verdicts = sample
    network, starts = objective.network, dataset.segment_starts
    network.encoder.precompute(dataset.bags, ignore)

    def top_labels(search: CandidateSearch, first: int, end: int) -> Array:
        own, segments = starts[first : end + 1] - starts[first], np.arange(*starts[[first, end]])
        vectors = network.encoder(spill.between(dataset.bags, starts[first], starts[end]))
        vectors = network.context(vectors, own, dataset.in_title[segments])
        return search.find(vectors, own, dataset.mentions.take(segments), 5)

    @torch.no_grad()
    def validate() -> Array:
        search = CandidateSearch(network, objective.counts)
        runs = spill.ranges(starts, network.encoder.width)
        return verdicts.precisions(np.concatenate([top_labels(search, *run) for run in runs]))

    return validate


@kernel
def _products(vectors: Array, table: Array, starts: Array, candidates: Array) -> Array:
    products = np.empty((len(vectors), candidates.shape[1]), np.float32)
    for document in range(len(candidates)):
        for slot, label in enumerate(candidates[document]):
            query = table[label]
            for segment in range(starts[document], starts[document + 1]):
                vector, total = vectors[segment], np.float32(0)
                for axis in range(len(query)):
                    total += vector[axis] * query[axis]
                products[segment, slot] = total
    return products


@kernel
def _by_segment(
    starts: Array, logits: Array, attention: Array, likeness: Array, usual: int
) -> Array:
    """[documents, candidates, BY_SEGMENT]"""
    found = np.zeros((len(starts) - 1, logits.shape[1], len(BY_SEGMENT)), np.float32)
    for document in range(len(found)):
        first, end = starts[document], starts[document + 1]
        share = np.float32(1 / (end - first))
        rows = found[document]
        rows[:, _BEST], rows[:, _SECOND], rows[:, _LIKE_BEST] = -20, -20, -1
        rows[:, _FIRST], rows[:, _LIKE_FIRST] = logits[first], likeness[first]
        for segment in range(first, end):
            position = (segment - first) * share
            rows[logits[segment, :usual].argmax(), _FIRST_PLACES] += share
            for slot in range(len(rows)):
                row, logit = rows[slot], logits[segment, slot]
                row[_SECOND] = max(row[_SECOND], min(row[_BEST], logit))
                row[_BEST] = max(row[_BEST], logit)
                row[_MEAN] += logit * share
                row[_TOP_SHARE] = max(row[_TOP_SHARE], attention[segment, slot])
                row[_POSITION] += attention[segment, slot] * position
                row[_LIKE_BEST] = max(row[_LIKE_BEST], likeness[segment, slot])
                row[_LIKE_MEAN] += likeness[segment, slot] * share
    return found
