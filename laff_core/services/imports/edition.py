"""Laying a vocabulary over the labels that a project has.

No id is ever taken away, so documents, corrections and models go on meaning what they did.
"""

from collections import Counter
from collections.abc import Mapping

from laff_core.corpus.records import LABEL_ATTRIBUTES, Label
from laff_core.services.imports.translations import TranslationMerger
from laff_core.services.phrases import counted
from laff_core.services.state.edition import Edition
from laff_core.services.vocabulary.matching import LabelMatcher
from laff_core.store.labels import StoredLabel, new_row


class NewEdition:
    """A new edition of a vocabulary, merged into the project's labels.

    `rows` are all of the project's labels afterwards, and `notes` are for the user.
    """

    def __init__(
        self,
        old: Edition,
        labels: Mapping[str, Label],
        retire_missing: bool,
        usual_language: str,
        chosen: bool,
    ) -> None:
        """`usual_language` is the project's. `chosen` says that the user named the file's."""
        self.rows = dict(old.stored)
        self.notes: list[str] = []
        # Labels of an earlier edition that this one lacks, and that stay in use.
        self.kept: list[StoredLabel] = []
        self._old, self._revision = old, old.revision + 1
        if not labels:
            return
        self._renumbered = self._ids_in_another_form(labels)
        self._labels = {self._id(id): label for id, label in labels.items()}
        # A bare list of names says nothing of these, so it takes none of them away.
        self._unsaid = {
            name for name in LABEL_ATTRIBUTES if not any(getattr(x, name) for x in labels.values())
        }
        self._translations = TranslationMerger(self.rows, self._labels, usual_language, chosen)
        for id, label in self._labels.items():
            self._define(id, label)
        self._note_missing_parents()
        self._follow_deprecations()
        self._matcher = LabelMatcher(self.rows[id] for id in self._labels)
        self._absorb_labels_of_documents()
        self._settle_missing(retire_missing)

    def _id(self, id: str) -> str:
        return self._renumbered.get(id, id)

    def _ids_in_another_form(self, labels: Mapping[str, Label]) -> dict[str, str]:
        """One edition may give URIs, and another their last parts. The project keeps its form."""
        earlier = (x for x in self.rows.values() if x.origin != "documents" and x.id not in labels)
        matcher = LabelMatcher(earlier)
        found = {id: matcher.same_id(id) for id in labels if id not in self.rows}
        claims = Counter(old for same in found.values() for old in same)
        ids = {id: same[0] for id, same in found.items() if [claims[x] for x in same] == [1]}
        if ids:
            theirs, ours = next(iter(ids.items()))
            self.notes.append(
                f"{counted(len(ids), 'label')} kept the project's form of id, "
                f"such as {ours} for {theirs}."
            )
        return ids

    def _define(self, id: str, label: Label) -> None:
        """A new edition changes wording and parents, but takes back nothing that a person did."""
        if old := self.rows.get(id):
            old, label = self._translations.merged(old, label)
        row = new_row(label, len(self.rows), "vocabulary", self._revision)
        parents, related = (list(map(self._id, ids)) for ids in (label.parents, label.related))
        row = row._replace(id=id, parents=parents, related=related)
        if old:
            kept = self._unsaid - {"translations"}
            # Publishers often strip a deprecated concept of its name.
            if old.renamed or (label.deprecated and label.name == label.id):
                kept |= {"name", "synonyms"}
            if old.redefined or (label.deprecated and not label.definition):
                kept.add("definition")
            row = old._replace(
                origin="adopted" if old.origin == "documents" else old.origin,
                **{name: getattr(row, name) for name in LABEL_ATTRIBUTES if name not in kept},
            )
            if old.deprecated and not label.deprecated:
                row = row._replace(deprecated=False, withdrawn=0, successor=None)
        self.rows[id] = row

    def _note_missing_parents(self) -> None:
        rows = (self.rows[id] for id, label in self._labels.items() if not label.deprecated)
        orphans = {x.name: id for x in rows for id in x.parents if id not in self.rows}
        if orphans:
            name, parent = next(iter(orphans.items()))
            self.notes.append(
                f"The vocabulary lacks a parent of {counted(len(orphans), 'label')}, such as "
                f"{parent!r}, the parent of {name!r}."
            )

    def _follow_deprecations(self) -> None:
        merged = retired = 0
        for id, label in self._labels.items():
            if label.deprecated and not self.rows[id].deprecated:
                heirs = {self._id(heir) for heir in label.replaced_by} & self.rows.keys() - {id}
                heir = heirs.pop() if len(heirs) == 1 else None
                self._withdraw(id, heir)
                merged, retired = merged + bool(heir), retired + (not heir)
        if merged:
            self.notes.append(f"Merged {counted(merged, 'deprecated label')} into a replacement.")
        if retired:
            self.notes.append(
                f"Retired {counted(retired, 'deprecated label')} with no single replacement."
            )

    def _absorb_labels_of_documents(self) -> None:
        """Documents that came before their vocabulary may have called its labels by name or URI."""
        made = [x for x in self._missing() if x.origin == "documents"]
        heirs = {row.id: heir for row in made if (heir := self._matcher.find(row.id))}
        for id, heir in heirs.items():
            self._withdraw(id, heir)
        if heirs:
            self.notes.append(
                f"Found {counted(len(heirs), 'label')} of earlier documents in this vocabulary."
            )

    def _settle_missing(self, retire: bool) -> None:
        dropped = [row for row in self._missing() if row.origin in ("vocabulary", "adopted")]
        if not retire:
            self.kept = dropped
        elif dropped:
            # A thesaurus keeps the name of a dropped term as a synonym of the one to use instead.
            heirs = {row.id: self._matcher.find(row.name) for row in dropped}
            for id, heir in heirs.items():
                self._withdraw(id, heir)
            merged = sum(map(bool, heirs.values()))
            self.notes.append(
                f"Withdrew {counted(len(heirs), 'label')} that this vocabulary lacks: "
                f"{merged:,} merged into a label that carries the name, and the others retired."
            )
        if missing := self._missing():
            self.notes.append(
                f"Kept {counted(len(missing), 'label')} that the project has and this vocabulary "
                "lacks."
            )

    def _missing(self) -> list[StoredLabel]:
        """One that an import withdrew and a person restored is that person's to keep."""
        others = (row for row in self.rows.values() if row.id not in self._labels)
        return [row for row in others if not row.withdrawn and not row.deprecated]

    def _withdraw(self, id: str, heir: str | None) -> None:
        row = self.rows[id] = self.rows[id]._replace(deprecated=True)
        if row.withdrawn:
            return
        if heir and self._leads_to(heir, id):
            if self.rows[heir].deprecated:
                heir = None
            else:
                # A person merged the two the other way round. They stay one label.
                self.rows[heir] = self.rows[heir]._replace(withdrawn=0, successor=None)
        self.rows[id] = row._replace(withdrawn=self._revision, successor=heir)
        if heir and heir not in self._old.stored and row.since < self.rows[heir].since:
            # Lists that were complete for the old label are complete for its heir.
            origin = "vocabulary" if row.origin == "vocabulary" else "adopted"
            self.rows[heir] = self.rows[heir]._replace(since=row.since, origin=origin)

    def _leads_to(self, start: str | None, end: str) -> bool:
        while start is not None and start != end:
            start = self.rows[start].successor
        return start == end
