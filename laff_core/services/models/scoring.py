"""Score one model on one split."""

from collections import Counter
from itertools import tee
from typing import Any

from laff_core.corpus.records import Split
from laff_core.errors import InputError
from laff_core.evaluation.metrics import Answer, Frequencies, scores, scores_by_group
from laff_core.progress import Listener, Progress, ignore
from laff_core.services.documents import Documents
from laff_core.services.models.predictions import Predictions, default_strategy
from laff_core.services.models.service import ModelName, Models
from laff_core.services.state.edition import current_edition
from laff_core.store import models, rosters
from laff_core.store.project_store import ProjectStore


def score_split(
    store: ProjectStore,
    split: Split,
    model: ModelName = None,
    strategy: str | None = None,
    rare: float | None = None,
    corrected: bool = False,
    listener: Listener = ignore,
) -> dict[str, Any]:
    """The metrics, the same by label frequency under "groups", and what was scored.

    Imported labels are the truth unless `corrected` is set, since people accept what is suggested.
    """
    info, settings = Models(store).get(model), store.settings()
    number, loaded = info.number, Models(store).load(info.number)
    # The groups need deep rankings, but asking for more than this would widen the model's
    # shortlist, and the figures would no longer be those of `laff predict`.
    from laff_core.engine.scorer import CANDIDATES

    with store.read() as db:
        keys = {x.key for x in rosters.members(db, store.id, split)}
        memorised = keys & models.trained_on(db, info.key)
    examples = Documents(store).examples([split], imported=not corrected)
    labelled, ahead = tee(x for x in examples if x.labels.complete and x.labels.accepted)
    found = Predictions(store).examples(ahead, number, strategy, rare, CANDIDATES, segments=False)
    answers = []
    for example, prediction in zip(labelled, found, strict=True):
        answers.append(Answer.of(example.labels.accepted, prediction.labels))
        listener(Progress("Scoring", len(answers) / max(len(keys), 1)))
    if not answers:
        raise InputError(
            f"The project has no labelled {split} documents to score on. "
            "Import some, or choose another --split."
        )
    frequencies = training_frequencies(store)
    return {
        **scores(answers, frequencies),
        "missing": 0,
        "documents": len(answers),
        "memorised": len(memorised),
        "split": split,
        "model": number,
        "strategy": strategy or default_strategy(settings, loaded) or loaded.default_strategy,
        "rare": settings.rare if rare is None else rare,
        "groups": scores_by_group(answers, frequencies),
    }


def training_frequencies(store: ProjectStore) -> Frequencies:
    """Of the labels as imported, so that a metric means the same for every model."""
    counts, size = Counter[str](), 0
    with store.read() as db:
        edition = current_edition(store, db)
        for x in rosters.headers(db, store.id, ["train"]):
            counts.update(edition.current(x.imported_labels if x.imported_complete else x.labels))
            size += 1
    return Frequencies(counts, size)
