"""What goes into the correction log, and what comes out."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal, get_args

from laff_core.corpus.records import Span

Action = Literal[
    "accept", "add", "reject", "confirm", "noise", "reopen", "split", "merge", "undo", "redo"
]
ACTIONS: tuple[Action, ...] = get_args(Action)
# These act on other entries, not on a document.
REVERSALS = ("undo", "redo")


@dataclass(frozen=True, slots=True)
class Edit:
    """One thing that a person did.

    Without a `span` it is about the document's own labels. A confirm's `labels` are the whole
    list, and None keeps those already accepted. A split cuts `span` at the offset `at`; a merge
    makes one segment of `span`. A `key` that was delivered before is ignored. Edits that share a
    `group` are undone as one. `quote` is the text that the person saw at `span`: if the document
    has been amended since, the edit follows it.

    A confirm of a document may say which labels were `suggested` to the person, and for how many
    `seconds` they worked on it.
    """

    action: Action
    document: str
    span: Span | None = None
    labels: Sequence[str] | None = None
    at: int | None = None
    key: str | None = None
    group: str | None = None
    quote: str | None = None
    suggested: Sequence[str] | None = None
    seconds: float | None = None


@dataclass(frozen=True, slots=True)
class Correction:
    """One entry of the log. An undo or redo repeats the span and labels of its `target`.

    A `blind` one is part of its maker's own indexing of a document that two people index.
    """

    key: str
    group: str
    document: str
    action: Action
    span: Span | None
    quote: str
    labels: tuple[str, ...]
    at: int | None
    target: str | None
    user: str
    model: int | None
    created_at: datetime
    vocabulary_revision: int
    id: int = 0
    undone: bool = False
    suggested: list[str] | None = None
    seconds: float | None = None
    blind: bool = False
