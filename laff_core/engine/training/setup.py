"""What every recipe starts from: a way to read, and a fresh encoder whenever it needs one."""

import copy
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain

import numpy as np
import torch
from tokenizers import Tokenizer

from laff_core.context import RunContext
from laff_core.corpus.examples import Example, TrainingSet
from laff_core.engine import spill
from laff_core.engine.arrays import Csr
from laff_core.engine.batch import Dataset
from laff_core.engine.devices import pick_device
from laff_core.engine.encoders import hub, pretrained
from laff_core.engine.encoders.base import Encoder
from laff_core.engine.encoders.static import (
    StaticEncoder,
    piece_frequencies,
    piece_weights,
    whitened,
)
from laff_core.engine.encoders.transformer import TransformerEncoder
from laff_core.engine.lexicon import Lexicon, other_languages
from laff_core.engine.mentions import Mentions
from laff_core.engine.settings import CORPUS_ENCODER, Settings, usual_encoder
from laff_core.engine.tokens import TokenReader
from laff_core.engine.training.targets import Targets
from laff_core.errors import InputError
from laff_core.progress import Listener, Progress

CHARACTERS_AT_ONCE = 1_000_000
TOKENIZER_DOCUMENTS = 10_000
CENTRING_TEXTS = 100

# From the training documents' segments.
EncoderMaker = Callable[[Csr], Encoder]


@dataclass
class TrainingSetup:
    """A training's lexicon, settings and context, and its supply of untrained encoders."""

    lexicon: Lexicon
    settings: Settings
    context: RunContext
    notes: list[str] = field(default_factory=list)  # For the user.
    # None in an update, which has its base model's encoder.
    _maker: EncoderMaker | None = None
    # The documents' fields to learn from. An update keeps those of its base model.
    fields: tuple[str, ...] = ()

    @classmethod
    def of(
        cls, data: TrainingSet, settings: Settings, context: RunContext, listener: Listener
    ) -> "TrainingSetup":
        """Fetch the encoder and index the vocabulary."""
        notes: list[str] = []
        contextual = settings.encoding != "static"
        if contextual:
            listener(Progress("Loading the encoder", 0))
            tokenizer, maker = _transformer(settings, context)
        else:
            try:
                tokenizer, maker = _static(data, settings, listener)
            except InputError as error:
                if settings.encoder != usual_encoder(data.language):
                    raise
                tokenizer, maker = _static(
                    data, replace(settings, encoder=CORPUS_ENCODER), listener
                )
                notes.append(hub.fallback_note(error))
        listener(Progress("Indexing the vocabulary", 1))
        reader = TokenReader(tokenizer, data.language, other_languages(data))
        lexicon = Lexicon.of(data.labels, reader, contextual)
        return cls(lexicon, settings, context, notes, maker, data.fields)

    @property
    def device(self) -> torch.device:
        """Where networks train."""
        return pick_device(self.settings.device, static=self.settings.encoding == "static")

    def new_encoder(self, segments: Csr) -> Encoder:
        """An encoder that has not been trained, suited to these segments."""
        assert self._maker is not None
        typical = (
            segments if segments.height or not self.lexicon.ordered else self.lexicon.name_bags
        )
        return self._maker(typical).to(self.device)

    def read(self, examples: Sequence[Example], listener: Listener) -> Dataset:
        """Documents of any number, read in batches. A large corpus's arrays go to disk."""
        segments, bags, mentions, terms = (
            spill.RaggedBuilder(self.context.scratch) for _ in range(4)
        )
        done = 0
        for batch in _batches(examples):
            listener(Progress("Reading documents", done / max(len(examples), 1)))
            part, done = self.lexicon.read(batch)[1], done + len(batch)
            segments.add(part.segment_starts, part.in_title)
            bags.add(*part.bags)
            mentions.add(*part.mentions)
            terms.add(*part.terms)
        starts, in_title = segments.whole()
        return Dataset(
            examples,
            starts,
            in_title,
            Csr(*bags.whole()),
            Mentions(*mentions.whole()),
            Csr(*terms.whole()),
        )

    def targets(self, examples: Iterable[Example]) -> Targets:
        """What is known of the labels of any number of documents."""
        return Targets.of(examples, self.lexicon.numbers, self.context.scratch)


def _batches(examples: Iterable[Example]) -> Iterator[list[Example]]:
    """Batches of bounded text. There is at least one, though it be empty."""
    batch: list[Example] = []
    size = 0
    for example in examples:
        if size >= CHARACTERS_AT_ONCE:
            yield batch
            batch, size = [], 0
        batch.append(example)
        size += len(example.title) + len(example.text)
    yield batch


def _static(
    data: TrainingSet, settings: Settings, listener: Listener
) -> tuple[Tokenizer, EncoderMaker]:
    if settings.encoder == CORPUS_ENCODER:
        listener(Progress("Learning the corpus's words", 0))
        sample = data.train[:: len(data.train) // TOKENIZER_DOCUMENTS + 1]
        texts = chain(
            (f"{example.title} {example.text}" for example in sample),
            (" ".join((label.name, *label.synonyms)) for label in data.labels),
        )
        tokenizer, vectors = pretrained.from_corpus(texts, settings.seed)
    else:
        tokenizer, vectors = pretrained.distilled(settings.encoder, listener)

    original: StaticEncoder | None = None

    def make(segments: Csr) -> Encoder:
        nonlocal original
        # No label has a say in it, so later networks can start from the first one's.
        if original is None:
            frequencies = piece_frequencies(segments, tokenizer)
            weights = piece_weights(frequencies)
            is_random = settings.encoder == CORPUS_ENCODER
            first = vectors if is_random else whitened(vectors, frequencies * weights)
            original = StaticEncoder(torch.from_numpy(first), torch.from_numpy(weights))
        return copy.deepcopy(original)

    return tokenizer, make


def _transformer(settings: Settings, context: RunContext) -> tuple[Tokenizer, EncoderMaker]:
    tokenizer, body, frame = hub.load(settings.encoder, settings.window)
    original = TransformerEncoder(body, frame, settings.encoding == "frozen", context)

    def make(segments: Csr) -> Encoder:
        if not original.centre.any():
            sample = np.arange(0, segments.height, segments.height // CENTRING_TEXTS + 1)
            original.to(pick_device(settings.device)).centre_on(segments.take(sample))
        # A frozen one never changes, so all networks share it, and its cached outputs.
        return (
            original.to(pick_device(settings.device))
            if original.frozen
            else copy.deepcopy(original)
        )

    return tokenizer, make
