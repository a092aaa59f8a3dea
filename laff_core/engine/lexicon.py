"""A model's vocabulary and tokenizer: all that it needs to read."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from laff_core.corpus.examples import Example, TrainingSet
from laff_core.corpus.languages import UNDETERMINED
from laff_core.corpus.records import Label, decode_label
from laff_core.corpus.translations import wordings
from laff_core.engine.arrays import Array, Csr
from laff_core.engine.batch import Dataset
from laff_core.engine.encoders.static import bags_of
from laff_core.engine.files import NamedArrays, StoredModel, require
from laff_core.engine.label_words import LabelWords
from laff_core.engine.mentions import (
    Mentions,
    NameFinder,
    NameIndex,
    find_mentions,
    find_mentions_by,
    index_names,
)
from laff_core.engine.ngrams import NgramIndex
from laff_core.engine.terms import count_terms
from laff_core.engine.tokens import TokenReader, Tokens

SYNONYMS_IN_A_QUERY = 8
# A language that no label has a name in needs this share of a sample of the training documents.
# A rarer one is as likely a mistake of detection, and its stems would match none that were learned.
LEAST_LANGUAGE_SHARE, LANGUAGE_SAMPLE = 0.05, 1_000


class Lexicon:
    """The labels, their index of names, and the tokenizer.

    Every part of a model knows a label by its number in `labels`.
    `ordered` says that the encoder takes pieces in order, and not as a bag. `by_document` is false
    for a model from before documents had languages, whose text is all segmented as the project's.
    """

    def __init__(
        self,
        labels: Sequence[Label],
        reader: TokenReader,
        names: dict[str, NameIndex],
        ordered: bool,
        by_document: bool = True,
    ) -> None:
        self.labels, self.reader, self.ordered = labels, reader, ordered
        self.by_document = by_document
        # By language. A vocabulary may have dozens, so each is indexed when first needed.
        self._names = {language: NameFinder(index) for language, index in names.items()}
        self._pieces = reader.tokenizer.get_vocab_size()

    @classmethod
    def of(cls, labels: Sequence[Label], reader: TokenReader, ordered: bool = False) -> "Lexicon":
        """Index the labels' names."""
        return cls(labels, reader, {reader.language: index_names(labels, reader)}, ordered)

    def names(self, language: str) -> NameFinder:
        """The index for texts in one of the reader's languages."""
        if language not in self._names:
            index = index_names(self.labels, self.reader.in_language(language))
            self._names[language] = NameFinder(index)
        return self._names[language]

    def grown(self, labels: Sequence[Label]) -> "Lexicon":
        """This lexicon with a later vocabulary. Labels keep their numbers, even those that left."""
        current = {label.id: label for label in labels}
        merged = [current.pop(label.id, label) for label in self.labels] + list(current.values())
        if merged == list(self.labels):
            return self
        names = {x: index_names(merged, self.reader.in_language(x)) for x in list(self._names)}
        return Lexicon(merged, self.reader, names, self.ordered, self.by_document)

    def describe(self) -> dict[str, Any]:
        """Its languages, as JSON can hold them."""
        others = list(self.reader.others) if self.by_document else None
        return {"language": self.reader.language, "languages": others}

    def save(self) -> NamedArrays:
        arrays = self.reader.save()
        for language, finder in list(self._names.items()):
            arrays |= finder.index.save(_part(self.reader, language))
        return arrays

    @classmethod
    def load(cls, stored: StoredModel) -> "Lexicon":
        labels = list(map(decode_label, stored.description["labels"]))
        require(labels, "vocabulary")
        ordered = stored.description["scorer"]["encoder"]["kind"] != "static"
        reader = TokenReader.load(stored)
        names = {
            language: NameIndex.load(stored, _part(reader, language), labels, language)
            for language in (reader.language, *reader.others)
            if language == reader.language or stored.has(_part(reader, language))
        }
        return cls(labels, reader, names, ordered, stored.description.get("languages") is not None)

    @cached_property
    def name_bags(self) -> Csr:
        """Each label as the encoder should read it. A bag has room for synonyms too."""
        phrases = [
            label.name
            if self.ordered
            else " ".join((label.name, label.name, *label.synonyms[:SYNONYMS_IN_A_QUERY]))
            for label in self.labels
        ]
        return self.bags(self.reader.read_phrases(phrases))

    @cached_property
    def levels(self) -> Array:
        """[2, labels]: whether each has a broader label, and whether it has a narrower one."""
        parents = {id for label in self.labels for id in label.parents}
        return np.array([(bool(x.parents), x.id in parents) for x in self.labels]).T

    @cached_property
    def label_words(self) -> LabelWords:
        return LabelWords(self.labels, self.reader)

    @cached_property
    def ngrams(self) -> NgramIndex:
        return NgramIndex.of(self.labels)

    @cached_property
    def numbers(self) -> dict[str, int]:
        """Each label's number, by id."""
        return {label.id: number for number, label in enumerate(self.labels)}

    def read(self, examples: Sequence[Example]) -> tuple[Tokens, Dataset]:
        """Some documents' tokens, and the names and terms in them."""
        tokens = self.reader.read(examples)
        return tokens, Dataset(
            examples,
            tokens.segment_starts,
            tokens.in_title,
            self.bags(tokens),
            self._mentions(examples, tokens),
            count_terms(tokens),
        )

    def _mentions(self, examples: Sequence[Example], tokens: Tokens) -> Mentions:
        languages = list(map(self.reader.language_of, examples))
        distinct = sorted(set(languages)) or [self.reader.language]
        if len(distinct) == 1:
            return find_mentions(self.names(distinct[0]), tokens)
        choices = np.array(list(map(distinct.index, languages)))
        return find_mentions_by(list(map(self.names, distinct)), choices, tokens)

    def bags(self, tokens: Tokens) -> Csr:
        """Each segment's pieces, as the encoder takes them."""
        if self.ordered:
            return Csr(tokens.piece_starts, tokens.pieces, np.ones(len(tokens.pieces), np.float32))
        return bags_of(tokens, self._pieces)


def languages_of_names(data: TrainingSet) -> set[str]:
    """The languages beside the project's that labels have names in."""
    stated = {x.language for label in data.labels for x in wordings(label) if x.name or x.synonyms}
    return stated - {"", UNDETERMINED, data.language}


def common_languages(examples: Sequence[Example]) -> set[str]:
    """The languages that a fair share of these documents are in."""
    counts = Counter(x.language for x in examples[:: len(examples) // LANGUAGE_SAMPLE + 1])
    least = LEAST_LANGUAGE_SHARE * counts.total()
    return {language for language, count in counts.items() if language and count >= least}


def other_languages(data: TrainingSet) -> list[str]:
    """The languages beside the project's that a model reads by their own stemmer and names."""
    return sorted(languages_of_names(data) | common_languages(data.train) - {data.language})


def _part(reader: TokenReader, language: str) -> str:
    return "names" if language == reader.language else f"names.{language}"
