"""Double indexing: two people label a document blind, and their lists agree or are settled.

It is all worked out from the log's blind entries, so undo and revert need nothing of their own.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, Self

from laff_core.store.log_entries import Correction

Stage = Literal["waiting", "differs", "agreed", "settled"]


class Indexing(NamedTuple):
    """One person's finished list, with the entry that confirmed it."""

    user: str
    labels: frozenset[str]
    confirmation: Correction

    @classmethod
    def of(cls, user: str, labels: frozenset[str], entries: Sequence[Correction]) -> Self:
        whole = [x for x in entries if x.span is None and not x.undone]
        return cls(user, labels, [x for x in whole if x.action in ("confirm", "noise")][-1])


@dataclass(frozen=True, slots=True)
class DoubleIndexing:
    """How far a document's double indexing has come. No list is given out while one is missing."""

    stage: Stage
    indexings: tuple[Indexing, ...] = ()
    # Who has finished, while it waits for the other.
    finished_by: str | None = None


def by_indexer(
    entries: Sequence[Correction],
) -> tuple[dict[str, list[Correction]], list[Correction]]:
    """Each person's blind entries, and the entries that are not blind."""
    own: dict[str, list[Correction]] = {}
    for entry in entries:
        if entry.blind:
            own.setdefault(entry.user, []).append(entry)
    return own, [entry for entry in entries if not entry.blind]


def outcome(finished: Sequence[Indexing], needs_two: bool, is_open: bool) -> DoubleIndexing | None:
    """The stage that these lists make. A document `is_open` until it gets a list in another way.

    One list is enough if the second person has been taken off the document.
    """
    if len(finished) < 1 + needs_two:
        first = finished[0].user if finished else None
        return DoubleIndexing("waiting", finished_by=first) if needs_two and is_open else None
    if len({x.labels for x in finished}) == 1:
        return DoubleIndexing("agreed", tuple(finished))
    return DoubleIndexing("differs" if is_open else "settled", tuple(finished))


def counting(entries: Sequence[Correction], double: DoubleIndexing) -> list[Correction]:
    """The entries that make the state of a document that is agreed or settled.

    What the two said of segments is kept, and the final list takes from it what it lacks.
    """
    kept = [entry for entry in entries if entry.blind and entry.span]
    if double.stage == "agreed":
        last = max(double.indexings, key=lambda x: x.confirmation.id)
        kept.append(replace(last.confirmation, action="confirm", labels=tuple(sorted(last.labels))))
    return kept + [entry for entry in entries if not entry.blind]
