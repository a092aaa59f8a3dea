"""Recipe `fast`: the static encoder, the segment network and the ranker over every signal."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from laff_core.corpus.examples import Example, TrainingSet
from laff_core.errors import InputError
from laff_core.inference.model import Model
from laff_core.models import pretrained
from laff_core.models.arrays import Array
from laff_core.models.devices import pick_device
from laff_core.models.lexicon import Lexicon
from laff_core.models.residual import Residual
from laff_core.models.scorer import Scorer
from laff_core.models.tokens import TokenReader
from laff_core.progress import Listener, Progress, portion
from laff_core.training.digests import digests_of
from laff_core.training.following import follow_corrections
from laff_core.training.scoring import ScorerTrainer
from laff_core.training.settings import CORPUS_ENCODER, DEFAULT_ENCODER, Settings
from laff_core.training.tuning import FEWEST_FOR_A_RANKER, HeldOut, hold_out, tune
from laff_core.training.updating import update

# A small dev split is eked out by cross-fitting, which only a small corpus can afford.
FOLDS, AMPLE_FIT, MOST_TO_CROSS_FIT = 3, 1_000, 4_000
MOST_TO_FIT = 8_000
MOST_CHANGE_FOR_AN_UPDATE = 0.25
TOKENIZER_DOCUMENTS = 10_000


def train(data: TrainingSet, settings: Settings, listener: Listener, base: Model | None) -> Model:
    """Train from the start, or update `base` if little enough has changed."""
    pick_device(settings.device)  # A missing device should fail before any work is done.
    data = replace(data, train=_informative(data.train), fit=_informative(data.fit)[:MOST_TO_FIT])
    digests = digests_of(data.train)
    obstacle = base and _obstacle_to_updating(base, data, digests)
    if base and not obstacle:
        model = update(base, data.labels, data.train, digests, settings, portion(listener, 0, 0.8))
    else:
        if base:
            settings = replace(settings, encoder=base.settings["encoder"])
        model = _from_the_start(data, digests, settings, portion(listener, 0, 0.97))
        if obstacle:
            model.notes.append(f"This update trained from the start, because {obstacle}.")
    model = follow_corrections(
        model, data.train, portion(listener, 0.97 if obstacle or not base else 0.8, 1)
    )
    listener(Progress("Finishing", 1))
    return model


def fit_scorer(
    trainer: ScorerTrainer, data: TrainingSet, listener: Listener
) -> tuple[Scorer, list[HeldOut]]:
    """The scorer, and its view (or its folds' view) of documents that it did not train on."""
    labelled = sum(example.labels.complete for example in (*data.train, *data.fit))
    cross_fit = len(data.fit) < AMPLE_FIT and labelled >= FEWEST_FOR_A_RANKER
    folds = FOLDS if cross_fit and FOLDS <= len(data.train) <= MOST_TO_CROSS_FIT else 0
    share = 0.35 if folds else 0.95
    scorer = trainer.train(data.train, data.fit, portion(listener, 0, share))
    listener(Progress("Scoring held-out documents", share))
    held_out = list(hold_out(trainer.lexicon, scorer, data.fit))

    fold_of = np.random.default_rng(trainer.settings.seed).permutation(len(data.train)) % FOLDS
    for fold in range(folds):

        def report(progress: Progress, fold: int = fold) -> None:
            fraction = share + (1 - share) * (fold + progress.fraction) / folds
            listener(Progress(f"Cross-checking, part {fold + 1} of {folds}", fraction))

        inside, outside = (
            [data.train[at] for at in np.flatnonzero(m)] for m in (fold_of != fold, fold_of == fold)
        )
        held_out += hold_out(trainer.lexicon, trainer.train(inside, (), report), outside)
    return scorer, held_out


def prepare(
    data: TrainingSet, settings: Settings, listener: Listener
) -> tuple[ScorerTrainer, list[str]]:
    """Fetch the encoder and index the vocabulary. Also returns notes for the user."""
    notes, start = [], None
    if settings.encoder != CORPUS_ENCODER:
        try:
            start = pretrained.distilled(settings.encoder, listener)
        except InputError:
            if settings.encoder != DEFAULT_ENCODER:
                raise
            notes.append(
                "The pretrained encoder could not be downloaded, so this model learned its words "
                "from the corpus alone. Train again when online for a more accurate one."
            )
    if start is None:
        listener(Progress("Learning the corpus's words", 0))
        sample = data.train[:: len(data.train) // TOKENIZER_DOCUMENTS + 1]
        texts = [f"{example.title} {example.text}" for example in sample]
        texts += [" ".join((label.name, *label.synonyms)) for label in data.labels]
        start = pretrained.from_corpus(texts, settings.seed)
    listener(Progress("Indexing the vocabulary", 1))
    lexicon = Lexicon.of(data.labels, TokenReader(start[0], data.language))
    return ScorerTrainer(lexicon, start[1], settings), notes


def _from_the_start(
    data: TrainingSet, digests: Array, settings: Settings, listener: Listener
) -> Model:
    trainer, notes = prepare(data, settings, portion(listener, 0, 0.03))
    scorer, held_out = fit_scorer(trainer, data, portion(listener, 0.03, 0.95))
    listener(Progress("Fitting the ranker", 0.95))
    tuning = tune(held_out, settings.seed)
    if not data.train:
        notes.append("With no labelled documents, suggestions come from label names alone.")
    elif tuning.ranker is None:
        notes.append(
            f"With fewer than {FEWEST_FOR_A_RANKER} labelled documents to check against, scores are "
            "not calibrated, and the default strategy is attention."
        )
    residual = Residual.empty(trainer.vectors.shape[1])
    return Model(trainer.lexicon, scorer, tuning, residual, settings.as_dict(), digests, notes)


def _informative(examples: Sequence[Example]) -> list[Example]:
    return [
        example
        for example in examples
        if example.spans
        and (
            example.corrections
            or example.labels.complete
            or example.labels.accepted
            or example.labels.rejected
        )
    ]


def _obstacle_to_updating(base: Model, data: TrainingSet, digests: Array) -> str | None:
    """An update keeps the base's ranker, which suits only much the same training documents."""
    if base.tuning.ranker is None:
        return "the last model had too few documents to build on"
    if base.lexicon.reader.language != data.language:
        return "the project's language has changed"
    unchanged = np.isin(digests, base.digests).sum()
    if unchanged < (1 - MOST_CHANGE_FOR_AN_UPDATE) * max(len(digests), base.train_size, 1):
        return "over a quarter of the documents had changed"
    return None
