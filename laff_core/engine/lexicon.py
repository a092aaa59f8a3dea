"""A model's vocabulary and tokenizer: all that it needs to read."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from laff_core.corpus.examples import Example
from laff_core.corpus.records import Label, decode_label
from laff_core.engine.arrays import Csr
from laff_core.engine.batch import Dataset
from laff_core.engine.encoders.static import bags_of
from laff_core.engine.files import NamedArrays, StoredModel, require
from laff_core.engine.mentions import NameIndex, find_mentions, index_names
from laff_core.engine.terms import count_terms
from laff_core.engine.tokens import TokenReader, Tokens

SYNONYMS_IN_A_QUERY = 8


class Lexicon:
    """The labels, their index of names, and the tokenizer.

    Every part of a model knows a label by its number in `labels`.
    `ordered` says that the encoder takes pieces in order, and not as a bag.
    """

    def __init__(
        self, labels: Sequence[Label], reader: TokenReader, names: NameIndex, ordered: bool
    ) -> None:
        self.labels, self.reader, self.names, self.ordered = labels, reader, names, ordered
        self._pieces = reader.tokenizer.get_vocab_size()

    @classmethod
    def of(cls, labels: Sequence[Label], reader: TokenReader, ordered: bool = False) -> "Lexicon":
        """Index the labels' names."""
        return cls(labels, reader, index_names(labels, reader), ordered)

    def grown(self, labels: Sequence[Label]) -> "Lexicon":
        """This lexicon with a later vocabulary. Labels keep their numbers, even those that left."""
        current = {label.id: label for label in labels}
        merged = [current.pop(label.id, label) for label in self.labels] + list(current.values())
        return self if merged == list(self.labels) else self.of(merged, self.reader, self.ordered)

    def save(self) -> NamedArrays:
        return self.reader.save() | self.names.save()

    @classmethod
    def load(cls, stored: StoredModel) -> "Lexicon":
        labels = list(map(decode_label, stored.description["labels"]))
        require(labels, "vocabulary")
        ordered = stored.description["scorer"]["encoder"]["kind"] != "static"
        return cls(labels, TokenReader.load(stored), NameIndex.load(stored, labels), ordered)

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
            find_mentions(self.names, tokens),
            count_terms(tokens),
        )

    def bags(self, tokens: Tokens) -> Csr:
        """Each segment's pieces, as the encoder takes them."""
        if self.ordered:
            return Csr(tokens.piece_starts, tokens.pieces, np.ones(len(tokens.pieces), np.float32))
        return bags_of(tokens, self._pieces)
