"""What an import does to the vocabulary."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from difflib import get_close_matches
from functools import cache

from laff_core.corpus.records import Label
from laff_core.services.imports import made_labels
from laff_core.services.imports.edition import NewEdition
from laff_core.services.imports.options import ImportOptions
from laff_core.services.imports.report import LISTED, ImportReport
from laff_core.services.imports.translations import rows_in_language
from laff_core.services.phrases import counted
from laff_core.services.state.edition import Edition
from laff_core.services.vocabulary.matching import LabelMatcher, folded_name
from laff_core.store.labels import StoredLabel, new_row

# Each hint is a pass over the whole vocabulary.
_HINTED = 5
_NAMESAKES_SHOWN = 5


class IncomingLabels:
    """Collects the labels that an import defines and uses, and then settles them all at once."""

    def __init__(self, options: ImportOptions) -> None:
        self._options = options
        # From a vocabulary.
        self.defined: dict[str, Label] = {}
        # Named by the documents that use them, as PubMed's are.
        self.brought: dict[str, Label] = {}
        # Each label as documents give it, with the first place that does, and how many do.
        self._places: dict[str, str] = {}
        self._uses: Counter[str] = Counter()
        # Whether labels now go by another language than they were read in.
        self.turned = False
        # Why the labels that documents would make need a person's word first, if they do.
        self.junk = ""

    def use(self, references: Iterable[str], place: str) -> None:
        for reference in references:
            self._places.setdefault(reference, place)
            self._uses[reference] += 1

    def recogniser(self, edition: Edition) -> Callable[[str], bool] | None:
        """Tells a reader whether a text is a label, if there is a vocabulary to tell by."""
        if not self._controlled(edition):
            return None
        arriving = (new_row(label, 0, "vocabulary", 0) for label in self.defined.values())
        matcher = LabelMatcher([*edition.stored.values(), *arriving])
        return cache(lambda text: bool(matcher.candidates(text)))

    def settle(
        self, edition: Edition, report: ImportReport, language: str, turn: bool
    ) -> tuple[dict[str, StoredLabel], dict[str, str | None]]:
        """All labels afterwards, and what each reference that is not an id means, if anything.

        With `turn`, labels go by their names in `language`, which the project has just taken.
        """
        options = self._options
        revised = NewEdition(
            edition, self.defined, options.retire_missing, language, bool(options.language)
        )
        rows, since = revised.rows, edition.revision + 1
        if turn and (turned := rows_in_language(rows, language)):
            rows |= turned
            self.turned = True
        adding = options.add_labels or not (self._controlled(edition) or options.drop_labels)
        meanings: dict[str, str | None] = {}
        made: list[str] = []
        # Those that came with a name go first, since other files may use that name alone.
        for named in (True, False):
            others = [x for x in self._places if x not in rows and (x in self.brought) == named]
            matcher = LabelMatcher(rows.values())
            for reference in others:
                label = self.brought.get(reference, Label(reference, reference))
                found = matcher.candidates(reference)
                if named and not found and self._may_match_by_name(label, matcher, rows):
                    found = matcher.candidates(label.name)
                if len(found) == 1:
                    meanings[reference] = found[0]
                elif adding and not named:
                    made.append(reference)
                elif adding:
                    rows[reference] = new_row(label, len(rows), "documents", since)
                else:
                    meanings[reference] = None
                    report.unknown_labels.append(self._unknown(label, found))
        for unknown in report.unknown_labels[:_HINTED]:
            unknown["hint"] = unknown["hint"] or _hint(unknown["label"], rows)
        standing = (row.id for row in rows.values() if row.origin == "documents")
        respelled = made_labels.respellings(made, self._uses, standing)
        made = [reference for reference in made if reference not in respelled]
        for reference in made:
            rows[reference] = new_row(Label(reference, reference), len(rows), "documents", since)
        report.notes += [*revised.notes, *_matching_notes(meanings)]
        meanings |= respelled
        report.notes += [*made_labels.respelling_notes(respelled), *self._notes(rows, meanings)]
        if junk := made_labels.junk(made, self._uses, self._places):
            report.notes.insert(0, junk.note)
            self.junk = junk.note if junk.prevails else ""
        report.notes += _namesake_notes(edition, rows) if self.defined else []
        report.labels_missing = len(revised.kept)
        self._count(edition, rows, report)
        return rows, meanings

    def _controlled(self, edition: Edition) -> bool:
        return edition.controlled or bool(self.defined)

    def _may_match_by_name(
        self, label: Label, matcher: LabelMatcher, rows: Mapping[str, StoredLabel]
    ) -> bool:
        """Two labels that documents brought under different ids stay two, whatever their names."""
        found = matcher.find(label.name)
        return found is not None and (rows[found].origin != "documents" or found == label.name)

    def _unknown(self, label: Label, candidates: list[str]) -> dict[str, str | int]:
        return {
            "label": label.id,
            "name": label.name,
            "place": self._places[label.id],
            "documents": self._uses[label.id],
            "hint": f"it could be {' or '.join(candidates[:4])}" if candidates else "",
        }

    def _notes(
        self, rows: Mapping[str, StoredLabel], meanings: Mapping[str, str | None]
    ) -> Iterable[str]:
        used = set(filter(None, (meanings.get(x, x) for x in self._places)))
        if retired := sorted(x for x in used if rows[x].withdrawn and not rows[x].successor):
            yield (
                f"The documents use {counted(len(retired), 'retired label')}, such as "
                f"{rows[retired[0]].name!r}. These count again if the Labels page restores them."
            )

    def _count(self, edition: Edition, rows: Mapping[str, StoredLabel], into: ImportReport) -> None:
        added = [x for x in rows.values() if x.id not in edition.stored and not x.withdrawn]
        changed = [(old, rows[id]) for id, old in edition.stored.items() if old != rows[id]]
        into.labels_read, into.labels_added = len(self.defined), len(added)
        into.labels_withdrawn = sum(
            bool(new.withdrawn and not old.withdrawn) for old, new in changed
        )
        into.labels_updated = len(changed) - into.labels_withdrawn
        into.new_labels = [{"id": row.id, "name": row.name} for row in added[:LISTED]]


def _matching_notes(meanings: Mapping[str, str | None]) -> Iterable[str]:
    if matched := [(given, id) for given, id in meanings.items() if id]:
        given, id = matched[0]
        yield (
            f"Matched {counted(len(matched), 'label')} by name, notation or URI, "
            f"such as {given!r} to {id}."
        )


def _namesake_notes(before: Edition, rows: Mapping[str, StoredLabel]) -> list[str]:
    """A note if labels that are added, restored or renamed have the name of another in use."""
    by_name: dict[str, list[StoredLabel]] = {}
    for row in rows.values():
        if not row.withdrawn:
            by_name.setdefault(folded_name(row.name), []).append(row)
    had = {(label.id, folded_name(label.name)) for label in before.labels}
    clashes = [
        f"{same[0].name!r} ({', '.join(row.id for row in same[:_NAMESAKES_SHOWN])})"
        for name, same in by_name.items()
        if len(same) > 1 and any((row.id, name) not in had for row in same)
    ]
    if not clashes:
        return []
    more = len(clashes) - _NAMESAKES_SHOWN
    listed = "; ".join(clashes[:_NAMESAKES_SHOWN]) + f"; and {more:,} more" * (more > 0)
    return [
        f"With this vocabulary, several labels in use have the same name: {listed}. "
        "The Labels page can rename, merge or retire them."
    ]


def _hint(reference: str, rows: Mapping[str, StoredLabel]) -> str:
    if reference[-1:].isdigit():
        # One wrong digit makes quite another label. Spreadsheets do drop leading zeros, though.
        close = [id for id in rows if id.lstrip("0") == reference.lstrip("0")]
    else:
        known = {*rows, *(row.name for row in rows.values())}
        close = get_close_matches(reference, known, 1, 0.85)
    return f"did you mean {close[0]!r}?" if close else ""
