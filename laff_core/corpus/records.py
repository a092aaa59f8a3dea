"""Documents and labels, as readers yield them."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

Field = Literal["title", "text"]
Split = Literal["train", "dev", "test", "inbox"]


class Span(NamedTuple):
    """A stretch of one field, in code points."""

    field: Field
    start: int
    end: int


@dataclass(frozen=True, slots=True)
class Label:
    """One term of a vocabulary."""

    id: str
    name: str
    parents: tuple[str, ...] = ()
    synonyms: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Document:
    """One document. `labels` is None when unknown; an empty tuple says that none applies."""

    id: str
    title: str
    text: str
    labels: tuple[str, ...] | None = None
    labels_complete: bool = True
    split: Split | None = None
