"""Reading and editing a project's labels. No edit rewrites a document's import or the log."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import count
from typing import Any

from laff_core.corpus.languages import UNDETERMINED, language_name
from laff_core.corpus.records import (
    Label,
    Split,
    Translation,
    as_lists,
    join_definition,
    label_from,
)
from laff_core.corpus.translations import shown_in, translation, united
from laff_core.errors import InputError
from laff_core.evaluation.metrics import frequency_group
from laff_core.roles import allow
from laff_core.services.state.display_names import display_name, display_names
from laff_core.services.state.edition import Edition, current_edition
from laff_core.services.vocabulary.matching import LabelMatcher, folded_name
from laff_core.services.writing.bulk_change import bulk_change
from laff_core.services.writing.checks import check_text, checked_label
from laff_core.store import labels
from laff_core.store.labels import StoredLabel, new_row
from laff_core.store.project_store import ProjectStore

# How many characters of a new definition History quotes.
_QUOTED = 200


class Vocabulary:
    """A project's labels.

    What is given out is shared and cached until the vocabulary changes: do not alter it.
    """

    def __init__(self, store: ProjectStore) -> None:
        self._store = store

    @allow("viewer")
    def labels(self) -> Sequence[Label]:
        """Those in use."""
        return current_edition(self._store).labels

    @allow("viewer")
    def by_id(self) -> Mapping[str, Label]:
        return current_edition(self._store).by_id

    @allow("viewer")
    def get(self, id: str) -> Label:
        """Any label, also a merged or retired one."""
        return current_edition(self._store).label(id)

    @allow("viewer")
    def collections(self) -> list[str]:
        """The names of its collections, in the vocabulary's own language."""
        return sorted(current_edition(self._store).collections)

    @allow("viewer")
    def languages(self) -> list[str]:
        """The languages that labels have names in, starting with the one that they go by."""
        usual, codes = self._store.settings().language, current_edition(self._store).languages
        return [*dict.fromkeys(x or usual for x in codes if x != UNDETERMINED)] or [usual]

    @allow("viewer")
    def names(self, language: str | None = None) -> Mapping[str, str]:
        """Each label's name in this language, or its own where it has none."""
        return current_edition(self._store).in_language(language).names

    @allow("viewer")
    def edited_language(self, id: str) -> str | None:
        """The display language, if `rename` and `define` edit this label's translation into it."""
        edition = current_edition(self._store)
        own = edition.row(id).language or self._store.settings().language
        return None if edition.language == own else edition.language

    @allow("viewer")
    def find(self, reference: str) -> str | None:
        """The one label in use that an id, URI, notation, name or synonym stands for."""
        edition = current_edition(self._store)
        matcher = self._store.cached(
            "label matcher", edition.revision, lambda: LabelMatcher(edition.stored.values())
        )
        id = matcher.find(reference)
        return id and edition.aliases.get(id, id)

    @allow("viewer")
    def name(self, id: str) -> str:
        """A label's name for the screen, with a qualifier if another label has it too."""
        return display_name(self._store, id)

    @allow("viewer")
    def display_names(self, ids: Iterable[str]) -> dict[str, str]:
        return display_names(self._store, ids)

    @allow("viewer")
    def aliases(self) -> Mapping[str, str | None]:
        """Each merged label's successor, and None for each retired one."""
        return current_edition(self._store).aliases

    @allow("viewer")
    def withdrawn(self) -> list[tuple[Label, str | None]]:
        edition = current_edition(self._store)
        return [(edition.label(id), heir) for id, heir in edition.aliases.items()]

    @allow("viewer")
    def merged_into(self, id: str) -> str | None:
        """The label that this one was merged into, which may itself be out of use by now."""
        return current_edition(self._store).row(id).successor

    @allow("viewer")
    def counts(self, split: Split | None = "train") -> dict[str, int]:
        """How many documents have each label, corrections included. Unused labels are absent."""
        store = self._store
        with store.read() as db:
            revision = store.settings(db).revision
            return store.cached(
                ("label counts", split), revision, lambda: labels.counts(db, store.id, split)
            )

    @allow("viewer")
    def frequency_groups(self) -> Counter[str]:
        """How many of the labels in use are frequent, few-shot and unseen."""
        counts = self.counts()
        return Counter(frequency_group(counts.get(label.id, 0)) for label in self.labels())

    @allow("curator")
    def add(
        self,
        name: str,
        id: str | None = None,
        parents: Iterable[str] = (),
        synonyms: Iterable[str] = (),
        definition: str = "",
    ) -> Label:
        """Add a label.

        Without an `id`, one is made from the name.
        """

        def added(edition: Edition) -> StoredLabel:
            wording = _free_name(edition, name)
            free = (id or "").strip() or _free_id(edition, wording)
            if free in edition.stored:
                owner = edition.name(free)
                raise InputError(f"The id {free!r} belongs to {owner!r}. Choose another.")
            above = tuple(_in_use(edition, parent).id for parent in _listed(parents))
            label = checked_label(Label(free, wording, above, tuple(_names(synonyms))))
            row = new_row(label, len(edition.stored), "person", edition.revision + 1)
            return _with_definition(row, definition)

        return self.get(self._revise(added).id)

    @allow("curator")
    def rename(self, id: str, name: str, synonyms: Iterable[str] | None = None) -> None:
        """Set a label's name, and perhaps its synonyms. No later import changes them."""
        language = self.edited_language(id)

        def renamed(edition: Edition) -> StoredLabel:
            row = edition.row(id)
            if language:
                return _renamed_in(edition.in_language(language), row, name, synonyms)
            new = row if name == row.name else row._replace(name=_free_name(edition, name, id))
            if synonyms is not None:
                new = _with_synonyms(edition, new, _names(synonyms))
            checked_label(label_from(new))
            return row if new == row else new._replace(renamed=True)

        self._revise(renamed)

    @allow("curator")
    def define(self, id: str, definition: str) -> None:
        """Set a label's definition and scope notes. No later import changes them."""
        language = self.edited_language(id)

        def defined(edition: Edition) -> StoredLabel:
            row = edition.row(id)
            if not language:
                return _with_definition(row, definition)
            check_text("A label", "its definition", definition)
            text = join_definition(definition)
            unchanged = text == shown_in(label_from(row), language).definition
            return row if unchanged else _with_translation(row, language, definition=text)

        self._revise(defined)

    @allow("viewer")
    def banned_cues(self, id: str) -> list[str]:
        return list(current_edition(self._store).banned_cues.get(id, ()))

    @allow("curator")
    def ban_cue(self, id: str, phrase: str, banned: bool = True) -> None:
        """Keep the live model from taking a phrase as a cue of a label, or allow it again."""

        def edited(edition: Edition) -> StoredLabel:
            row, [wording] = edition.row(id), _names(phrase) or [""]
            if not wording:
                raise InputError("Name the phrase.")
            others = [x for x in row.banned_cues or () if x != wording]
            return row._replace(banned_cues=sorted(others + [wording] * banned) or None)

        self._revise(edited)

    @allow("curator")
    def merge(self, id: str, into: str) -> None:
        """From now on, whatever says `id` means `into`."""

        def merged(edition: Edition) -> StoredLabel:
            row, successor = _in_use(edition, id), _in_use(edition, into)
            if row == successor:
                raise InputError("A label cannot be merged into itself. Choose another.")
            return row._replace(withdrawn=edition.revision + 1, successor=into)

        self._revise(merged)

    @allow("curator")
    def retire(self, id: str) -> None:
        """Stop suggesting and counting a label. Its corrections are kept."""
        self._revise(lambda edition: _in_use(edition, id)._replace(withdrawn=edition.revision + 1))

    @allow("curator")
    def restore(self, id: str) -> None:
        """Take back a merge or a retirement."""

        def restored(edition: Edition) -> StoredLabel:
            row = edition.row(id)
            if row.withdrawn and (other := _namesake(edition, row.name, id)):
                raise InputError(
                    f"Another label in use is called {other.name!r}. Rename or retire that one, "
                    "and then restore this one."
                )
            return row._replace(withdrawn=0, successor=None)

        self._revise(restored)

    def _revise(self, edit: Callable[[Edition], StoredLabel]) -> StoredLabel:
        with bulk_change(self._store) as change:
            edition = change.lock_project()
            row = edit(edition)
            change.stage_labels(edition, [row])
            with change.commit() as db:
                if row != (old := edition.stored.get(row.id)):
                    concerned = filter(None, [row.id, row.successor, old and old.successor])
                    message = _describe(edition, old, row)
                    self._store.record_event(db, "vocabulary", message, labels=concerned)
                return row


