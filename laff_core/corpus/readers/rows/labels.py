"""Rows as labels. A vocabulary is read whole, since its rows refer to each other."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache

from laff_core.corpus.languages import base_language
from laff_core.corpus.readers import languages
from laff_core.corpus.readers.rows import fields, values
from laff_core.corpus.readers.rows.entry_terms import EntryTerms
from laff_core.corpus.readers.rows.separators import Lists
from laff_core.corpus.readers.rows.translated import TranslatedColumns
from laff_core.corpus.readers.rows.values import Row, RowError
from laff_core.corpus.readers.source import Entry, Source
from laff_core.corpus.readers.vocabularies import unkept_notes, with_final_replacements
from laff_core.corpus.records import Label, Layout, Note, join_definition
from laff_core.corpus.translations import united

_ID_LISTS, _WORDED_LISTS = ("parents", "replaced_by", "related"), ("synonyms", "collections")


def read(
    source: Source, layout: Layout, sample: list[Row], rest: Iterator[Row | Entry], table: bool
) -> Iterator[Entry]:
    everything = list(rest)
    rows = [row for row in everything if isinstance(row, Row)]
    if not table:
        # A key may first occur far down, as that of a rare language does.
        keys = dict.fromkeys((*layout.columns, *(name for row in rows for name in row.values)))
        layout = replace(layout, columns=tuple(keys))
    reader = _Reader(source, layout, rows, table)
    labels: dict[str, Label] = {}
    places: dict[str, str] = {}
    rejected, entry_terms = [], []
    for row in everything:
        if isinstance(row, Entry):
            rejected.append(row)
            continue
        if reader.entry_terms.preferred(row) is not None:
            entry_terms.append(row)
            continue
        try:
            label = reader.label(row)
            where = places.setdefault(label.id, row.where)
            first = labels.get(label.id)
            labels[label.id] = _united(first, label, where) if first else label
        except RowError as error:
            rejected.append(source.reject(str(error), row.where, row))
    for row in entry_terms:
        try:
            label = reader.with_entry_term(row, labels)
            labels[label.id] = label
        except RowError as error:
            rejected.append(source.reject(str(error), row.where, row))
    yield source.entry(reader.layout)
    yield from reader.notes()
    yield from rejected
    for id_, label in labels.items():
        yield source.entry(with_final_replacements(label, labels), places[id_])


class _Reader:
    """What all the rows show about each."""

    def __init__(self, source: Source, layout: Layout, rows: list[Row], table: bool) -> None:
        self._source, self._table, self._borrowed = source, table, 0
        self._columns = fields.mapped(source, layout, "labels")
        # The columns that state no language. `_columns` has those of the chosen one instead.
        self._plain = dict(self._columns)
        self._notes: list[Entry] = []
        # The places of definitions that are not text.
        self._unreadable: list[str] = []
        layout = self._choose_language(layout, rows)
        self.entry_terms = self._find_entry_terms(layout, rows)
        self._language = layout.language or source.options.language or source.options.usual_language
        taken = {name for field, names in self._plain.items() if field != "name" for name in names}
        self._translated = TranslatedColumns(
            [name for name in layout.columns if name not in taken],
            rows,
            self._plain.get("name", ()),
            layout.language,
            None if "definition" in source.options.columns else self._language,
        )
        read = {name for names in self._columns.values() for name in names}
        others = (*self._plain.get("name", ()), *self._translated.columns())
        translations = tuple(dict.fromkeys(name for name in others if name not in read))
        mapping = self._columns | ({"translations": translations} if translations else {})
        mapping |= {"use": self.entry_terms.columns} if self.entry_terms.columns else {}
        self.layout = replace(layout, mapping=mapping)
        self._unread = self._count_unread(rows)
        if "name" not in self._columns:
            raise source.question(
                f"it has no field called name, only: {fields.listed(layout.columns)}. "
                "Choose the one with the labels' names (--column name=NAME).",
                self.layout,
            )
        self._id_of = self._finder([x for x in rows if self.entry_terms.preferred(x) is None])
        self._lists = {
            field: Lists(
                field,
                (value for row in rows for value in self._cells_in_any_language(row, field)),
                source.options.separator,
                None if field in _WORDED_LISTS else lambda x: self._id_of(x) is not None,
            )
            for field in (*_ID_LISTS, *_WORDED_LISTS)
            if not table or field in self._columns or self._translated.by_field.get(field)
        }
        separators = (lists.separator for lists in self._lists.values())
        self.layout = replace(self.layout, separator=next(filter(None, separators), None))

    def label(self, row: Row) -> Label:
        for field in self._columns:
            for value in self._cells(row, field) if field != "definition" else ():
                values.refuse_formula_error(value, field)
        id_, name = self._id_and_name(row)
        if self.layout.language:
            name = self._first(row, list(self._plain.get("name", ())), "name")
        parents, replaced_by, related = (
            tuple(dict.fromkeys(self._id_of(x) or x for x in self._texts(row, field)))
            for field in _ID_LISTS
        )
        synonyms, collections = (tuple(dict.fromkeys(self._texts(row, x))) for x in _WORDED_LISTS)
        stated = next(iter(self._cells(row, "deprecated")), None)
        deprecated = values.truth(stated, "deprecated", default=bool(replaced_by))
        label = Label(
            id_,
            name,
            parents,
            synonyms,
            self._first(row, self._names(row, "notation"), "notation"),
            deprecated,
            replaced_by if deprecated else (),
            join_definition(*self._texts(row, "definition")),
            related=related,
            collections=collections,
        )
        label = self._translated.complete(label, row, self._texts)
        if chosen := self.layout.language:
            self._borrowed += bool(label.name) and label.language not in ("", base_language(chosen))
        if not id_ and "id" not in self._columns:
            label = replace(label, id=label.name)
        if not label.id:
            raise RowError("the label has no id. Fill it in, or remove the row.")
        if label.name:
            return label
        # Annif keeps the URI of a subject that has left the vocabulary, and drops its names.
        if not deprecated and "://" not in id_:
            raise RowError(f"the label {id_!r} has no name. Fill it in, or remove the row.")
        return replace(label, name=id_, deprecated=True, language="")

    def with_entry_term(self, row: Row, labels: Mapping[str, Label]) -> Label:
        """The label that a row leads to, with the row's term among its synonyms."""
        (own_id, term), preferred = self._id_and_name(row), self.entry_terms.preferred(row) or ""
        label = labels.get(self._id_of(preferred) or own_id)
        if label is None:
            raise RowError(f"it leads to {preferred[:80]!r}, which is no term here. Correct that.")
        synonyms = dict.fromkeys(x for x in (*label.synonyms, term) if x and x != label.name)
        return replace(label, synonyms=tuple(synonyms))

    def notes(self) -> Iterator[Entry]:
        yield from self._notes
        yield from unkept_notes(self._source, self._unread)
        if self._borrowed:
            yield self._source.entry(languages.borrowed_note(self._borrowed, self.layout.language))
        if places := self._unreadable:
            more = f" and {len(places) - 1:,} more" * (len(places) > 1)
            text = f"The definition on {places[0]}{more} is not text, and was left out."
            yield self._source.entry(Note(text))
        for field, lists in self._lists.items():
            if lists.doubt:
                text = (
                    f"In {field}, {lists.doubt[:80]!r} was kept whole. "
                    "If commas separate the values, use --separator comma."
                )
                yield self._source.entry(Note(text))

    def _texts(self, row: Row, field: str, columns: Sequence[str] | None = None) -> list[str]:
        """What the field's own columns hold, or these."""
        if columns is None and self._table and field not in self._columns:
            return []
        cells = self._cells(row, field) if columns is None else map(row.values.get, columns)
        texts = []
        for value in (value for value in cells if not values.is_blank(value)):
            if field == "definition":
                texts += self._definition(value, row)
                continue
            values.refuse_formula_error(value, field)
            if field == "name":
                texts.append(" ".join(values.identifier(value, field).split()))
            else:
                texts += self._lists[field].split(value)
        return texts

    def _definition(self, value: object, row: Row) -> list[str]:
        """A label is of use without its definition, so a bad one does not reject the row."""
        if isinstance(value, dict) and self._language in value:
            value = value[self._language]
        try:
            values.refuse_formula_error(value, "definition")
            return [values.text(value, "definition")]
        except RowError:
            self._unreadable.append(row.where)
            return []

    def _choose_language(self, layout: Layout, rows: list[Row]) -> Layout:
        options = self._source.options
        names = fields.in_languages(layout.columns, "name")
        # A plain column of names stands, unless the language that is wanted has its own.
        usual = None if options.provisional_language else options.usual_language
        wanted = base_language(options.language or usual or "") in map(base_language, names)
        if not names or "name" in options.columns or ("name" in self._columns and not wanted):
            return replace(layout, languages=tuple(sorted(names)))
        counts = {
            language: sum(not values.is_blank(row.values.get(name)) for row in rows)
            for language, name in names.items()
        }
        layout, self._notes = languages.choose(self._source, layout, counts)
        self._columns["name"] = (names[layout.language or ""],)
        return layout

    def _find_entry_terms(self, layout: Layout, rows: list[Row]) -> EntryTerms:
        taken = {name for names in self._columns.values() for name in names}
        free = [name for name in layout.columns if name not in taken]
        finder = cache(lambda: self._finder(rows))
        found = EntryTerms(free, rows, lambda text: finder()(text) is not None)
        # EuroVoc's microthesauri. Anywhere else, the two letters may be Maltese.
        groups = tuple(name for name in free if name.upper() == "MT" and found.columns[1:])
        if groups and "collections" not in self._source.options.columns:
            self._columns.setdefault("collections", groups)
        return found

    def _finder(self, rows: list[Row]) -> Callable[[str], str | None]:
        """Parents may be given by id or by name."""
        names: dict[str, str] = {}
        for row in rows:
            try:
                id_, name = self._id_and_name(row)
            except RowError:
                continue
            names.setdefault(id_, name.casefold())
        uses = Counter(names.values())
        by_name = {name: id_ for id_, name in names.items() if uses[name] == 1}
        return lambda text: text if text in names else by_name.get(text.casefold())

    def _id_and_name(self, row: Row) -> tuple[str, str]:
        name = self._first(row, self._names(row, "name"), "name")
        if "id" not in self._columns:
            return name, name
        ids = (values.identifier(value, "id") for value in self._cells(row, "id"))
        return "-".join(filter(None, ids)), name

    def _first(self, row: Row, names: list[str], field: str) -> str:
        found = (values.identifier(row.values.get(name), field) for name in names)
        return " ".join(next(filter(None, found), "").split())

    def _cells_in_any_language(self, row: Row, field: str) -> list[object]:
        translated = self._translated.by_field.get(field, {}).values()
        return self._cells(row, field) + [row.values.get(name) for name in translated]

    def _count_unread(self, rows: list[Row]) -> Counter[str]:
        read = {name for names in self.layout.mapping.values() for name in names}
        counts: Counter[str] = Counter()
        for row in rows:
            if others := [
                x for x, y in row.values.items() if x not in read and not values.is_blank(y)
            ]:
                respelled = {name for field in self._columns for name in self._names(row, field)}
                counts.update(name for name in others if name not in respelled)
        return counts

    def _names(self, row: Row, field: str) -> list[str]:
        names = self._columns.get(field, ())
        if self._table or (names and all(name in row.values for name in names)):
            return list(names)
        asked = self._source.options.columns
        return list(fields.respelled(self._columns, row.values, "labels", asked).get(field, ()))

    def _cells(self, row: Row, field: str) -> list[object]:
        return [row.values.get(name) for name in self._names(row, field)]


def _united(first: Label, again: Label, where: str) -> Label:
    """Thesauri repeat a term's row for each of its parents or synonyms."""
    if first.name != again.name:
        raise RowError(f"the id {first.id!r} is also used on {where}. Give each label its own id.")
    return replace(
        first,
        parents=tuple(dict.fromkeys(first.parents + again.parents)),
        synonyms=tuple(dict.fromkeys(first.synonyms + again.synonyms)),
        definition=join_definition(first.definition, again.definition),
        related=tuple(dict.fromkeys(first.related + again.related)),
        collections=tuple(dict.fromkeys(first.collections + again.collections)),
        translations=united(first.translations + again.translations),
    )
