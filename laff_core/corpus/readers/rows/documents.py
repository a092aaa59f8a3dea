"""Rows as documents."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import replace

from laff_core.corpus.catalogue.spreadsheet import table_row
from laff_core.corpus.languages import stated_language
from laff_core.corpus.readers import dates, limits
from laff_core.corpus.readers.rows import fields, values
from laff_core.corpus.readers.rows.other_columns import OtherColumns, are_fields, kept_columns
from laff_core.corpus.readers.rows.separators import Lists
from laff_core.corpus.readers.rows.values import Row, RowError
from laff_core.corpus.readers.source import Entry, IdOrigin, Source
from laff_core.corpus.records import Document, Layout, Note, Split

_PROSE = 200


def read(
    source: Source, layout: Layout, sample: list[Row], rows: Iterator[Row | Entry], table: bool
) -> Iterator[Entry]:
    reader = _Reader(source, layout, sample, table)
    yield source.entry(reader.layout)
    yield from (source.entry(Note(text)) for text in reader.notes)
    entries = (row if isinstance(row, Entry) else reader.entry(row) for row in rows)
    yield from _united(source, entries) if table else entries
    for problem, (count, value, where) in reader.vague_dates.items():
        text = f"{count:,} of the dates, such as {value!r} on {where}, {problem}"
        yield source.entry(Note(f"{text} Write dates as 2024-02-01."))
    yield from (source.entry(Note(text)) for text in reader.others.notes())
    if reader.vague_languages:
        count, value, where = reader.vague_languages
        text = f"{count:,} of the languages, such as {value!r} on {where}, named no one language"
        yield source.entry(Note(f"{text}, and were detected instead. Write them as de or ger."))


class _Reader:
    """What the first rows show about all of them."""

    def __init__(self, source: Source, layout: Layout, sample: list[Row], table: bool) -> None:
        self._source, self._table, self._sample = source, table, sample
        self.notes: list[str] = []
        self.vague_dates: dict[str, tuple[int, str, str]] = {}
        self.vague_languages: tuple[int, str, str] | None = None
        self._columns = columns = fields.mapped(source, layout, "documents")
        self._asked = {*source.options.columns}
        self.others, self._ignored = OtherColumns(), set[str]()
        self._beside_labels = self._fields_like_labels()
        if "labels" not in self._asked and {*columns.get("labels", ())} & self._beside_labels:
            free = tuple(name for name in layout.columns if name not in self._beside_labels)
            columns.pop("labels")
            columns |= {
                x: y for x, y in fields.recognised(free, "documents").items() if x == "labels"
            }
        if source.wanted == "text":
            unread = ["labels_complete", "split", "assignee"]
            unread += ["labels"] if source.options.known_fields is not None else []
            self._ignored = {"labels", "date", *(x for y in unread for x in columns.get(y, ()))}
            self._asked |= {"labels", "labels_complete", "split", "date", "assignee"}
            self._columns = columns = {
                x: columns[x] for x in ("id", "title", "text", "language") if x in columns
            }
        self._fill_empty_text(layout)
        kept = kept_columns(layout.examples, self._taken(columns))
        self.layout = replace(layout, mapping=columns | ({"fields": kept} if kept else {}))
        self._check_columns()
        cells = self._cells("labels")
        self._ticked = len(columns.get("labels", ())) > 1 and all(map(_is_tick, cells))
        self._lists = Lists("labels", cells, source.options.separator, source.options.known_label)
        self.layout = replace(self.layout, separator=self._lists.separator)
        self._check_separator()
        self._day_first = dates.day_comes_first(self._cells("date"))
        self._spellings: dict[tuple[str, ...], fields.Columns] = {}

    def entry(self, row: Row) -> Entry:
        try:
            document, origin = self._document(row)
        except RowError as error:
            return self._source.reject(str(error), row.where, row)
        kept = table_row(self._source.header, row.cells, self._source.delimiter, document.text)
        entry = self._source.entry(document, row.where)
        return entry._replace(id_origin=origin, source_record=kept)

    def _cells(self, field: str) -> list[object]:
        names = self._columns.get(field, ())
        return [row.values.get(name) for row in self._sample for name in names]

    def _fields_like_labels(self) -> set[str]:
        """Columns such as keywords, which the project or another column shows to be no labels."""
        names = self._columns.get("labels", ())
        labelled = (row.values for row in self._sample if any(x in row.values for x in names))
        beside = {name for row in labelled for name in row}.difference(names)
        return beside.union(self._source.options.known_fields or ()) - {"labels"}

    def _taken(self, columns: fields.Columns) -> set[str]:
        """The columns that are not kept as fields. A year is, since only part of it may be read."""
        read = {name for field, names in columns.items() if field != "date" for name in names}
        return read | self._ignored | {x for x in columns.get("date", ()) if x.lower() == "date"}

    def _fill_empty_text(self, layout: Layout) -> None:
        """Annif's tables must have a column called text, even where it is empty."""
        if "text" not in self._asked and all(map(values.is_blank, self._cells("text"))):
            filled = fields.recognised(tuple(layout.examples), "documents")
            self._columns |= {"text": filled["text"]} if "text" in filled else {}

    def _check_columns(self) -> None:
        source, layout, where = self._source, self.layout, self._sample[0].where
        used = {fields.plain(name) for names in self._columns.values() for name in names}
        unused = [name for name in layout.examples if fields.plain(name) not in used]
        known = source.options.known_fields or ()
        unused = [name for name in unused if not are_fields(name) and name not in known]
        prose = [
            name
            for name in unused
            if any(
                isinstance(x := row.values.get(name), str) and x[_PROSE:] for row in self._sample
            )
        ]
        if "text" not in self._columns:
            if {"segments", "action"} & {*layout.columns}:
                message = "it holds corrections and no text. Import it with --corrections."
                raise source.error(message, where)
            # Taking the title alone would drop a text that goes by an unknown name.
            if "title" not in self._columns or (prose and "text" not in self._asked):
                raise source.question(
                    f"it has no field called text, only: {fields.listed(layout.columns)}. "
                    "Choose the right one (--column text=NAME).",
                    layout,
                )
        if prose and "text" not in self._asked:
            self.notes.append(
                f"The long text in {fields.listed(prose)} was not read as text. "
                "To add it, name each column of text (--column text=NAME)."
            )
        unused = [name for name in unused if name not in prose]
        if unused and not {"labels"} & {*self._columns, *self._asked}:
            self.notes.append(
                f"No labels were read. If they are in one of the other columns "
                f"({fields.listed(unused)}), name it (--column labels=NAME)."
            )
        lacks_ids = self._table and "id" not in {*self._columns, *self._asked}
        if lacks_ids and (key := next(filter(self._tells_rows_apart, unused), None)):
            self.notes.append(
                "Ids were made from the text, so rows with the same text are one document. "
                f"To keep those in {fields.listed([key])}, name it as the id (--column id=NAME)."
            )

    def _tells_rows_apart(self, column: str) -> bool:
        cells = [row.values.get(column) for row in self._sample]
        keys = {str(x) for x in cells if not values.is_blank(x) and len(str(x).split()) == 1}
        return len(keys) == len(cells) > 1

    def _check_separator(self) -> None:
        doubt = self._lists.doubt
        if doubt:
            rows = (r for r in self._sample if doubt in (str(x).strip() for x in r.values.values()))
            raise self._source.question(
                f"{doubt[:80]!r} could be one label or several. Say whether commas separate "
                "labels (--separator comma) or not (--separator none).",
                self.layout,
                next(rows).where,
            )
        if self._lists.separator in (",", " ") and not self._source.options.separator:
            marks = "commas" if self._lists.separator == "," else "spaces"
            self.notes.append(f"Labels were split at {marks}. To stop that, use --separator none.")

    def _document(self, row: Row) -> tuple[Document, IdOrigin]:
        columns = self._columns if self._table else self._columns_in(row)
        cells = {field: [row.values.get(x) for x in names] for field, names in columns.items()}
        for field in ("id", "title", "text", "labels"):
            for value in cells.get(field, ()):
                values.refuse_formula_error(value, field)
        title = _joined(cells.get("title", ()), "title", ": ")
        text = _joined(cells.get("text", ()), "text", "\n\n")
        if values.is_blank(title) and values.is_blank(text):
            raise RowError("both its title and its text are empty. Fill one in, or remove it.")
        if len(title) + len(text) > limits.LONGEST_DOCUMENT:
            raise RowError(limits.too_long())
        parts = (values.identifier(value, "id") for value in cells.get("id", ()))
        id_ = "-".join(filter(None, parts))
        origin: IdOrigin = "stated" if id_ else "name" if row.file_id else "text"
        stated, split, date, assignee = (
            next((value for value in cells.get(field, ()) if not values.is_blank(value)), None)
            for field in ("labels_complete", "split", "date", "assignee")
        )
        complete = values.truth(stated, "labels_complete", default=True)
        labels = self._labels(columns.get("labels", ()), row, complete and stated is not None)
        language = self._language(cells.get("language", ()), row)
        # What names no one language, such as "ger; eng", is kept as a field.
        taken = self._taken(columns).difference(() if language else columns.get("language", ()))
        document = Document(
            id_ or row.file_id or _id_from_content(title, text),
            title,
            text,
            labels,
            complete or labels is None,
            _split(split),
            self._date(date, row),
            values.identifier(assignee, "assignee") or None,
            language,
            self.others.of(row, taken),
        )
        return document, origin

    def _columns_in(self, row: Row) -> fields.Columns:
        names = tuple(row.values)
        if names not in self._spellings:
            self._spellings.clear()
            found = fields.respelled(self._columns, names, "documents", self._asked)
            if "labels" not in self._asked and {*found.get("labels", ())} & self._beside_labels:
                del found["labels"]
            self._spellings[names] = found
        return self._spellings[names]

    def _labels(self, names: Sequence[str], row: Row, stated: bool) -> tuple[str, ...] | None:
        cells = [row.values.get(name) for name in names]
        # A table cannot write an empty list, so only labels_complete can say that none applies.
        unknown = all(map(values.is_blank if self._table else values.is_missing, cells))
        if (unknown and not (self._table and stated and names)) or any(
            map(_are_suggestions, cells)
        ):
            return None
        if self._ticked:
            return tuple(x for x in names if values.truth(row.values.get(x), x, default=False))
        return tuple(dict.fromkeys(id_ for cell in cells for id_ in self._lists.split(cell)))

    def _language(self, cells: Sequence[object], row: Row) -> str | None:
        """One that cannot be read is detected, so it is no reason to reject a document."""
        value = next((x for x in cells if not values.is_blank(x) and x != []), None)
        value = value[0] if isinstance(value, list) and len(value) == 1 else value
        code = stated_language(value) if isinstance(value, str) else None
        if code is None and value is not None:
            count, *first = self.vague_languages or (0, str(value)[:40], row.where)
            self.vague_languages = (count + 1, first[0], first[1])
        return code

    def _date(self, value: object, row: Row) -> str | None:
        """Only a split by date needs it, so a poor date is no reason to reject a document."""
        if value is None:
            return None
        date = dates.parse(value, self._day_first)
        if date is None or (self._day_first is None and dates.is_ambiguous(value)):
            problem = "could be day first or month first, so only the year was kept."
            problem = problem if date else "could not be read, and were left out."
            count, *first = self.vague_dates.get(problem, (0, str(value)[:40], row.where))
            self.vague_dates[problem] = (count + 1, first[0], first[1])
        return date


