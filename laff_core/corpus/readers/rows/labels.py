"""Rows as labels. A vocabulary is read whole, since its rows refer to each other."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace

from laff_core.corpus.readers import languages, replacements
from laff_core.corpus.readers.rows import fields, values
from laff_core.corpus.readers.rows.separators import Lists
from laff_core.corpus.readers.rows.values import Row, RowError
from laff_core.corpus.readers.source import Entry, Source
from laff_core.corpus.records import Label, Layout, Note, join_definition

_LISTS = ("parents", "synonyms", "replaced_by")


def read(
    source: Source, layout: Layout, sample: list[Row], rest: Iterator[Row | Entry], table: bool
) -> Iterator[Entry]:
    everything = list(rest)
    rows = [row for row in everything if isinstance(row, Row)]
    reader = _Reader(source, layout, rows, table)
    labels: dict[str, Label] = {}
    places: dict[str, str] = {}
    rejected = []
    for row in everything:
        if isinstance(row, Entry):
            rejected.append(row)
            continue
        try:
            label = reader.label(row)
            where = places.setdefault(label.id, row.where)
            labels[label.id] = _united(labels.get(label.id, label), label, where)
        except RowError as error:
            rejected.append(source.reject(str(error), row.where, row))
    yield source.entry(reader.layout)
    yield from reader.notes()
    yield from rejected
    for id_, label in labels.items():
        yield source.entry(replacements.followed(label, labels), places[id_])


class _Reader:
    """What all the rows show about each."""

    def __init__(self, source: Source, layout: Layout, rows: list[Row], table: bool) -> None:
        self._source, self._table, self._borrowed = source, table, 0
        self._columns = fields.mapped(source, layout, "labels")
        self._other_names: list[str] = []
        self._notes: list[Entry] = []
        # The places of definitions that are not text.
        self._unreadable: list[str] = []
        layout = self._choose_language(layout, rows)
        self._language = layout.language or source.options.language or source.options.usual_language
        translated = fields.in_languages(layout.columns, "definition").get(self._language or "")
        if translated and "definition" not in source.options.columns:
            self._columns["definition"] = (translated,)
        self.layout = replace(layout, mapping=self._columns)
        if "name" not in self._columns:
            raise source.question(
                f"it has no field called name, only: {fields.listed(layout.columns)}. "
                "Choose the one with the labels' names (--column name=NAME).",
                self.layout,
            )
        self._id_of = self._finder(rows)
        self._lists = {
            field: Lists(
                field,
                (value for row in rows for value in self._cells(row, field)),
                source.options.separator,
                None if field == "synonyms" else lambda x: self._id_of(x) is not None,
            )
            for field in _LISTS
        }
        separators = (lists.separator for lists in self._lists.values())
        self.layout = replace(self.layout, separator=next(filter(None, separators), None))

    def label(self, row: Row) -> Label:
        for field in self._columns:
            for value in self._cells(row, field) if field != "definition" else ():
                values.refuse_formula_error(value, field)
        id_, name = self._id_and_name(row)
        if not name and (name := self._first(row, self._other_names, "name")):
            self._borrowed += 1
            id_ = id_ if "id" in self._columns else name
        if not id_:
            raise RowError("the label has no id. Fill it in, or remove the row.")
        found = {
            field: [x for cell in self._cells(row, field) for x in self._lists[field].split(cell)]
            for field in _LISTS
        }
        parents, replaced_by = (
            tuple(dict.fromkeys(self._id_of(x) or x for x in found[field]))
            for field in ("parents", "replaced_by")
        )
        stated = next(iter(self._cells(row, "deprecated")), None)
        deprecated = values.truth(stated, "deprecated", default=bool(replaced_by))
        # Annif keeps the URI of a subject that has left the vocabulary, and drops its names.
        if not name and not deprecated and not (deprecated := "://" in id_):
            raise RowError(f"the label {id_!r} has no name. Fill it in, or remove the row.")
        synonyms = tuple(dict.fromkeys(found["synonyms"]))
        notation = self._first(row, self._names(row, "notation"), "notation")
        replaced_by = replaced_by if deprecated else ()
        name, definition = name or id_, self._definition(row)
        return Label(id_, name, parents, synonyms, notation, deprecated, replaced_by, definition)

    def notes(self) -> Iterator[Entry]:
        yield from self._notes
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

    def _definition(self, row: Row) -> str:
        """A label is of use without its definition, so a bad one does not reject the row."""
        texts = []
        for value in self._cells(row, "definition"):
            if isinstance(value, dict) and self._language in value:
                value = value[self._language]
            try:
                values.refuse_formula_error(value, "definition")
                texts.append(values.text(value, "definition"))
            except RowError:
                self._unreadable.append(row.where)
        return join_definition(*texts)

    def _choose_language(self, layout: Layout, rows: list[Row]) -> Layout:
        options = self._source.options
        names = fields.in_languages(layout.columns, "name")
        # A plain column of names stands, unless the language that is wanted has its own.
        wanted = options.language or options.usual_language in names
        if not names or "name" in options.columns or ("name" in self._columns and not wanted):
            return replace(layout, languages=tuple(sorted(names)))
        counts = {
            language: sum(not values.is_blank(row.values.get(name)) for row in rows)
            for language, name in names.items()
        }
        layout, self._notes = languages.choose(self._source, layout, counts)
        self._other_names = [*self._columns.get("name", ()), *names.values()]
        self._columns["name"] = (names[layout.language or ""],)
        synonyms = fields.in_languages(layout.columns, "synonyms").get(layout.language or "")
        if synonyms and "synonyms" not in options.columns:
            self._columns["synonyms"] = (synonyms,)
        return layout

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
    )
