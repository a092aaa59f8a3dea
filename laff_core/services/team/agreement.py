"""Agreement: how far people who index the same documents blind match each other and the model."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Set
from dataclasses import dataclass
from itertools import combinations

from laff_core.roles import allow
from laff_core.services.documents import DocumentFilter, Documents
from laff_core.services.state.double_indexing import Indexing
from laff_core.services.state.edition import Edition, current_edition
from laff_core.services.team.activity import LabelCount, month_of, most_common
from laff_core.store.project_store import ProjectStore

_FINISHED = DocumentFilter(double_indexing=("differs", "agreed", "settled"))
# A document's id, and two lists of labels for it.
_Pair = tuple[str, Set[str], Set[str]]


@dataclass(frozen=True, slots=True)
class Consistency:
    """How far pairs of lists match, as shares from 0 to 1.

    `shared` is Rolling's (1981) consistency, 2|A ∩ B| / (|A| + |B|), summed over all pairs before
    dividing. That is also the micro-F1 of either list against the other.
    """

    documents: int
    shared: float
    identical: float


@dataclass(frozen=True, slots=True)
class AgreementFigures:
    """The figures on documents that two people have finished. Names are absent if turned off."""

    people: Consistency
    # None unless the model had tagged some of the documents by then.
    model: Consistency | None
    pairs: dict[tuple[str, str], Consistency]
    with_model: dict[str, Consistency]
    # The labels that one gave and the other did not.
    disputed: list[LabelCount]


class Agreement:
    """The results of blind double indexing, which `Inbox.share` sets up.

    The model's list is the one that it had when a person finished, before it could learn theirs.
    """

    def __init__(self, store: ProjectStore) -> None:
        self._store = store

    @allow("viewer")
    def figures(self, month: str | None = None) -> AgreementFigures | None:
        """Of the documents that were finished in a month, or ever. None if there are none."""
        edition = current_edition(self._store)
        pairs: defaultdict[tuple[str, str], list[_Pair]] = defaultdict(list)
        with_model: defaultdict[str, list[_Pair]] = defaultdict(list)
        for id, indexings in self._finished().items():
            if month and month != month_of(max(x.confirmation.created_at for x in indexings)):
                continue
            for one, other in combinations(sorted(indexings, key=lambda x: x.user), 2):
                pairs[one.user, other.user].append((id, one.labels, other.labels))
            for one in indexings:
                if (suggested := one.confirmation.suggested) is not None:
                    with_model[one.user].append((id, one.labels, set(edition.current(suggested))))
        if not pairs:
            return None
        people = [pair for some in pairs.values() for pair in some]
        model = [pair for some in with_model.values() for pair in some]
        named = self._store.settings().figures_by_person
        return AgreementFigures(
            _consistency(people),
            _consistency(model) if model else None,
            {names: _consistency(pairs[names]) for names in sorted(pairs) if named},
            {name: _consistency(with_model[name]) for name in sorted(with_model) if named},
            _disputed(people, edition),
        )

    def _finished(self) -> dict[str, tuple[Indexing, ...]]:
        def read() -> dict[str, tuple[Indexing, ...]]:
            found = ((x.example.id, x.double_indexing) for x in Documents(store).states(_FINISHED))
            return {id: x.indexings for id, x in found if x and len(x.indexings) > 1}

        store, settings = self._store, self._store.settings()
        return store.cached("agreement", (settings.revision, settings.vocabulary_revision), read)


def _consistency(pairs: list[_Pair]) -> Consistency:
    given = sum(len(one) + len(other) for _, one, other in pairs)
    shared = sum(2 * len(one & other) for _, one, other in pairs)
    identical = sum(one == other for _, one, other in pairs) / len(pairs)
    return Consistency(len({id for id, _, _ in pairs}), shared / given if given else 1.0, identical)


def _disputed(pairs: Iterable[_Pair], edition: Edition) -> list[LabelCount]:
    places = {(id, label) for id, one, other in pairs for label in one ^ other}
    return most_common(Counter(label for _, label in places), edition)