def _describe(edition: Edition, old: StoredLabel | None, new: StoredLabel) -> str:
    """An edit of one label as History says it. `edition` is the one before the edit."""
    name = f"“{new.name}”"
    if old is None:
        return f"Added the label {name}."
    if new.withdrawn and not old.withdrawn:
        into = new.successor and edition.name(new.successor)
        return f"Merged {name} into “{into}”." if into else f"Retired {name}."
    if old.withdrawn and not new.withdrawn:
        return f"Restored {name}, which had been {'merged' if old.successor else 'retired'}."
    if changed := [x for x in new.translations if x not in old.translations] or [
        x for x in old.translations if x not in new.translations
    ]:
        return f"Edited the wording of {name} in {language_name(changed[0][0])}."
    for cue in {*(new.banned_cues or ())} ^ {*(old.banned_cues or ())}:
        verb = "Banned" if cue in (new.banned_cues or ()) else "Allowed"
        return f"{verb} “{cue}” as a cue of {name}."
    if not new.definition and old.definition:
        return f"Deleted the definition of {name}."
    if new.definition != old.definition:
        text = " ".join(new.definition.split())
        return f"Defined {name} as “{text[:_QUOTED]}{'…' * (len(text) > _QUOTED)}”"
    before, after = (
        {*row.synonyms, *edition.inherited_names(row.id)} - {*(row.dropped_synonyms or ())}
        for row in (old, new)
    )
    edits = [
        f"{verb} {', '.join(f'“{x}”' for x in sorted(names))}"
        for verb, names in (("added", after - before), ("deleted", before - after))
        if names
    ]
    sentences = [f"Renamed “{old.name}” to {name}."] if old.name != new.name else []
    if edits or not sentences:
        sentences.append(f"Edited the synonyms of {name}: {' and '.join(edits) or 'reordered'}.")
    return " ".join(sentences)