def _united(source: Source, entries: Iterator[Entry]) -> Iterator[Entry]:
    """A database exports a document once for each of its labels, on rows that follow each other."""
    held: Entry | None = None
    united = 0
    for entry in entries:
        last, this = held and held.record, entry.record
        if (
            held
            and isinstance(last, Document)
            and isinstance(this, Document)
            and (last.id, last.title, last.text) == (this.id, this.title, this.text)
            and last.labels
            and this.labels
            and last.labels != this.labels
        ):
            labels = tuple(dict.fromkeys(last.labels + this.labels))
            held, united = held._replace(record=replace(last, labels=labels)), united + 1
            continue
        if held:
            yield held
        held = entry
    if held:
        yield held
    if united:
        text = f"{united:,} of the rows repeated the document above, and added their labels to it."
        yield source.entry(Note(text))


def _joined(cells: Sequence[object], field: str, between: str) -> str:
    parts = [values.text(value, field) for value in cells]
    return parts[0] if len(parts) == 1 else between.join(x for x in parts if x.strip())


def _id_from_content(title: str, text: str) -> str:
    """Importing the same file again must find the same documents."""
    return hashlib.sha256(f"{title}\0{text}".encode()).hexdigest()[:16]


def _is_tick(value: object) -> bool:
    """Some tables have a column for each label, with 1 or x where it applies."""
    return values.is_blank(value) or str(value).strip().lower() in values.TRUTHS


def _are_suggestions(labels: object) -> bool:
    """A model's scored output says nothing of which labels are true."""
    return isinstance(labels, list) and any(
        isinstance(label, dict) and "score" in label for label in labels
    )


def _split(value: object) -> Split | None:
    name = values.text(value, "split").strip().lower()
    if name and name not in values.SPLITS:
        raise RowError(f"there is no split called {name[:40]!r}. Use train, dev, test or inbox.")
    return values.SPLITS.get(name)
