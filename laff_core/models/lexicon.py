"""A model's vocabulary and tokenizer: all that it needs to read."""

from collections.abc import Sequence
from functools import cached_property

from laff_core.corpus.examples import Example
from laff_core.corpus.records import Label
from laff_core.models.arrays import Rows
from laff_core.models.encoder import bags_of
from laff_core.models.names import NameIndex, index_names
from laff_core.models.reading import Reading
from laff_core.models.tokens import TokenReader, Tokens

SYNONYMS_IN_A_QUERY = 8


class Lexicon:
    """Labels are known to every model part by their number in `labels`."""

    def __init__(
        self, labels: Sequence[Label], reader: TokenReader, names: NameIndex, name_bags: Rows
    ) -> None:
        self.labels, self.reader, self.names, self.name_bags = labels, reader, names, name_bags
        self._pieces = reader.tokenizer.get_vocab_size()

    @classmethod
    def of(cls, labels: Sequence[Label], reader: TokenReader) -> "Lexicon":
        """Index the labels' names."""
        phrases = [
            " ".join((label.name, label.name, *label.synonyms[:SYNONYMS_IN_A_QUERY]))
            for label in labels
        ]
        bags = bags_of(reader.read_phrases(phrases), reader.tokenizer.get_vocab_size())
        return cls(labels, reader, index_names(labels, reader), bags)

    @cached_property
    def numbers(self) -> dict[str, int]:
        """Each label's number, by id."""
        return {label.id: number for number, label in enumerate(self.labels)}

    def read(self, examples: Sequence[Example]) -> tuple[Tokens, Reading]:
        """A batch's tokens, and what the model parts make of them."""
        tokens = self.reader.read(examples)
        return tokens, Reading.of(tokens, self.names, self._pieces)