def _with_synonyms(edition: Edition, row: StoredLabel, wanted: list[str]) -> StoredLabel:
    """Names that came with a merged label stay that label's, so that restoring it takes them."""
    inherited = edition.inherited_names(row.id)
    own = [name for name in wanted if name in row.synonyms or name not in inherited]
    shown = {*wanted, row.name}
    return row._replace(synonyms=own, dropped_synonyms=_dropped(row, inherited, shown))


def _dropped(row: StoredLabel, inherited: Sequence[str], shown: set[str]) -> list[str] | None:
    """`inherited` and `shown` are of one language, and what was dropped in others stays so."""
    others = (name for name in row.dropped_synonyms or () if name not in inherited)
    return list(dict.fromkeys(x for x in (*others, *inherited) if x not in shown)) or None


def _renamed_in(
    view: Edition, row: StoredLabel, name: str, synonyms: Iterable[str] | None
) -> StoredLabel:
    language, shown = view.language or "", view.label(row.id)
    wanted = None if synonyms is None else _names(synonyms)
    if name == shown.name and wanted in (None, list(shown.synonyms)):
        return row
    name = name if name == shown.name else _free_name(view, name, row.id)
    row = _with_translation(row, language, name=name)
    if wanted is not None:
        passed_on = view.inherited_translations(row.id)
        inherited = [y for x in passed_on if x.language == language for y in x.synonyms]
        own = tuple(x for x in wanted if x not in inherited)
        row = _with_translation(row, language, synonyms=own)
        row = row._replace(dropped_synonyms=_dropped(row, inherited, {*wanted, name}))
    checked_label(label_from(row))
    return row


def _with_translation(row: StoredLabel, language: str, **changes: Any) -> StoredLabel:
    label = label_from(row)
    edited = (translation(label, language) or Translation(language))._replace(**changes)
    others = (x for x in label.translations if x.language != language)
    return row._replace(
        translations=as_lists(united([edited, *others])),
        retranslated=sorted({*(row.retranslated or ()), language}),
    )


def _with_definition(row: StoredLabel, text: str) -> StoredLabel:
    check_text("A label", "its definition", text)
    text = join_definition(text)
    unchanged = text == join_definition(row.definition)
    return row if unchanged else row._replace(definition=text, redefined=True)


def _names(names: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, map(_tidy, _listed(names)))))


def _listed(values: Iterable[str]) -> Iterable[str]:
    """A string is one value, and not a list of its letters."""
    return [values] if isinstance(values, str) else values


def _tidy(name: str) -> str:
    check_text("A label", "its names", name)
    return " ".join(name.split())


def _in_use(edition: Edition, id: str) -> StoredLabel:
    row = edition.row(id)
    if row.withdrawn:
        fate = f"merged into {edition.name(row.successor)!r}" if row.successor else "retired"
        raise InputError(f"The label {row.name!r} was {fate}. Restore it first.")
    return row


def _free_name(edition: Edition, name: str, owner: str | None = None) -> str:
    name = _tidy(name)
    if not name:
        raise InputError("A label needs a name.")
    if other := _namesake(edition, name, owner):
        raise InputError(
            f"There is already a label called {other.name!r}. Use it, or choose another name."
        )
    return name


def _namesake(edition: Edition, name: str, owner: str | None) -> Label | None:
    """Another label in use whose name reads the same."""
    folded = folded_name(name)
    return next(
        (x for x in edition.labels if x.id != owner and folded_name(x.name) == folded), None
    )


def _free_id(edition: Edition, name: str) -> str:
    stem = re.sub(r"\W+", "-", name.casefold()).strip("-") or "label"
    candidates = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
    return next(id for id in candidates if id not in edition.stored)
