"""Documents as every model part wants them, read once."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from laff_core.models.arrays import Array, Rows, starts_of
from laff_core.models.names import Mentions, NameIndex, find_mentions
from laff_core.models.terms import count_terms
from laff_core.models.tokens import Tokens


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

    @classmethod
    def stack(cls, parts: Sequence["Reading"]) -> "Reading":
        """Several batches as one."""
        starts, *columns = zip(*(part.mentions for part in parts), strict=True)
        return cls(
            _join([part.segment_starts for part in parts]),
            np.concatenate([part.in_title for part in parts]),
            Rows.stack([part.bags for part in parts]),
            Mentions(_join(starts), *map(np.concatenate, columns)),
            Rows.stack([part.terms for part in parts]),
        )


def _join(starts: Sequence[Array]) -> Array:
    return starts_of(np.concatenate([np.diff(part) for part in starts]))
