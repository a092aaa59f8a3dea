"""Rows as documents."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

from laff_core.corpus.catalogue.spreadsheet import table_row
from laff_core.corpus.formulas import UncomputedFormula
from laff_core.corpus.languages import stated_language
from laff_core.corpus.readers import dates, limits
from laff_core.corpus.readers.rows import doubts, fields, markup, values
from laff_core.corpus.readers.rows.column_notes import column_notes
from laff_core.corpus.readers.rows.document_columns import DocumentColumns
from laff_core.corpus.readers.rows.label_cells import LabelCells
from laff_core.corpus.readers.rows.other_columns import (
    OtherColumns,
    are_machine_labels,
    kept_columns,
)
from laff_core.corpus.readers.rows.values import Row, RowError
from laff_core.corpus.readers.source import Entry, IdOrigin, Repeats, Source
from laff_core.corpus.records import Document, Layout, Note, Split

_NO_TEXT = ("[No abstract available]", "No abstract available.", "No abstract available")
_SPLIT_AT = {",": "commas", " ": "spaces", "#": "#"}
# Annotation tools ask whether a label is right, and export each question with its answer.
_VERDICTS = ("answer", "verdict", "decision")
_ACCEPTED, _NOT_ACCEPTED = {"accept", "accepted"}, {"reject", "rejected", "ignore", "ignored"}


def read(
    source: Source, layout: Layout, sample: list[Row], rows: Iterator[Row | Entry], table: bool
) -> Iterator[Entry]:
    reader = _Reader(source, layout, sample, table)
    yield source.entry(reader.layout)
    yield from (source.entry(Note(text)) for text in reader.notes)
    entries = (row if isinstance(row, Entry) else reader.entry(row) for row in rows)
    yield from _united(source, entries) if table else entries
    for text in (*reader.doubts.notes(), *reader.others.notes()):
        yield source.entry(Note(text))


class _Reader:
    """What the first rows show about all of them."""

    def __init__(self, source: Source, layout: Layout, sample: list[Row], table: bool) -> None:
        self._source, self._table, self._sample = source, table, sample
        self.doubts = doubts.Doubts()
        self._chosen = DocumentColumns(source, layout, sample)
        self._columns = columns = self._chosen.by_field
        self._asked = {*source.options.columns}
        self.others, self._ignored = OtherColumns(), set[str]()
        self._beside_labels = self._fields_like_labels()
        if source.wanted == "text":
            unread = ["labels_complete", "split", "assignee"]
            unread += ["labels"] if source.options.known_fields is not None else []
            self._ignored = {"labels", "date", *(x for y in unread for x in columns.get(y, ()))}
            self._asked |= {"labels", "labels_complete", "split", "date", "assignee"}
            self._columns = columns = {
                x: columns[x] for x in ("id", "title", "text", "language") if x in columns
            }
        kept = kept_columns(layout.examples, self._taken(columns))
        self.layout = replace(layout, mapping=columns | ({"fields": kept} if kept else {}))
        self.notes = column_notes(source, self.layout, sample, self._chosen, self._asked, table)
        cells = self._cells("labels")
        names, options = columns.get("labels", ()), source.options
        filled = [cell for cell in cells if not values.is_blank(cell)]
        self._ticked = len(names) > 1 and bool(filled) and all(map(values.is_tick, filled))
        self._lists = LabelCells(names, cells, options.separator, options.known_label)
        self._verdict = next(filter(self._holds_verdicts, layout.columns), None)
        self._by_machine = [x for x in layout.columns if are_machine_labels(x) and x not in names]
        # A list is all of a document's labels, while a single one may be one of several rows'.
        listed = not table and any(isinstance(cell, list) for cell in cells)
        self._repeats = Repeats(
            "" if "id" in self._asked else next(iter(columns.get("id", ())), ""),
            "replace" if listed and not self._verdict else "unite",
        )
        self.layout = replace(self.layout, separator=self._lists.separator)
        self._check_separator()
        self._day_first = dates.day_comes_first(self._cells("date"))
        self._spellings: dict[tuple[str, ...], fields.Columns] = {}

    def entry(self, row: Row) -> Entry:
        try:
            document, origin = self._document(row)
        except RowError as error:
            return self._source.reject(str(error), row.where, row)
        repeats = Repeats(labels="separate") if row.whole else self._repeats
        kept = table_row(self._source.header, row.cells, self._source.delimiter, document.text)
        entry = self._source.entry(document, row.where)
        return entry._replace(id_origin=origin, source_record=kept, repeats=repeats)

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

    def _holds_verdicts(self, column: str) -> bool:
        if fields.plain(column) not in _VERDICTS:
            return False
        cells = {str(row.values.get(column) or "").strip().lower() for row in self._sample} - {""}
        # Papers are accepted and rejected too, and keep their labels.
        asks = fields.plain(column) == "answer" or "label" in self._columns.get("labels", ())
        return asks and bool(cells) and cells <= _ACCEPTED | _NOT_ACCEPTED

    def _check_separator(self) -> None:
        if self._lists.multi_hot:
            raise self._source.question(
                "its labels are rows of 0 and 1 (multi-hot), which do not say what label each "
                "place stands for. Export the labels' names, or read only the text "
                "(--column labels=).",
                self.layout,
                self._sample[0].where,
            )
        doubt = self._lists.doubt
        if doubt:
            rows = (r for r in self._sample if doubt in (str(x).strip() for x in r.values.values()))
            raise self._source.question(
                f"{doubt[:80]!r} could be one label or several. Say whether commas separate "
                "labels (--separator comma) or not (--separator none).",
                self.layout,
                next(rows, self._sample[0]).where,
            )
        marks = _SPLIT_AT.get(self._lists.separator or "")
        if marks and not self._source.options.separator:
            self.notes.append(f"Labels were split at {marks}. To stop that, use --separator none.")

    def _document(self, row: Row) -> tuple[Document, IdOrigin]:
        columns = self._columns if self._table else self._columns_in(row)
        if self._chosen.stand_ins:
            columns = {field: self._needed(names, row) for field, names in columns.items()}
        cells = {field: [row.values.get(x) for x in names] for field, names in columns.items()}
        for field in ("id", "title", "text", "labels"):
            for value in cells.get(field, ()):
                values.refuse_formula_error(value, field)
        title, text = self._title_and_text(cells.get("title", ()), cells.get("text", ()), row)
        if len(title) + len(text) > limits.LONGEST_DOCUMENT:
            raise RowError(limits.too_long())
        parts = (values.identifier(value, "id") for value in cells.get("id", ()))
        id_ = "-".join(x for x in parts if x and x not in self._chosen.no_ids)
        origin: IdOrigin = "stated" if id_ else "name" if row.file_id else "text"
        stated, split, date, assignee = (
            next((value for value in cells.get(field, ()) if not values.is_blank(value)), None)
            for field in ("labels_complete", "split", "date", "assignee")
        )
        # Beside a machine's labels, a person's are only the ones that they have got to.
        reviewed = all(values.is_blank(row.values.get(x)) for x in self._by_machine)
        complete = values.truth(stated, "labels_complete", default=reviewed)
        labels = self._labels(columns.get("labels", ()), row, complete and stated is not None)
        self._note_doubts(cells, labels, row)
        if labels is None and any(isinstance(x, values.Missing) for x in cells.get("labels", ())):
            # Unlike no list at all, this takes back what an earlier import made of the cell.
            labels, complete = (), False
        language = self._language(cells.get("language", ()), row)
        # What names no one language, such as "ger; eng", is kept as a field.
        taken = self._taken(columns).difference(() if language else columns.get("language", ()))
        document = Document(
            id_ or row.file_id or id_from_content(title, text),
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

    def _needed(self, names: Sequence[str], row: Row) -> tuple[str, ...]:
        """Less the columns that only stand in for an empty one."""
        needed: list[str] = []
        for name in names:
            empty = all(values.is_blank(row.values.get(x)) for x in needed)
            if empty or name not in self._chosen.stand_ins:
                needed.append(name)
        return tuple(needed)

    def _title_and_text(
        self, titles: Sequence[object], texts: Sequence[object], row: Row
    ) -> tuple[str, str]:
        title, text = _joined(titles, "title", ": "), _joined(texts, "text", "\n\n")
        if self._source.options.strip_markup:
            title = " ".join(markup.stripped(self._source, title).split("\n"))
            text = markup.stripped(self._source, text)
        elif found := markup.found_in(text) or markup.found_in(title):
            self.doubts.add(doubts.MARKUP, found, row.where)
        if not values.is_blank(title):
            return title, "" if text in _NO_TEXT else text
        if not values.is_blank(text):
            return title, text
        if any(isinstance(cell, UncomputedFormula) for cell in (*titles, *texts)):
            raise RowError(
                "its text is a formula that was never computed. "
                "Open the file in a spreadsheet, and save it again."
            )
        raise RowError("both its title and its text are empty. Fill one in, or remove it.")

    def _note_doubts(
        self, cells: Mapping[str, Sequence[object]], labels: Sequence[str] | None, row: Row
    ) -> None:
        if labels == () and "labels_complete" not in cells and not self._ticked:
            empty = (x for x in cells["labels"] if x == [] or (isinstance(x, str) and x.strip()))
            if not self._verdict and (blank := next(empty, None)) is not None:
                self.doubts.add(doubts.EMPTY_LIST, blank, row.where)
        for cell in (*cells.get("title", ()), *cells.get("text", ()), *(labels or ())):
            if values.is_placeholder(cell) and not self._is_label(str(cell)):
                self.doubts.add(doubts.PLACEHOLDER, str(cell).strip(), row.where)

    def _is_label(self, text: str) -> bool:
        known = self._source.options.known_label
        return bool(known and known(text.strip()))

    def _columns_in(self, row: Row) -> fields.Columns:
        names = tuple(name for name in row.values if name not in self._chosen.passed_over)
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
        unknown = unknown or all(isinstance(cell, values.Missing) for cell in cells)
        verdict = str(row.values.get(self._verdict) or "").strip().lower() if self._verdict else ""
        if names and verdict and verdict not in _ACCEPTED:
            self.doubts.add(doubts.NOT_ACCEPTED, verdict, row.where)
            return None
        if (unknown and not (self._table and stated and names)) or any(
            map(_are_suggestions, cells)
        ):
            return None
        if self._ticked:
            return tuple(x for x in names if values.truth(row.values.get(x), x, default=False))
        on_cut = partial(self.doubts.add, doubts.AUTHORITY, where=row.where)
        ids = dict.fromkeys(id_ for cell in cells for id_ in self._lists.split(cell, on_cut))
        kept = tuple(id_ for id_ in ids if id_ not in self._source.options.missing)
        return kept if kept or not ids else None

    def _language(self, cells: Sequence[object], row: Row) -> str | None:
        """One that cannot be read is detected, so it is no reason to reject a document."""
        value = next((x for x in cells if not values.is_blank(x) and x != []), None)
        value = value[0] if isinstance(value, list) and len(value) == 1 else value
        code = stated_language(value) if isinstance(value, str) else None
        if code is None and value is not None:
            self.doubts.add(doubts.NO_LANGUAGE, value, row.where)
        return code

    def _date(self, value: object, row: Row) -> str | None:
        """Only a split by date needs it, so a poor date is no reason to reject a document."""
        if value is None:
            return None
        date = dates.parse(value, self._day_first)
        if date is None or (self._day_first is None and dates.is_ambiguous(value)):
            self.doubts.add(doubts.DAY_OR_MONTH if date else doubts.NO_DATE, value, row.where)
        return date


def _united(source: Source, entries: Iterator[Entry]) -> Iterator[Entry]:
    """A database exports a document once for each of its labels, on rows that follow each other."""
    held: Entry | None = None
    united = 0
    for entry in entries:
        last, this = held and held.record, entry.record
        if (
            held
            and entry.repeats.labels == "unite"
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
    return parts[0] if len(parts) == 1 else between.join(dict.fromkeys(filter(str.strip, parts)))


def id_from_content(title: str, text: str) -> str:
    """Importing the same file again must find the same documents."""
    return hashlib.sha256(f"{title}\0{text}".encode()).hexdigest()[:16]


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
