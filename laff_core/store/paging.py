"""Long lists, a piece at a time."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Generic, TypeVar

from sqlalchemy import ColumnElement, literal

from laff_core.store.column_types import Int64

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


def offset(rows: int) -> ColumnElement[int]:
    """An offset as a 64-bit parameter.

    For `.offset()`, to which PostgreSQL would otherwise pass only 32 bits.
    """
    return literal(min(max(rows, 0), 2**62), Int64)
