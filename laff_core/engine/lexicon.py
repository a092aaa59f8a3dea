"""A model's vocabulary and tokenizer: all that it needs to read."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from laff_core.corpus.examples import Example
from laff_core.corpus.records import Label
from laff_core.engine.arrays import Rows
from laff_core.engine.encoders.static import bags_of
from laff_core.engine.names import NameIndex, index_names
from laff_core.engine.reading import Reading
from laff_core.engine.tokens import TokenReader, Tokens

SYNONYMS_IN_A_QUERY = 8


class Lexicon:
    """Labels are known to every model part by their number in `labels`.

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

    @cached_property
    def name_bags(self) -> Rows:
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

    def read(self, examples: Sequence[Example]) -> tuple[Tokens, Reading]:
        """A batch's tokens, and what the model parts make of them."""
        tokens = self.reader.read(examples)
        return tokens, Reading.of(tokens, self.names, self.bags(tokens))

    def bags(self, tokens: Tokens) -> Rows:
        """Each segment's pieces, as the encoder takes them."""
        if self.ordered:
            return Rows(tokens.piece_starts, tokens.pieces, np.ones(len(tokens.pieces), np.float32))
        return bags_of(tokens, self._pieces)
