"""A quick update: learns what changed, beside a sample of the rest so that little is forgotten."""

import copy
from collections.abc import Sequence
from dataclasses import replace
from itertools import zip_longest

import numpy as np
import torch
from scipy import sparse

from laff_core.corpus.examples import Example, pick
from laff_core.corpus.records import Label
from laff_core.engine import spill
from laff_core.engine.arrays import Array, Rows, starts_of
from laff_core.engine.devices import pick_device
from laff_core.engine.lexicon import Lexicon
from laff_core.engine.linear import fit_linear
from laff_core.engine.model import Model
from laff_core.engine.neighbours import index_documents, trimmed
from laff_core.engine.network import SegmentNetwork
from laff_core.engine.scorer import Memory, Scorer
from laff_core.engine.training.groundwork import read_all
from laff_core.engine.training.loop import Schedule, fit_network
from laff_core.engine.training.memorising import linear_examples, weigh_all
from laff_core.engine.training.scoring import first_queries
from laff_core.engine.training.segment_objective import SegmentObjective
from laff_core.engine.training.settings import Settings
from laff_core.engine.training.targets import Targets
from laff_core.progress import Listener, ignore, portion

REPLAYED_A_CHANGE, FEWEST_REPLAYED = 4, 300
STRENGTH = 0.3
MOST_DRIFT = 0.25
REPEATS = 3  # Times that a changed document is seen in each epoch.


def obstacle_to_updating(
    base: Model, language: str, digests: Array, settings: Settings
) -> str | None:
    """An update keeps the base's ranker, which suits only much the same training documents."""
    if not isinstance(base.scorer, Scorer):
        return "the last model was of another recipe"
    if base.tuning.ranker is None:
        return "the last model had too few documents to build on"
    if base.lexicon.reader.language != language:
        return "the project's language has changed"
    before = Settings.stored(base.settings)
    for key in ("encoder", "encoding", "window", "loss", "gamma"):
        if getattr(before, key) != getattr(settings, key):
            return f"the {key} has changed"
    if _drift(base, digests) > MOST_DRIFT * max(len(digests), base.train_size):
        return "over a quarter of the documents had changed since the last full training"
    return None


def _drift(base: Model, digests: Array) -> int:
    unchanged = int(np.isin(digests, base.digests).sum())
    return base.drift + max(len(digests), base.train_size) - unchanged


def update(
    base: Model,
    labels: Sequence[Label],
    examples: Sequence[Example],
    digests: Array,
    settings: Settings,
    listener: Listener,
) -> Model:
    """The base model, moved to these labels and documents. Its ranker and thresholds stay."""
    scorer, lexicon = base.scorer, _grown_lexicon(base.lexicon, labels)
    assert isinstance(scorer, Scorer)
    width, random = len(lexicon.labels), np.random.default_rng(settings.seed)
    known = np.isin(digests, base.digests)
    changed, same = np.flatnonzero(~known), np.flatnonzero(known)
    replayed = random.permutation(same)[: max(FEWEST_REPLAYED, REPLAYED_A_CHANGE * len(changed))]
    studied = pick(examples, np.concatenate([changed, replayed]).tolist())
    reading = read_all(lexicon, studied, portion(listener, 0, 0.15))
    targets = Targets.of(studied, lexicon.numbers)

    # The memory lists the unchanged documents first, in the base model's order.
    kept = np.flatnonzero(np.isin(base.digests, digests))
    held = Rows.stack(
        [
            scorer.memory.labels.take(kept),
            targets.documents.accepted().take(np.arange(len(changed))),
        ]
    )
    counts = np.bincount(held.columns, minlength=width)

    torch.manual_seed(settings.seed)
    names = _name_vectors(scorer, base.lexicon, lexicon)
    network = _grown_network(scorer.network, names, counts, held.height)
    network.to(pick_device(settings.device))
    objective = SegmentObjective(network, reading, targets, counts, held.height, settings)
    if len(changed):
        network.encoder.expect(reading.bags, ignore)
        order = np.concatenate(
            [np.tile(np.arange(len(changed)), REPEATS - 1), np.arange(len(studied))]
        )
        schedule = replace(Schedule.suiting(len(examples), 1, settings), strength=STRENGTH)
        fit_network(objective, order, schedule, None, portion(listener, 0.15, 0.9))
        network.encoder.forget()

    old = scorer.memory
    terms = weigh_all(old.terms, reading.terms)
    voters = targets.documents.complete[: len(changed)]
    fresh = index_documents(spill.between(terms, 0, len(changed)), len(old.terms.idf), voters)
    linear = old.linear.padded(width)
    if len(changed):
        wanted = linear_examples(targets.documents, objective.likeliest, width)
        linear = _with_new_classifiers(
            linear, terms, wanted, len(old.terms.idf), portion(listener, 0.9, 1)
        )
    memory = Memory(
        [old.ids[row] for row in kept] + [example.id for example in studied[: len(changed)]],
        held,
        old.terms,
        _merged_index(old, kept, fresh, len(changed)),
        linear,
        np.pad(old.match_record, ((0, width - len(old.match_record)), (0, 0))),
    )
    return replace(
        base,
        lexicon=lexicon,
        scorer=Scorer(lexicon.labels, names, network, memory),
        digests=np.concatenate([base.digests[kept], digests[changed]]),
        drift=_drift(base, digests),
        settings=settings.as_dict(),
        notes=[],
    )


