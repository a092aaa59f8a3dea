"""A quick update: learns what changed, beside a sample of the rest so that little is forgotten."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from laff_core.corpus.examples import Example, TrainingSet, pick
from laff_core.engine.arrays import Array, Csr
from laff_core.engine.lexicon import languages_of_names
from laff_core.engine.model import Model
from laff_core.engine.registry import RECIPES
from laff_core.engine.settings import Settings
from laff_core.engine.signals.base import TrainingDocuments, UpdateData
from laff_core.engine.training.setup import TrainingSetup
from laff_core.progress import Listener, portion

REPLAYED_A_CHANGE, FEWEST_REPLAYED = 4, 300
MOST_DRIFT = 0.25


def obstacle_to_updating(
    base: Model, data: TrainingSet, settings: Settings, changed: int, total: int
) -> str | None:
    """Why `base` cannot be updated, if so. Its ranker suits only much the same documents."""
    if obstacle := mismatch(base, data, settings):
        return obstacle
    if base.tuning.ranker is None:
        return "the last model had too few documents to build on"
    if base.drift + changed > MOST_DRIFT * total:
        return "over a quarter of the documents had changed since the last full training"
    return None


def mismatch(base: Model, data: TrainingSet, settings: Settings) -> str | None:
    """What keeps these settings from building on `base` at all, if anything."""
    before = Settings.stored(base.settings)
    if RECIPES[before.recipe].module != RECIPES[settings.recipe].module:
        return "the last model was of another recipe"
    if base.lexicon.reader.language != data.language:
        return "the project's language has changed"
    if not languages_of_names(data) <= base.lexicon.reader.others.keys():
        return "the vocabulary has names in a new language"
    if getattr(base.scorer.signals.get("fields"), "names", ()) != data.fields:
        return "other fields are to be learned from"
    for key in ("encoder", "encoding", "window", "loss", "gamma"):
        if getattr(before, key) != getattr(settings, key):
            return f"the {key} has changed"
    return None


def replays(changed: int) -> int:
    """How many unchanged documents are learned again beside the changed ones."""
    return max(FEWEST_REPLAYED, REPLAYED_A_CHANGE * changed)


def changes(base: Model, digests: Array) -> tuple[int, int]:
    """How many documents are new, changed or gone, and of how many."""
    total = max(len(digests), base.train_size)
    return total - int(np.isin(digests, base.digests).sum()), total


def update(
    base: Model,
    setup: TrainingSetup,
    data: TrainingSet,
    corrected: Sequence[Example],
    digests: Array,
    listener: Listener,
) -> Model:
    """The base model, moved to these labels and documents. Its ranker and thresholds stay.

    The sentence learner learns the `corrected` documents, and the signals `data.train`.
    """
    examples = data.train
    random, known = np.random.default_rng(setup.settings.seed), np.isin(digests, base.digests)
    changed, same = np.flatnonzero(~known), np.flatnonzero(known)
    replayed = random.permutation(same)[: replays(len(changed))]
    studied = pick(examples, np.concatenate([changed, replayed]).tolist())
    dataset, targets = setup.read(studied, portion(listener, 0, 0.15)), setup.targets(studied)

    old = base.scorer.documents
    standing = np.array([id in data.standing for id in old.ids], bool)
    kept = np.flatnonzero(np.isin(base.digests, digests) | standing)
    added = targets.documents.accepted().take(np.arange(len(changed)))
    documents = TrainingDocuments(
        [old.ids[row] for row in kept] + [example.id for example in studied[: len(changed)]],
        Csr.stack([old.labels.take(kept), added]),
        len(setup.lexicon.labels),
        old.terms,
    )
    news = UpdateData(
        setup=setup,
        documents=documents,
        dataset=dataset,
        targets=targets,
        changed=len(changed),
        kept=kept,
    )
    # The base model has yet to learn the changes, so what it says of them is honest.
    unchanged = data.standing.union(documents.ids[: len(kept)])
    learned = set(base.corrected_segments.documents if base.corrected_segments else ())
    new = (x for x in corrected if x.id not in unchanged or x.id not in learned)
    return replace(
        base.taught(base.observe(new), learned - unchanged),
        scorer=base.scorer.update(news, portion(listener, 0.15, 1)),
        digests=np.concatenate([base.digests[kept], digests[changed]]),
        drift=base.drift + max(len(documents.ids), base.train_size) - len(kept),
        settings=setup.settings.as_dict(),
        notes=[],
    )
