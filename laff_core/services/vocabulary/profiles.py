"""What a project knows of each label: its place in the hierarchy, its company and its evidence."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from laff_core.corpus.records import Label
from laff_core.roles import allow
from laff_core.services.curation.similar.wording import likeness, words_of
from laff_core.services.documents import Documents
from laff_core.services.models.predictions import Predictions
from laff_core.services.models.service import Models
from laff_core.services.state.edition import current_edition
from laff_core.store import label_use
from laff_core.store.project_store import ProjectStore

# Documents that are read to find a label's best evidence.
_SAMPLE = 24


class Quote(NamedTuple):
    """A segment that supports a label. `corrected` says that a person put the label there."""

    document: str
    title: str
    position: int
    text: str
    score: float
    corrected: bool


class Hierarchy:
    """The graph of broader and narrower labels.

    A label may have several parents, and may be in a cycle. Each can be reached from `roots`.
    """

    def __init__(self, labels: Iterable[Label]) -> None:
        ordered = sorted(labels, key=lambda label: label.name.casefold())
        known = {label.id for label in ordered}
        self.parents = {x.id: [id for id in x.parents if id in known] for x in ordered}
        self.children: dict[str, list[str]] = {label.id: [] for label in ordered}
        for id, parents in self.parents.items():
            for parent in parents:
                self.children[parent].append(id)
        self.roots = [id for id, parents in self.parents.items() if not parents]
        reached = self.below(self.roots)
        for id in self.parents:
            if id not in reached:
                # Only a cycle can be out of reach, so enter it at its top.
                self.roots.append(top := self.path(id)[0])
                reached |= self.below([top])

    def below(self, ids: Iterable[str]) -> set[str]:
        """These labels and all their descendants."""
        found = set(ids)
        waiting = list(found)
        while waiting:
            new = [id for id in self.children[waiting.pop()] if id not in found]
            found.update(new)
            waiting += new
        return found

    def path(self, id: str) -> list[str]:
        """From the top down to the label, by first parents."""
        path = [id]
        while above := [parent for parent in self.parents[path[-1]] if parent not in path]:
            path.append(above[0])
        return path[::-1]

    def uses(self, id: str, counts: Mapping[str, int]) -> int:
        """How often the label and its descendants are used."""
        return sum(counts.get(label, 0) for label in self.below([id]))


class LabelProfiles:
    def __init__(self, store: ProjectStore) -> None:
        self._store = store

    @allow("viewer")
    def hierarchy(self) -> Hierarchy:
        edition = current_edition(self._store)
        return self._store.cached("hierarchy", edition.revision, lambda: Hierarchy(edition.labels))

    @allow("viewer")
    def companions(self, label: str, limit: int = 10) -> list[tuple[str, int]]:
        """The labels that share most training documents with this one, and how many they share."""
        with self._store.read() as db:
            return label_use.companions(db, self._store.id, label, limit)

    @allow("viewer")
    def evidence(self, label: str, limit: int = 5) -> list[Quote]:
        """The strongest distinct segments in a sample of the documents that have the label."""
        store = self._store
        version = (label, limit, Models(store).get().number, store.settings().revision)
        return store.cached("label evidence", version, lambda: self._evidence(label, limit))

    def _evidence(self, label: str, limit: int) -> list[Quote]:
        with self._store.read() as db:
            ids = label_use.sample(db, self._store.id, label, _SAMPLE)
        examples = list(Documents(self._store).examples(ids=ids))
        predictions = Predictions(self._store).examples(examples, assign=True)
        quotes = [
            Quote(
                example.id,
                example.title,
                position,
                example.quote(example.spans[position]),
                next((guess.score for guess in segment.predicted if guess.id == label), 0.0),
                position in example.corrections and label in example.corrections[position].accepted,
            )
            for example, prediction in zip(examples, predictions, strict=True)
            for position, segment in enumerate(prediction.segments)
            if label in (segment.assigned or ())
        ]
        best: list[Quote] = []
        for quote in sorted(quotes, key=lambda quote: (not quote.corrected, -quote.score)):
            words = words_of(quote.text)
            if len(best) < limit and not any(
                other.document == quote.document or likeness(words, words_of(other.text))
                for other in best
            ):
                best.append(quote)
        return best
