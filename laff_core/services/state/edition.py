"""A project's vocabulary as it stood at one revision."""

import copy
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cached_property

from laff_core.corpus.examples import Verdict
from laff_core.corpus.records import Label, Translation, decode_translations, label_from
from laff_core.corpus.translations import shown_in, united
from laff_core.errors import NotFoundError
from laff_core.store import labels as label_queries
from laff_core.store.labels import StoredLabel
from laff_core.store.project_store import ProjectStore
from laff_core.store.workspace import Database


class Edition:
    """The vocabulary at one revision.

    Documents and the log keep the ids they were given. This says what those ids mean now.
    """

    def __init__(self, stored: Mapping[str, StoredLabel], revision: int) -> None:
        self.stored = stored
        self.revision = revision
        self.names = {id: row.name for id, row in stored.items()}
        # A merged label's last successor, or None for a retired one.
        self.aliases = {id: self._successor(row) for id, row in stored.items() if row.withdrawn}
        self._merged: dict[str, list[StoredLabel]] = {}
        for row in stored.values():
            if row.successor:
                self._merged.setdefault(row.successor, []).append(row)
        self.labels = tuple(self._live_labels())
        self.by_id = {label.id: label for label in self.labels}
        self.banned_cues = {id: x.banned_cues for id, x in stored.items() if x.banned_cues}
        imports = [row.since for row in stored.values() if row.origin == "vocabulary"]
        self._first_import = min(imports, default=None)
        # Until a vocabulary is imported, documents make their own labels.
        self.controlled = any(row.origin in ("vocabulary", "adopted") for row in stored.values())
        self._later: dict[tuple[int, bool], frozenset[str]] = {}
        # A view has the wording of another language, and shares all else with its original.
        self.language: str | None = None
        self._original: Edition | None = None
        self._views: dict[str, Edition] = {}

    @property
    def original(self) -> "Edition":
        """This edition with each label's own wording."""
        return self._original or self

    @cached_property
    def languages(self) -> list[str]:
        """Those of the labels' names, the main one first. An empty one is not stated."""
        original = self.original
        own = [code for code, _ in Counter(x.language for x in original.labels).most_common()]
        # A label that has a name in the main language goes by it, so that is no translation.
        main = [code for code in own if code not in original._translated] or own
        return list(dict.fromkeys([*main[:1], *sorted({*own, *original._translated})]))

    @cached_property
    def _translated(self) -> set[str]:
        return {x.language for label in self.labels for x in label.translations if x.name}

    @cached_property
    def parents(self) -> dict[str, tuple[str, ...]]:
        return {label.id: label.parents for label in self.labels if label.parents}

    @cached_property
    def children(self) -> dict[str, list[str]]:
        return inverted(self.parents)

    def below(self, ids: Iterable[str]) -> set[str]:
        """These labels and all their descendants."""
        found, children = set(ids), self.children
        level = found
        while level := {x for id in level for x in children.get(id, ())} - found:
            found |= level
        return found

    def related(self, id: str) -> list[str]:
        """The labels in use that are related to this one, which either of the two may state."""
        own = self.by_id[id].related if id in self.by_id else ()
        both = dict.fromkeys([*own, *self._related_from.get(id, ())])
        return [x for x in both if x in self.by_id]

    @cached_property
    def _related_from(self) -> dict[str, list[str]]:
        return inverted({label.id: label.related for label in self.labels})

    @cached_property
    def collections(self) -> dict[str, list[str]]:
        """The labels in each collection, by its own name."""
        return inverted({label.id: label.collections for label in self.original.labels})

    def in_language(self, language: str | None) -> "Edition":
        """The view in which labels go by their names in this language, where they have one."""
        original = self.original
        if language is None or language not in original._translated:
            return original
        if language not in self._views:
            view = copy.copy(original)
            view.language, view._original = language, original
            view.labels = tuple(shown_in(label, language) for label in original.labels)
            view.by_id = {label.id: label for label in view.labels}
            view.names = {id: view.label(id).name for id in self.stored}
            self._views[language] = view
        return self._views[language]

    def label(self, id: str) -> Label:
        """Any label, also a merged or retired one."""
        return self.by_id.get(id) or shown_in(label_from(self.row(id)), self.language)

    def row(self, id: str) -> StoredLabel:
        if id not in self.stored:
            raise NotFoundError(f"There is no label {id!r} in this project's vocabulary.")
        return self.stored[id]

    def name(self, id: str) -> str:
        return self.names.get(id, id)

    def current(self, ids: Iterable[str]) -> list[str]:
        """The ids in order, with merged labels mapped and retired ones left out."""
        if not self.aliases:
            return list(ids)
        mapped = dict.fromkeys(self.aliases.get(id, id) for id in ids)
        return [id for id in mapped if id is not None]

    def covered(self, ids: frozenset[str], revision: int) -> frozenset[str]:
        """These labels, and those that had been merged into them by `revision`."""
        merged = frozenset(
            row.id for id in ids for row in self._merged.get(id, ()) if row.withdrawn <= revision
        )
        return ids | self.covered(merged, revision) if merged else ids

    def with_merged(self, id: str) -> list[str]:
        """A label, and all that have been merged into it, directly or through others."""
        return sorted(self.covered(frozenset([id]), self.revision))

    def inherited_names(self, id: str) -> list[str]:
        """The names and synonyms that come to a label from those merged into it."""
        names = []
        for row in self._merged.get(id, ()):
            passed_on = [
                x for x in self.inherited_names(row.id) if x not in (row.dropped_synonyms or ())
            ]
            names += [row.name, *row.synonyms, *passed_on]
        return names

    def inherited_translations(self, id: str) -> list[Translation]:
        """The same in other languages, all as synonyms."""
        found = []
        for row in self._merged.get(id, ()):
            for x in (*decode_translations(row.translations), *self.inherited_translations(row.id)):
                names = (y for y in (x.name, *x.synonyms) if y not in (row.dropped_synonyms or ()))
                found.append(Translation(x.language, synonyms=tuple(filter(None, names))))
        return found

    def translated(self, verdict: Verdict) -> Verdict:
        """A verdict in today's labels. A merged label is right if any of its parts was."""
        if not self.aliases:
            return verdict
        accepted = frozenset(self.current(verdict.accepted))
        rejected = frozenset(self.current(verdict.rejected)) - accepted
        return Verdict(accepted, rejected, verdict.complete, verdict.later)

    def later(self, revision: int, imported: bool = False) -> frozenset[str]:
        """Labels that a list made at `revision` could not have used.

        Whoever made an imported list knew their own vocabulary, even if it was imported after it.
        """
        if (revision, imported) not in self._later:
            newer = [x for x in self.stored.values() if x.since > revision and not x.withdrawn]
            if imported:
                newer = [x for x in newer if x.origin in ("person", "vocabulary")]
                newer = [x for x in newer if x.since != self._first_import]
            self._later[revision, imported] = frozenset(row.id for row in newer)
        return self._later[revision, imported]

    def moved_since(self, before: "Edition") -> list[str]:
        """The labels of an earlier edition that have been withdrawn, restored or led elsewhere."""
        return sorted(
            id
            for id in {*before.aliases, *self.aliases}
            if id in before.stored and before.aliases.get(id, id) != self.aliases.get(id, id)
        )

    def _successor(self, row: StoredLabel) -> str | None:
        while row.withdrawn and row.successor is not None:
            row = self.stored[row.successor]
        return None if row.withdrawn else row.id

    def _live_labels(self) -> Iterable[Label]:
        """A label inherits the names of those merged into it, so that they still find it."""
        for row in self.stored.values():
            if not row.withdrawn:
                dropped = row.dropped_synonyms or ()
                inherited = [name for name in self.inherited_names(row.id) if name not in dropped]
                names = dict.fromkeys([*row.synonyms, *inherited])
                names.pop(row.name, None)
                label = label_from(row, parents=self._live_parents(row), synonyms=tuple(names))
                if row.related and self.aliases:
                    related = (id for id in self.current(row.related) if id != row.id)
                    label = replace(label, related=tuple(related))
                if row.id in self._merged and (
                    others := [
                        x._replace(synonyms=tuple(y for y in x.synonyms if y not in dropped))
                        for x in self.inherited_translations(row.id)
                        if x.language != row.language
                    ]
                ):
                    label = replace(label, translations=united([*label.translations, *others]))
                yield label

    def _live_parents(self, row: StoredLabel) -> tuple[str, ...]:
        """A merged parent is replaced by its successor, and a retired one by its own parents."""
        parents, waiting = [], list(row.parents)
        for id in waiting:
            heir = self.aliases.get(id, id)
            # A successor that is this label, or is under it, would close a cycle.
            if heir is None or (heir != id and self._is_under(heir, row.id)):
                waiting += [above for above in self.stored[id].parents if above not in waiting]
            elif heir != row.id and heir not in parents:
                parents.append(heir)
        return tuple(parents)

    def _is_under(self, id: str, ancestor: str) -> bool:
        line = [id]
        for label in line:
            if label in self.stored:
                line += [above for above in self.stored[label].parents if above not in line]
        return ancestor in line


def inverted(links: Mapping[str, Iterable[str]]) -> dict[str, list[str]]:
    """For each target of these links, its sources."""
    sources: dict[str, list[str]] = {}
    for source, targets in links.items():
        for target in targets:
            sources.setdefault(target, []).append(source)
    return sources


def current_edition(store: ProjectStore, db: Database | None = None) -> Edition:
    """The project's vocabulary as it is now, in the user's display language.

    Cached. A large vocabulary is slow to load, so call it once before taking the write lock.
    """
    if db is None:
        with store.read() as db:
            return current_edition(store, db)
    revision = store.settings(db).vocabulary_revision
    edition = store.cached(
        "edition", revision, lambda: Edition(label_queries.load(db, store.id, revision), revision)
    )
    return edition.in_language(store.display_language)


def adopt_edition(store: ProjectStore, edition: Edition) -> None:
    """Spare `current_edition` the loading of what has just been committed."""
    store.cached("edition", edition.revision, lambda: edition)
