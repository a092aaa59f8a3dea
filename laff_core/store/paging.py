"""Long lists, a piece at a time."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Generic, TypeVar

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Page(Generic[T]):
    """Some rows, and how many there are in all."""

    rows: list[T]
    total: int


def batches(items: Iterable[T], size: int = 500) -> Iterator[list[T]]:
    """Lists that are short enough to be the parameters of one statement."""
    source = iter(items)
    while batch := list(islice(source, size)):
        yield batch