def _merged_index(old: Memory, kept: Array, fresh: Rows, added: int) -> Rows:
    """For each term, its documents that were kept, numbered anew, and then the added ones."""
    numbers = np.full(len(old.ids), -1, np.int32)
    numbers[kept] = np.arange(len(kept))

    def merged(first: int, end: int) -> Rows:
        starts, documents, weights = spill.between(old.index, first, end)
        stays = numbers[documents] >= 0
        left = Rows(starts_of(stays)[starts], numbers[documents[stays]], weights[stays])
        parts = [left.matrix(len(kept)), spill.between(fresh, first, end).matrix(added)]
        return trimmed(Rows.of(sparse.hstack(parts)), len(kept) + added)

    runs = spill.ranges(old.index.starts + fresh.starts)
    return spill.stacked((merged(*run) for run in runs), spill.MODEL_ROOM)


def _grown_lexicon(old: Lexicon, labels: Sequence[Label]) -> Lexicon:
    """Labels keep their numbers, so those that left the vocabulary keep a place too."""
    current = {label.id: label for label in labels}
    merged = [current.pop(label.id, label) for label in old.labels] + list(current.values())
    return old if merged == list(old.labels) else Lexicon.of(merged, old.reader, old.ordered)


def _name_vectors(scorer: Scorer, old: Lexicon, new: Lexicon) -> Array:
    """Only new and renamed labels are read again."""
    names = np.pad(scorer.name_vectors, ((0, len(new.labels) - len(old.labels)), (0, 0)))
    stale = np.flatnonzero([a != b for a, b in zip_longest(old.labels, new.labels)])
    if len(stale):
        names[stale] = scorer.encoder.read(new.name_bags.take(stale))
    return names


def _grown_network(
    old: SegmentNetwork, names: Array, counts: Array, documents: int
) -> SegmentNetwork:
    network = copy.deepcopy(old)
    queries, biases = first_queries(names, counts, documents)
    size = len(old.queries.weight)
    network.queries.extend(queries[size:])
    network.biases.extend(biases[size:, None])
    network.trust.extend(torch.zeros(len(counts) - size, 1))
    return network


def _with_new_classifiers(
    linear: Rows, documents: Rows, examples: Rows, terms: int, listener: Listener
) -> Rows:
    """Fit a classifier for each label that had no training document until now."""
    lacking = np.flatnonzero(np.diff(linear.starts) == 0)
    if not len(lacking):
        return linear
    fitted = fit_linear(documents, examples.take(lacking), terms, 1, listener)
    lengths = np.zeros(linear.height, np.int64)
    lengths[lacking] = np.diff(fitted.starts)
    new = fitted._replace(starts=starts_of(lengths))

    def merged(first: int, end: int) -> Rows:
        both = Rows.stack([spill.between(part, first, end) for part in (linear, new)])
        return both.take(np.arange(end - first) + (end - first) * (lengths[first:end] > 0))

    runs = spill.ranges(linear.starts + new.starts)
    return spill.stacked((merged(*run) for run in runs), spill.MODEL_ROOM)
