"""What every recipe's scorer offers, and what it makes of a batch of documents."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from laff_core.corpus.records import Label
from laff_core.engine.arrays import Array, Rows, kernel, owners
from laff_core.engine.encoders.base import Encoded, Encoder
from laff_core.engine.label_graph import LabelGraph, inverse_propensities
from laff_core.engine.names import Mentions
from laff_core.engine.neighbours import NOBODY, Nearest
from laff_core.engine.reading import Reading
from laff_core.engine.terms import TermWeights

CANDIDATES = 64
BALLOT = 9  # The labels that each segment votes for.


class Vectors(NamedTuple):
    """Each segment from its text alone, and [segments, width] in its context."""

    plain: Encoded
    placed: Array


class Scores(NamedTuple):
    """A batch's raw signals. A document's segments share its row of candidates."""

    segment_starts: Array  # [documents + 1]
    in_title: Array  # [segments]
    candidates: Array  # [documents, n]
    ranked: int  # The candidates after this many were asked for, and not found.
    document_logits: Array  # [documents, n]
    segment_logits: Array  # [segments, n]
    attention: Array  # [segments, n]
    likeness: Array  # [segments, n]: cosine with the label's name
    mentions: Mentions
    places: Array  # [segments, n]: the mention, or -1
    kinds: Array  # [segments, n]: its kind, or -1
    margins: Array  # [documents, n]
    nearest: Nearest
    # Whether a segment's logit is already the log odds that it has the label.
    direct: bool = False
    # The rest are the thesis's, and empty for other recipes.
    noise_logits: Array = np.zeros(0, np.float32)  # [segments]
    derived: Array = np.zeros((0, 0), np.float32)  # [segments, n]: 1 if its neighbours have it
    sources: Nearest = NOBODY  # by segment


@dataclass
class Seen:
    """The training documents."""

    ids: list[str]
    labels: Rows  # by document
    terms: TermWeights


class BaseScorer(ABC):
    """Picks each document's candidate labels and scores them, on the CPU."""

    memory: Seen
    # [labels, width]: the way in the encoder's space that speaks for each label.
    directions: Array
    # Whether rounding would differ with the batch, so that documents must come one at a time.
    one_at_a_time: bool

    def __init__(self, labels: Sequence[Label], encoder: Encoder, held: Rows) -> None:
        self.encoder, self.graph = encoder, LabelGraph.of(labels, held)
        self.inverse_propensities = inverse_propensities(self.graph.counts, held.height)

    @abstractmethod
    def encode(self, reading: Reading) -> Vectors:
        """Every segment's vectors."""

    @abstractmethod
    def score(
        self,
        reading: Reading,
        vectors: Vectors,
        *,
        count: int = CANDIDATES,
        urged: Rows | None = None,
        wanted: Rows | None = None,
    ) -> Scores:
        """Score at least each document's likeliest `count` labels, and then those in `wanted`.

        `urged` adds to labels' chances of being picked.
        """


@kernel
def extend(candidates: Array, wanted: Rows) -> Array:
    """Append the wanted labels that are missing. Spare room repeats the first candidate."""
    count = candidates.shape[1]
    extended = np.empty((len(candidates), count + np.diff(wanted.starts).max()), np.int64)
    widest = count
    for row in range(len(candidates)):
        extended[row] = candidates[row, 0]
        extended[row, :count] = candidates[row]
        size = count
        for label in wanted.columns[wanted.starts[row] : wanted.starts[row + 1]]:
            if not (candidates[row] == label).any():
                extended[row, size] = label
                size += 1
        widest = max(widest, size)
    return extended[:, :widest].copy()


def pool(logits: Array, starts: Array) -> tuple[Array, Array]:
    """Each document's log-sum-exp over its segments, and their softmax."""
    document = owners(starts)
    top = np.maximum.reduceat(logits, starts[:-1])
    shares = np.exp(logits - top[document])
    totals = np.add.reduceat(shares, starts[:-1])
    return top + np.log(totals), shares / totals[document]
