"""Score one model on one split."""

from itertools import tee
from typing import Any

from laff_core.corpus.records import Split
from laff_core.errors import InputError
from laff_core.evaluation.metrics import Answer, scores, scores_by_group
from laff_core.evaluation.report import depth
from laff_core.progress import Listener, Progress, ignore
from laff_core.services.documents import Documents
from laff_core.services.models.held_out import held_out, training_frequencies
from laff_core.services.models.predictions import Predictions, default_strategy
from laff_core.services.models.service import ModelName, Models
from laff_core.services.state.edition import current_edition
from laff_core.services.state.rules import rules_of
from laff_core.store import document_streams, models
from laff_core.store.project_store import ProjectStore


def score_split(
    store: ProjectStore,
    split: Split,
    model: ModelName = None,
    strategy: str | None = None,
    rare: float | None = None,
    corrected: bool = False,
    listener: Listener = ignore,
    held_out_only: bool = False,
) -> dict[str, Any]:
    """The metrics, the same by label frequency under "groups", and what was scored.

    Imported labels are the truth unless `corrected` is set, since people accept what is suggested.
    `held_out_only` scores what the app does: documents that the model was not fitted or trained on.
    """
    info, settings = Models(store).get(model), store.settings()
    number, loaded = info.number, Models(store).load(info.number)
    with store.read() as db:
        edition, trained_on = current_edition(store, db), models.trained_on(db, info.key)
        seen = models.seen(db, info.key)
        frequencies = training_frequencies(db, store.id, edition)
        keys = {x.key for x in document_streams.split_rows(db, store.id, split)}
    if held_out_only:
        documents = held_out(store, split, corrected).documents
        keys = documents.keys() - seen
        ids = [documents[key].id for key in sorted(keys)]
        examples = Documents(store).examples(ids=ids, imported=not corrected)
    else:
        examples = Documents(store).examples([split], imported=not corrected)
    # The groups need deep rankings.
    top = depth(edition.aliases, rules_of(settings, edition))
    labelled, ahead = tee(x for x in examples if x.labels.complete and x.labels.accepted)
    found = Predictions(store).examples(ahead, number, strategy, rare, top, segments=False)
    answers = []
    for example, prediction in zip(labelled, found, strict=True):
        answers.append(Answer.of(example.labels.accepted, prediction.labels))
        listener(Progress("Scoring", len(answers) / max(len(keys), 1)))
    if not answers:
        which = "held-out" if held_out_only else "labelled"
        raise InputError(
            f"The project has no {which} {split} documents to score on. "
            "Import some, or choose another --split."
        )
    return {
        **scores(answers, frequencies),
        "missing": 0,
        "documents": len(answers),
        "memorised": len(keys & trained_on),
        "split": split,
        "model": number,
        "strategy": strategy or default_strategy(settings, loaded) or loaded.default_strategy,
        "rare": settings.rare if rare is None else rare,
        "more": settings.more,
        "groups": scores_by_group(answers, frequencies),
    }
