"""The columns of a vocabulary that are in a stated language, such as name_en and synonyms_sv."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from laff_core.corpus.languages import base_language
from laff_core.corpus.readers import languages
from laff_core.corpus.readers.rows import fields, values
from laff_core.corpus.readers.rows.values import Row
from laff_core.corpus.records import Label, Translation
from laff_core.corpus.translations import in_language, language_of_names, own_wording, united

# The texts in a row's cells, given the field that they hold.
Texts = Callable[[Row, str, Sequence[str]], list[str]]


class TranslatedColumns:
    """Gives each label its translations, and the wording of the `chosen` language as its own.

    `plain` are the columns of names that state no language. `usual` is the project's.
    """

    def __init__(
        self,
        columns: Sequence[str],
        rows: Sequence[Row],
        plain: Sequence[str],
        chosen: str | None,
        usual: str | None,
    ) -> None:
        self.by_field = {x: fields.in_languages(columns, x) for x in Translation._fields[1:]}
        self._chosen, self._usual = (x and base_language(x) for x in (chosen, usual))
        names = [_name(row, plain) for row in rows]
        # An export has a label's own name twice: as name, and under its language.
        self._repeated = self._language_repeating(rows, names)
        self._unstated = ""
        if chosen and not self._repeated:
            stated = [base_language(tag) for tag in self.by_field["name"]]
            self._unstated = language_of_names(filter(None, names), but=stated)

    def columns(self) -> Iterator[str]:
        return (name for by_tag in self.by_field.values() for name in by_tag.values())

    def complete(self, label: Label, row: Row, texts: Texts) -> Label:
        """`label` has the wording of the row's plain columns, which may lack a name."""
        if not any(self.by_field.values()):
            return label
        found = languages.translations(
            *(
                [(tag, x) for tag, column in by_tag.items() for x in texts(row, field, [column])]
                for field, by_tag in self.by_field.items()
            )
        )
        if not found:
            return replace(label, language=self._unstated) if self._unstated else label
        own = self._own_translation(label.name, found)
        language = own.language if own and own.name else self._unstated
        if own:
            [both] = united(
                [own, own_wording(label)._replace(language=own.language, definition="")]
            )
            both = both._replace(definition=own.definition or label.definition)
            label = replace(label, **both._asdict())
        label = replace(
            label, language=language, translations=tuple(x for x in found if x is not own)
        )
        return in_language(label, self._chosen)

    def _own_translation(self, name: str, found: Sequence[Translation]) -> Translation | None:
        """The one that is in the language of the plain columns."""
        if not name:
            same, first = [x for x in found if x.name], self._chosen
        else:
            same, first = [x for x in found if x.name == name and self._repeated], self._repeated
            nameless = self._unstated or self._usual
            same = same or [x for x in found if not x.name and x.language == nameless]
        return min(same, key=lambda x: (x.language != first, x.language != "en"), default=None)

    def _language_repeating(self, rows: Sequence[Row], plain: Sequence[str]) -> str | None:
        counts = {}
        for tag, column in self.by_field["name"].items():
            pairs = [
                (x, y) for row, y in zip(rows, plain, strict=True) if (x := _name(row, [column]))
            ]
            if pairs and all(x == y for x, y in pairs):
                counts[base_language(tag)] = len(pairs)
        return max(counts, key=counts.__getitem__, default=None)


def _name(row: Row, columns: Sequence[str]) -> str:
    cells = (row.values.get(column) for column in columns)
    return next((" ".join(str(x).split()) for x in cells if not values.is_blank(x)), "")
