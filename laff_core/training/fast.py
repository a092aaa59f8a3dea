"""Recipe `fast`: the static encoder, the segment network and the ranker over every signal."""

from collections.abc import Sequence
from dataclasses import replace

from laff_core.corpus.examples import Example, TrainingSet, Verdict
from laff_core.errors import InputError
from laff_core.inference.model import Model
from laff_core.models import pretrained
from laff_core.models.arrays import Array
from laff_core.models.devices import pick_device
from laff_core.models.lexicon import Lexicon
from laff_core.models.tokens import TokenReader
from laff_core.progress import Listener, Progress, portion
from laff_core.training.cross_fitting import fit_scorer
from laff_core.training.digests import digests_of
from laff_core.training.following import follow_corrections
from laff_core.training.scoring import ScorerTrainer
from laff_core.training.settings import CORPUS_ENCODER, DEFAULT_ENCODER, Settings
from laff_core.training.tuning import FEWEST_FOR_A_RANKER, tune
from laff_core.training.updating import obstacle_to_updating, update

MOST_TO_FIT = 8_000
TOKENIZER_DOCUMENTS = 10_000


def train(data: TrainingSet, settings: Settings, listener: Listener, base: Model | None) -> Model:
    """Train from the start, or update `base` if little enough has changed."""
    pick_device(settings.device)  # A missing device should fail before any work is done.
    fit = _informative(data.fit)
    data = replace(data, train=_informative(data.train), fit=fit[:: len(fit) // MOST_TO_FIT + 1])
    digests = digests_of(data.train)
    obstacle = obstacle_to_updating(base, data.language, digests, settings) if base else None
    if base and not obstacle:
        share = 0.8
        model = update(
            base, data.labels, data.train, digests, settings, portion(listener, 0, share)
        )
    else:
        share = 0.97
        model = _from_the_start(data, digests, settings, portion(listener, 0, share))
        if obstacle:
            model.notes.append(f"This update trained from the start, because {obstacle}.")
    model = follow_corrections(model, data.train, portion(listener, share, 1))
    listener(Progress("Finishing", 1))
    return model


def _from_the_start(
    data: TrainingSet, digests: Array, settings: Settings, listener: Listener
) -> Model:
    trainer, notes = _prepare(data, settings, portion(listener, 0, 0.03))
    scorer, held_out = fit_scorer(trainer, data, portion(listener, 0.03, 0.95))
    listener(Progress("Fitting the ranker", 0.95))
    tuning = tune(held_out, settings.seed)
    if not data.train:
        notes.append("With no labelled documents, suggestions come from label names alone.")
    elif tuning.ranker is None:
        notes.append(
            f"With fewer than {FEWEST_FOR_A_RANKER} labelled documents to check against, scores "
            "are not calibrated, and the default strategy is attention."
        )
    return Model(trainer.lexicon, scorer, tuning, settings.as_dict(), digests, 0, notes)


def _prepare(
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


def _informative(examples: Sequence[Example]) -> list[Example]:
    return [x for x in examples if x.spans and (x.corrections or x.labels != Verdict())]
