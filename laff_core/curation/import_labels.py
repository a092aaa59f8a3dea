"""What an import does to the vocabulary."""

from collections import Counter
from collections.abc import Mapping
from difflib import get_close_matches

from laff_core.corpus.records import Label
from laff_core.curation.edition import Edition
from laff_core.curation.import_report import ImportReport, counted
from laff_core.errors import InputError
from laff_core.store.labels import StoredLabel


class IncomingLabels:
    """Collects the labels that an import defines and uses, and then settles them all at once."""

    def __init__(self, add_unknown: bool) -> None:
        self._add_unknown = add_unknown
        # From a vocabulary.
        self.defined: dict[str, Label] = {}
        # Named by the documents that use them, as PubMed's are.
        self.brought: dict[str, Label] = {}
        # Each label in use, and the first place that uses it.
        self.used: dict[str, str] = {}

    def settle(
        self, edition: Edition, report: ImportReport
    ) -> tuple[list[StoredLabel], dict[str, str]]:
        """The rows to store, and the id of each label that documents gave by its name."""
        rows = dict(edition.stored)
        since = edition.revision + 1
        for label in self.defined.values():
            old = rows.get(label.id)
            new = _row(label, old.position if old else len(rows), "vocabulary", since)
            rows[label.id] = new if old is None else _updated(old, new)

        unknown = [id for id in self.used if id not in rows]
        names = _unambiguous_names(rows) if unknown and self._controlled(edition) else {}
        by_name = {id: names[id.casefold()] for id in unknown if id.casefold() in names}
        unknown = [id for id in unknown if id not in by_name]
        if unknown and self._controlled(edition) and not self._add_unknown:
            raise InputError(self._refusal(unknown, rows))
        for id in unknown:
            rows[id] = _row(self.brought.get(id, Label(id, id)), len(rows), "documents", since)

        changed = [row for row in rows.values() if row != edition.stored.get(row.id)]
        report.labels_read = len(self.defined)
        report.labels_added = len(rows) - len(edition.stored)
        report.labels_updated = len(changed) - report.labels_added
        if by_name:
            report.notes.append(f"Matched {counted(len(by_name), 'label')} by name, not by id.")
        if self.defined and (absent := len(edition.by_id.keys() - self.defined.keys())):
            report.notes.append(
                f"Kept {counted(absent, 'label')} that the project has and this vocabulary lacks."
            )
        return changed, by_name

    def _controlled(self, edition: Edition) -> bool:
        return edition.controlled or bool(self.defined)

    def _refusal(self, unknown: list[str], rows: Mapping[str, StoredLabel]) -> str:
        first, *others = unknown
        close = get_close_matches(first, rows, 1, 0.85) if not first[-1:].isdigit() else []
        hint = f" (did you mean {close[0]!r}?)" if close else ""
        examples = ", ".join(map(repr, others[:3])) + (", ..." if others[3:] else "")
        more = f", and {len(others):,} more: {examples}" if others else ""
        return (
            f"{self.used[first]}: the vocabulary lacks the label {first!r}{hint}{more}. "
            "Correct the file, or let the import add unknown labels (--add-labels). "
            "Nothing was imported."
        )


def _row(label: Label, position: int, origin: str, since: int) -> StoredLabel:
    parents, synonyms = list(label.parents), list(label.synonyms)
    return StoredLabel(label.id, position, label.name, parents, synonyms, origin, since)


def _updated(old: StoredLabel, new: StoredLabel) -> StoredLabel:
    """A new edition changes wording and parents, but takes back nothing that a person did."""
    wording = old if old.renamed else new
    origin = "adopted" if old.origin == "documents" else old.origin
    return old._replace(
        name=wording.name, synonyms=wording.synonyms, parents=new.parents, origin=origin
    )


def _unambiguous_names(rows: Mapping[str, StoredLabel]) -> dict[str, str]:
    live = [row for row in rows.values() if not row.withdrawn]
    uses = Counter(row.name.casefold() for row in live)
    return {row.name.casefold(): row.id for row in live if uses[row.name.casefold()] == 1}
