"""Which columns hold a document's fields, by their names and by the values in the first rows."""

import re
from collections.abc import Collection, Iterable, Sequence

from laff_core.corpus.readers import dates
from laff_core.corpus.readers.rows import fields, qualifiers, values
from laff_core.corpus.readers.rows.label_cells import LabelCells
from laff_core.corpus.readers.rows.names import NAMES
from laff_core.corpus.readers.rows.values import Row
from laff_core.corpus.readers.source import Source
from laff_core.corpus.records import Layout

_UNITED = ("title", "text", "labels")
_OWN_IDS = ("id", "documentid", "docid")
# What tools write where a record has no number yet. DSpace has the plus.
_NO_ID = frozenset(("0", "0.0", "-1", "+", *values.PLACEHOLDERS))
_ADDRESS = re.compile(r"https?://\S+")
# A patent's assignee is its owner, and nobody who is to review it.
_OF_PATENTS = re.compile(r"inventor|patent|issuing authority|filing date", re.I)
_COMPANY = re.compile(r"\b(?:Ltd|Inc|LLC|GmbH|Corp|Corporation|Company|AG|PLC|Oy|University)\b")
_LISTED = re.compile(r"[;|]|^\[.*\]$")
_CELLS_TRIED = 200


class DocumentColumns:
    """The columns of each field. Those that the user named stand, whatever they hold."""

    def __init__(self, source: Source, layout: Layout, sample: Sequence[Row]) -> None:
        self._sample, self._options = sample, source.options
        asked = fields.asked_for(source, layout, "documents")
        taken = {name for names in asked.values() for name in names}
        standard = qualifiers.standard_names(layout.columns)
        self._names = {name: x for name, x in standard.items() if name not in taken}
        # Columns that are read only in rows where those before them are empty.
        self.stand_ins: set[str] = set()
        # Columns with a field's name, whose values are something else.
        self.passed_over: set[str] = set()
        # Values of the id column that stand for no id.
        self.no_ids: set[str] = set()
        # A column of ids that gave way to another, since it has one value for different texts.
        self.repeating_ids: str | None = None
        # Columns that were not read as labels, and well may hold some.
        self.other_labels: list[str] = []
        # Whether a column was read as labels by a word of its name, or beside an empty "labels".
        self.guessed_labels = False
        # Whether ids come from a column such as "Sample number", for want of a known name.
        self.guessed_ids = False
        self._filled = [name for name in self._names if self._values(name)]
        # An empty column is taken only for want of another, since later rows may fill it.
        found = self._named(self._names)
        for field, names in self._named(self._filled).items():
            if not {*names} <= {*found[field]}:
                found[field] = names
        found |= asked
        self.by_field = found
        if "text" not in asked:
            found["text"] = self._with_variants("text", self._text()) + self._descriptions()
        if "title" not in asked:
            found["title"] = self._with_variants("title", found.get("title", ()))
            self.stand_ins.update(found["title"][1:])
        if "labels" not in asked:
            found["labels"] = self._labels()
        if "id" not in asked:
            found["id"] = self._id(found.get("id", ()))
        if "date" not in asked:
            found["date"] = self._date()
        if "assignee" not in asked and self._are_owners(found.get("assignee", ())):
            self.passed_over.update(found.pop("assignee"))
        self.by_field = fields.in_order(found, "documents")

    def tells_rows_apart(self, column: str) -> bool:
        cells = [row.values.get(column) for row in self._sample]
        keys = {str(x) for x in cells if not values.is_blank(x) and len(str(x).split()) == 1}
        return len(keys) == len(cells) > 1

    def _values(self, column: str) -> list[object]:
        cells = (row.values.get(column) for row in self._sample)
        return [x for x in cells if not values.is_blank(x) and not values.is_placeholder(x)]

    def _named(self, columns: Iterable[str], loosely: bool = False) -> fields.Columns:
        """The columns that each field's best name stands for."""
        groups: dict[str, list[str]] = {}
        for column in columns:
            name = qualifiers.unqualified(column) if loosely else self._names[column]
            groups.setdefault(fields.plain(name), []).append(column)
        found = {}
        for field, names in fields.recognised(tuple(groups), "documents").items():
            each = [x for name in names for x in self._namesakes(field, groups[name], loosely)]
            found[field] = tuple(each if field in _UNITED else each[:1])
        return found

    def _namesakes(self, field: str, columns: list[str], loosely: bool) -> list[str]:
        """One field may be spread over languages. "Text" beside "text" is no such case."""
        if field == "labels":
            return columns
        spread = qualifiers.states_a_language if loosely else lambda x: x != self._names[x]
        return columns if any(map(spread, columns)) else columns[:1]

    def _text(self) -> tuple[str, ...]:
        """A column such as "Full text" may hold only a link to it, or yes and no."""
        named = self.by_field.get("text", ())
        wordless = [
            x for x in named if x in self._filled and all(map(_is_wordless, self._values(x)))
        ]
        rest = self._named(x for x in self._filled if x not in wordless) if wordless else {}
        return rest.get("text", named)

    def _descriptions(self) -> tuple[str, ...]:
        """In Dublin Core, a record without an abstract may have its text as a plain description."""
        text = self.by_field.get("text", ())
        if not any(self._names[x] == "abstract" and qualifiers.is_dublin_core(x) for x in text):
            return ()
        found = tuple(x for x in self._filled if self._names[x] == "description" and x not in text)
        self.stand_ins.update(found)
        return found

    def _date(self) -> tuple[str, ...]:
        """Beside a year, a "Publication date" may have only the month."""
        named = self.by_field.get("date", ())
        if not named or any(map(dates.parse, self._values(named[0]))):
            return named
        return self._named(x for x in self._filled if x not in named).get("date", named)

    def _with_variants(self, field: str, named: tuple[str, ...]) -> tuple[str, ...]:
        """With the columns that have the same name and a qualifier, if they add to the rows."""
        filled = [name for name in named if name in self._filled]
        known = self._options.known_fields or ()
        others = [x for x in self._filled if x not in named and not self._is_numeric(x)]
        others = [x for x in others if field != "labels" or x not in known]
        if not filled:
            return self._named(others, loosely=True).get(field, named)
        bare = {fields.plain(qualifiers.unqualified(self._names[name])) for name in named}
        gaps = [r for r in self._sample if all(values.is_blank(r.values.get(x)) for x in named)]
        variants = tuple(
            name
            for name in others
            if fields.plain(qualifiers.unqualified(name)) in bare
            and any(not values.is_blank(row.values.get(name)) for row in gaps)
        )
        self.stand_ins.update(variants)
        return named + variants

    def _labels(self) -> tuple[str, ...]:
        known = {*(self._options.known_fields or ())} - {"labels"}
        free = [name for name in self._names if name not in known]
        read = {name for field in ("title", "text") for name in self.by_field[field]}
        likely = [x for x in self._filled if x in free and x not in read]
        named = self._named(free).get("labels", ())
        if not {*named} & {*likely}:
            named = self._named(likely).get("labels", named)
        # LAFF's own name leaves no doubt, unless all rows have been seen to leave it empty.
        own = tuple(name for name in free if fields.plain(name) == "labels")
        beyond = "labels_complete" in self.by_field or len(self._sample) >= values.SAMPLE_ROWS
        if own and beyond and not {*own} <= {*named}:
            return own
        named = self._with_variants("labels", named)
        if {*own} & {*likely}:
            return named
        likely = [x for x in likely if x in named or self._may_hold_labels(x)]
        if not {*named} & {*likely}:
            sure = tuple(filter(self._surely_holds_labels, likely))[:1]
            named, self.guessed_labels = sure or named, bool(sure)
        if likely[1:] and (in_vocabulary := list(filter(self._is_in_vocabulary, likely))):
            # Numbered columns are one list, whatever each of them holds.
            kept = [x for x in named if x in in_vocabulary or x[-1].isdigit()]
            named = tuple(kept or in_vocabulary[:1])
        self.other_labels = [name for name in likely if name not in named]
        self.guessed_labels |= bool(own) and not {*own} & {*named}
        return named

    def _may_hold_labels(self, column: str) -> bool:
        ticks = all(map(values.is_tick, self._values(column)))
        return qualifiers.may_hold_labels(self._names[column]) and not ticks

    def _surely_holds_labels(self, column: str) -> bool:
        name = self._names[column]
        if not qualifiers.may_hold_labels(name, surely=True):
            return False
        lists = (isinstance(x, list) or _LISTED.search(str(x)) for x in self._values(column))
        doubtful = qualifiers.has_an_everyday_sense(name) and not any(lists)
        return not doubtful or self._is_in_vocabulary(column)

    def _is_in_vocabulary(self, column: str) -> bool:
        if (known := self._options.known_label) is None:
            return False
        cells = self._values(column)[:_CELLS_TRIED]
        lists = LabelCells([column], cells, self._options.separator, known)
        try:
            labels = [label for cell in cells for label in lists.split(cell)]
        except values.RowError:
            return False
        return 2 * sum(map(known, labels)) > len(labels)

    def _id(self, named: tuple[str, ...]) -> tuple[str, ...]:
        """The best named column that is filled and unique, else the best named."""
        order = NAMES["documents"]["id"]
        names = {x: fields.plain(name) for x, name in self._names.items()}
        ranked = sorted(
            (x for x in names if names[x] in order), key=lambda x: order.index(names[x])
        )
        # New rows of a sheet may lack their own ids, which takes nothing from the others.
        if named and self._identifies(named[0], gaps=names[named[0]] in _OWN_IDS):
            chosen = named
        elif not named and not self._has_twins():
            chosen = ()
        else:
            others = (x for x in self._filled if qualifiers.may_hold_ids(x))
            good = [*filter(self._identifies, ranked), *filter(self.tells_rows_apart, others)]
            chosen = tuple(good[:1]) or named
            self.no_ids = self._clashing(chosen[0]) & _NO_ID if chosen else set()
        if chosen != named:
            self.guessed_ids = chosen[0] not in ranked
            self.repeating_ids = next((x for x in named if self._clashing(x) - _NO_ID), None)
            self.passed_over.update(name for name in ranked if name not in chosen)
        return chosen

    def _identifies(self, column: str, gaps: bool = False) -> bool:
        cells = [row.values.get(column) for row in self._sample]
        filled = any(not values.is_blank(x) for x in cells) if gaps else None
        return (filled or not any(map(values.is_blank, cells))) and not self._clashing(column)

    def _clashing(self, column: str) -> set[str]:
        """The values that stand beside different texts. One text may take a row for each label."""
        texts: dict[str, str] = {}
        clashing = set()
        for row in self._sample:
            if not values.is_blank(cell := row.values.get(column)):
                text = self._content(row, ("title", "text"))
                if texts.setdefault(key := str(cell).strip(), text) != text:
                    clashing.add(key)
        return clashing

    def _has_twins(self) -> bool:
        """Whether some rows would be one document, for want of ids."""
        return len({self._content(row, _UNITED) for row in self._sample}) < len(self._sample)

    def _content(self, row: Row, of: Collection[str]) -> str:
        columns = (name for field in of for name in self.by_field.get(field, ()))
        return "\0".join(str(row.values.get(name)) for name in columns)

    def _is_numeric(self, column: str) -> bool:
        return not any(isinstance(x, list) or _has_letters(x) for x in self._values(column))

    def _are_owners(self, columns: Sequence[str]) -> bool:
        cells = [str(x) for name in columns for x in self._values(name)]
        patents = any(map(_OF_PATENTS.search, self._names))
        return bool(columns) and (patents or 2 * sum(map(_is_company, cells)) > len(cells))


def _has_letters(value: object) -> bool:
    return isinstance(value, str) and any(map(str.isalpha, value))


def _is_company(name: str) -> bool:
    return _COMPANY.search(name) is not None


def _is_wordless(value: object) -> bool:
    cell = str(value).strip()
    return values.is_tick(cell) or _ADDRESS.fullmatch(cell) is not None
