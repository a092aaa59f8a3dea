"""A project's rules for what may be suggested. They act on results, and need no training."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True)
class Rules:
    """Labels never to suggest, the most to select, and the hierarchy that they must respect."""

    excluded: frozenset[str] = frozenset()
    max_labels: int | None = None
    # Each label's broader terms. It is empty where both a term and a broader one may be selected.
    parents: Mapping[str, Sequence[str]] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return bool(self.excluded or self.max_labels or self.parents)

    def select(self, likely: Iterable[str]) -> tuple[set[str], set[str]]:
        """Of the likely labels, best first: those to select, and their broader terms."""
        chosen: dict[str, set[str]] = {}
        for id in likely:
            if id in self.excluded or any(id in above for above in chosen.values()):
                continue
            ancestors = self._ancestors(id)
            others = {x: above for x, above in chosen.items() if x not in ancestors}
            if self.max_labels is None or len(others) < self.max_labels:
                chosen = {**others, id: ancestors}
        return set(chosen), set[str]().union(*chosen.values())

    def _ancestors(self, id: str) -> set[str]:
        line = [id]
        for label in line:
            line += [above for above in self.parents.get(label, ()) if above not in line]
        return set(line[1:])


NO_RULES = Rules()
