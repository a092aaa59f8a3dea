"""What a project knows of each label: its place in the hierarchy, its company and its evidence."""

from collections import Counter
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import NamedTuple, get_args

from laff_core.corpus.records import Split
from laff_core.engine.results import Cue
from laff_core.roles import allow
from laff_core.services.curation.corrections.index import correction_index
from laff_core.services.documents import current_states
from laff_core.services.findings import Findings, Quote
from laff_core.services.models.live import live_model
from laff_core.services.state.document import load_states
from laff_core.services.state.edition import Edition, current_edition, inverted
from laff_core.services.wording import likeness, words_of
from laff_core.store import freshness, labels
from laff_core.store.project_store import ProjectStore

# Documents that are read to find a label's best evidence.
_SAMPLE = 24
_LONG_QUOTE = 400


class Support(NamedTuple):
    """A quote for a label, and the document that it is from."""

    document: str
    title: str
    quote: Quote


class SentenceCounts(NamedTuple):
    """By label, the segments on which people have accepted it, and those where they rejected it."""

    accepted: Counter[str]
    rejected: Counter[str]


class Hierarchy:
    """A view of an edition's graph of broader, narrower and related labels. Lists are by name.

    A label may have several parents, and may be in a cycle. Each can be reached from `roots`.
    """

    def __init__(self, edition: Edition) -> None:
        self._edition = edition
        known = edition.by_id.keys()
        roots = [x.id for x in edition.labels if known.isdisjoint(x.parents)]
        reached = edition.below(roots)
        self.roots = self._by_name(roots)
        for id in self._by_name(known - reached if len(reached) < len(known) else ()):
            if id not in reached:
                # Only a cycle can be out of reach, so enter it at its top.
                self.roots.append(top := self.path(id)[0])
                reached |= edition.below([top])

    def parents(self, id: str) -> list[str]:
        return [x for x in self._edition.parents.get(id, ()) if x in self._edition.by_id]

    def children(self, id: str) -> list[str]:
        return self._by_name(self._edition.children.get(id, ()))

    def related(self, id: str) -> list[str]:
        return self._by_name(self._edition.related(id))

    def members(self, collection: str) -> list[str]:
        """The labels in a collection, which goes by its name in the edition's language."""
        return self._by_name(self._members.get(collection, ()))

    def path(self, id: str) -> list[str]:
        """From the top down to the label, by first parents."""
        path = [id]
        while above := [parent for parent in self.parents(path[-1]) if parent not in path]:
            path.append(above[0])
        return path[::-1]

    def uses(self, id: str, counts: Mapping[str, int]) -> int:
        """How often the label and its descendants are used."""
        return sum(counts.get(label, 0) for label in self._edition.below([id]))

    @cached_property
    def _members(self) -> dict[str, list[str]]:
        return inverted({x.id: x.collections for x in self._edition.labels})

    def _by_name(self, ids: Iterable[str]) -> list[str]:
        return sorted(ids, key=lambda id: (self._edition.name(id).casefold(), id))


class LabelProfiles:
    """What the Labels page shows of a label, beyond its wording and its scores."""

    def __init__(self, store: ProjectStore) -> None:
        self._store = store

    @allow("viewer")
    def hierarchy(self) -> Hierarchy:
        edition = current_edition(self._store)
        name = "hierarchy", edition.language
        return self._store.cached(name, edition.revision, lambda: Hierarchy(edition))

    @allow("viewer")
    def companions(self, label: str, limit: int = 10) -> list[tuple[str, int]]:
        """The labels that share most training documents with this one, and how many they share."""
        with self._store.read() as db:
            return labels.companions(db, self._store.id, label, limit)

    @allow("viewer")
    def sentences(self) -> SentenceCounts:
        """The corrected segments of every split. Only documents that changed are read again."""
        store = self._store
        with store.read() as db:
            settings, edition = store.settings(db), current_edition(store, db)
            known: dict[tuple[int, tuple[int, int]], SentenceCounts] = store.cached(
                "sentences by document", edition.revision, dict
            )

            def count() -> SentenceCounts:
                versions = freshness.corrected_versions(db, store.id, get_args(Split))
                now = {item: known.get(item) for item in versions.items()}
                changed = [key for (key, _), counts in now.items() if counts is None]
                for state in load_states(db, changed, edition):
                    verdicts = state.example.corrections.values()
                    now[state.header.key, versions[state.header.key]] = SentenceCounts(
                        Counter(id for verdict in verdicts for id in verdict.accepted),
                        Counter(id for verdict in verdicts for id in verdict.rejected),
                    )
                total = SentenceCounts(Counter(), Counter())
                known.clear()
                for item, counts in now.items():
                    if counts:
                        known[item] = counts
                        total.accepted.update(counts.accepted)
                        total.rejected.update(counts.rejected)
                return total

            return store.cached("sentence counts", (settings.revision, edition.revision), count)

    @allow("viewer")
    def evidence(self, label: str, limit: int = 5) -> list[Support]:
        """The strongest distinct segments in a sample of the documents that have the label."""
        store = self._store
        version = (label, limit, store.settings())
        return store.cached("label evidence", version, lambda: self._evidence(label, limit))

    @allow("viewer")
    def cues(self, label: str) -> list[Cue]:
        """The phrases that speak for a label in the live model, the most useful first."""
        documents = correction_index(self._store).documents.values()
        texts = [x.text for one in documents for x in one.segments if label in x.verdict.accepted]
        return live_model(self._store).cues(label, texts)

    def _evidence(self, label: str, limit: int) -> list[Support]:
        with self._store.read() as db:
            ids = labels.sample_documents(db, self._store.id, label, _SAMPLE)
        states = current_states(self._store, ids)
        found = [
            Support(state.example.id, state.example.title, quote)
            for state, findings in Findings(self._store).stream(
                states[x] for x in ids if x in states
            )
            for finding in findings
            for quote in finding.quotes
            if finding.label == label and quote.origin != "suggested"
        ]
        best: list[Support] = []
        for one in sorted(found, key=lambda x: _weakness(x.quote)):
            words = words_of(one.quote.text)
            if len(best) < limit and not any(
                other.document == one.document or likeness(words, words_of(other.quote.text))
                for other in best
            ):
                best.append(one)
        return best


def _weakness(quote: Quote) -> tuple[bool, bool, float]:
    """A sort key. Long lists and tables score high for many labels, and illustrate none."""
    return quote.origin != "checked", len(quote.text) > _LONG_QUOTE, -(quote.score or 0)
