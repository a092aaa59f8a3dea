"""Documents as arrays: a dataset of any size to train on, or a batch to score."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

from laff_core.corpus.examples import Example
from laff_core.engine.arrays import Array, Csr
from laff_core.engine.encoders.base import Encoded
from laff_core.engine.mentions import Mentions
from laff_core.engine.tokens import Tokens

Value = TypeVar("Value")

MAX_DOCUMENTS, MAX_SEGMENTS = 128, 1_500


@dataclass(frozen=True)
class Dataset:
    """Documents, each with at least one segment, and what was read from them."""

    examples: Sequence[Example]
    segment_starts: Array  # [documents + 1]
    in_title: Array  # [segments]
    bags: Csr  # by segment: the pieces, as the encoder takes them
    mentions: Mentions  # by segment: the labels' names
    terms: Csr  # by document: how often each term occurs


@dataclass(frozen=True)
class Batch(Dataset):
    """A few documents, read and encoded. It is what every signal scores."""

    tokens: Tokens
    tfidf: Csr  # by document
    encoded: Encoded  # each segment from its own text alone
    vectors: Array  # [segments, width]: each segment in its document
    # Whether these are training documents, which a signal should leave out of what it consults.
    leave_one_out: bool = False
    _cache: dict[Hashable, Any] = field(default_factory=dict, repr=False, compare=False)

    def cached(self, compute: Callable[["Batch"], Value], key: Hashable = None) -> Value:
        """`compute(self)`, worked out once however many stages ask for it, or once for a `key`."""
        if (key := key or compute) not in self._cache:
            self._cache[key] = compute(self)
        value: Value = self._cache[key]
        return value


def batches(examples: Iterable[Example], singly: bool = False) -> Iterator[list[Example]]:
    """Whole documents, in order. A document is never cut, however long."""
    batch: list[Example] = []
    segments = 0
    for example in examples:
        batch.append(example)
        segments += len(example.spans)
        if singly or len(batch) == MAX_DOCUMENTS or segments >= MAX_SEGMENTS:
            yield batch
            batch, segments = [], 0
    if batch:
        yield batch
