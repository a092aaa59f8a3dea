"""A ranking: all that is stored or scored of a document's suggestions."""

from array import array
from collections.abc import Iterable, Iterator, Sequence

from laff_core.engine.results import Suggestion

# A label's id, its score and whether it is selected. The database and reports hold it as a list.
RankedLabel = tuple[str, float, bool]
# Best first. It can be read any number of times.
Ranking = Iterable[RankedLabel]


class PackedRanking:
    """A deep ranking in a fifth of the memory that a list of tuples takes."""

    __slots__ = ("_ids", "_scores", "_selected")

    def __init__(self, labels: Sequence[Suggestion]) -> None:
        self._ids = tuple(label.id for label in labels)
        self._scores = array("d", [label.score for label in labels])
        self._selected = bytes(bool(label.selected) for label in labels)

    def __iter__(self) -> Iterator[RankedLabel]:
        return zip(self._ids, self._scores, map(bool, self._selected), strict=True)
