"""Documents as every model part wants them, read once."""

from typing import NamedTuple

from laff_core.engine.arrays import Array, Rows
from laff_core.engine.names import Mentions, NameIndex, find_mentions
from laff_core.engine.terms import count_terms
from laff_core.engine.tokens import Tokens


class Reading(NamedTuple):
    """A batch of documents, each with at least one segment."""

    segment_starts: Array  # [documents + 1]
    in_title: Array  # [segments]
    bags: Rows  # by segment: the pieces, as the encoder takes them
    mentions: Mentions  # by segment
    terms: Rows  # by document

    @classmethod
    def of(cls, tokens: Tokens, names: NameIndex, bags: Rows) -> "Reading":
        """Find the names and count the terms."""
        return cls(
            tokens.segment_starts,
            tokens.in_title,
            bags,
            find_mentions(names, tokens),
            count_terms(tokens),
        )
