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
    base: Model, data: TrainingSet, digests: Array, settings: Settings
) -> str | None:
    """Why `base` cannot be updated, if so. Its ranker suits only much the same documents."""
    before = Settings.stored(base.settings)
    if RECIPES[before.recipe].module != RECIPES[settings.recipe].module:
        return "the last model was of another recipe"
    if base.tuning.ranker is None:
        return "the last model had too few documents to build on"
    if base.lexicon.reader.language != data.language:
        return "the project's language has changed"
    if not languages_of_names(data) <= base.lexicon.reader.others.keys():
        return "the vocabulary has names in a new language"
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
    setup: TrainingSetup,
    examples: Sequence[Example],
    digests: Array,
    listener: Listener,
) -> Model:
    """The base model, moved to these labels and documents. Its ranker and thresholds stay."""
    random, known = np.random.default_rng(setup.settings.seed), np.isin(digests, base.digests)
    changed, same = np.flatnonzero(~known), np.flatnonzero(known)
    replayed = random.permutation(same)[: max(FEWEST_REPLAYED, REPLAYED_A_CHANGE * len(changed))]
    studied = pick(examples, np.concatenate([changed, replayed]).tolist())
    dataset, targets = setup.read(studied, portion(listener, 0, 0.15)), setup.targets(studied)

    old, kept = base.scorer.documents, np.flatnonzero(np.isin(base.digests, digests))
    added = targets.documents.accepted().take(np.arange(len(changed)))
    documents = TrainingDocuments(
        [old.ids[row] for row in kept] + [example.id for example in studied[: len(changed)]],
        Csr.stack([old.labels.take(kept), added]),
        len(setup.lexicon.labels),
        old.terms,
    )
    data = UpdateData(
        setup=setup,
        documents=documents,
        dataset=dataset,
        targets=targets,
        changed=len(changed),
        kept=kept,
    )
    return replace(
        base,
        scorer=base.scorer.update(data, portion(listener, 0.15, 1)),
        digests=np.concatenate([base.digests[kept], digests[changed]]),
        drift=_drift(base, digests),
        settings=setup.settings.as_dict(),
        notes=[],
    )
