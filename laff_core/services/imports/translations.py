"""Laying a file's languages over those that stored labels have.

A file says nothing of the languages that it lacks, so one with only name_sv adds Swedish.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from laff_core.corpus.languages import UNDETERMINED
from laff_core.corpus.records import Label, Translation, as_lists, label_from
from laff_core.corpus.translations import (
    all_names,
    in_language,
    language_of_names,
    own_wording,
    translation,
    united,
    wordings,
)
from laff_core.store.labels import StoredLabel, row_in_language


class TranslationMerger:
    """Merges the wording of a file's `labels` with that of the stored `rows`, by language.

    A label keeps its own language, unless the file's is the project's or was `chosen` by the user.
    """

    def __init__(
        self, rows: Mapping[str, StoredLabel], labels: Mapping[str, Label], usual: str, chosen: bool
    ) -> None:
        self._usual, self._chosen = usual, chosen
        # Each language and part of a wording that the file has for any label.
        self._said = {
            (x.language, part)
            for label in labels.values()
            for x in wordings(label)
            for part, value in enumerate(x)
            if value
        }
        self._unstated = self._language_of_stored_names(rows, labels)

    def merged(self, row: StoredLabel, label: Label) -> tuple[StoredLabel, Label]:
        """The stored row and the file's label, in one language, and with all translations."""
        own = row.language or self._unstated
        if not (row.translations or label.translations or own not in ("", label.language)):
            return row, label
        if label.language not in ("", own) and (self._chosen or label.language == self._usual):
            row = self._turned(row, label, own)
            own = row.language
        old = replace(label_from(row), language=own)
        found = {x.language: x for x in label.translations}
        if label.language:
            found[label.language] = own_wording(label)
        for x in wordings(old):
            new, edited = found.get(x.language, Translation(x.language)), row.retranslated or ()
            parts: list[Any] = [
                new[part] if x.language not in edited and (x.language, part) in self._said else was
                for part, was in enumerate(x)
            ]
            found[x.language] = Translation(*parts)
        if not label.language:
            # A name that states no language replaces the label's own, whichever that is in.
            found.pop(own, None)
            return row, replace(label, language=own, translations=united(found.values()))
        wording = found.pop(label.language)._asdict()
        return row, in_language(replace(label, **wording, translations=united(found.values())), own)

    def _turned(self, row: StoredLabel, label: Label, own: str) -> StoredLabel:
        """The row in the label's language. Names that state no language may be in it already."""
        old = label_from(row)
        if own and not getattr(translation(old, label.language), "name", ""):
            added = united([own_wording(label), *old.translations])
            row = row._replace(translations=as_lists(added))
        return row_in_language(row, label.language, own or UNDETERMINED)

    def _language_of_stored_names(
        self, rows: Mapping[str, StoredLabel], labels: Mapping[str, Label]
    ) -> str:
        """That of the names which state none, if the file has quite other names for them."""
        pairs = [
            (row.name, label)
            for id, label in labels.items()
            if label.language and (row := rows.get(id)) and not row.language and row.name != row.id
        ]
        if 2 * sum(name in all_names(label) for name, label in pairs) >= len(pairs):
            return ""
        languages = {language for language, _ in self._said}
        found = language_of_names(name for name, _ in pairs)
        if found == UNDETERMINED:
            found = self._usual
        return "" if found in languages else found


def rows_in_language(rows: Mapping[str, StoredLabel], language: str) -> dict[str, StoredLabel]:
    """The rows that change when labels go by their names in this language."""
    stated = {x[0] for row in rows.values() for x in row.translations if x[1]}
    if language not in stated:
        return {}
    unstated = (row for row in rows.values() if not row.language and row.name != row.id)
    names = {row.id: row.name for row in unstated}
    seeming = language_of_names(names.values(), but=stated)
    named = (x._replace(language=seeming) if x.id in names else x for x in rows.values())
    turned = (row_in_language(row, language) for row in named)
    return {row.id: row for row in turned if row != rows[row.id]}
