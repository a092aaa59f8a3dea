"""Documents and labels, and what else readers yield beside them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, Literal, NamedTuple, cast

Field = Literal["title", "text"]
Split = Literal["train", "dev", "test", "inbox"]
# A document's other columns, by name. record_fields.py has their rules.
FieldValue = str | list[str]
Fields = Mapping[str, FieldValue]


class Span(NamedTuple):
    """A stretch of one field, in code points."""

    field: Field
    start: int
    end: int


class Translation(NamedTuple):
    """A label's wording in one more language. Any part may be empty."""

    language: str
    name: str = ""
    synonyms: tuple[str, ...] = ()
    definition: str = ""
    collections: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Label:
    """One term of a vocabulary.

    `notation` is a code that it has beside its id. `definition` is its definition and scope
    notes as plain text, one paragraph a line. `related` has ids, and `collections` the names of
    the groups that it is in. `language` is that of its own wording, if its vocabulary says.
    """

    id: str
    name: str
    parents: tuple[str, ...] = ()
    synonyms: tuple[str, ...] = ()
    notation: str = ""
    deprecated: bool = False
    replaced_by: tuple[str, ...] = ()
    definition: str = ""
    related: tuple[str, ...] = ()
    collections: tuple[str, ...] = ()
    language: str = ""
    translations: tuple[Translation, ...] = ()


# The collection of labels that only head others. An import makes it a rule not to suggest them.
UPPER_LEVELS = "Domains and microthesauri"


def join_definition(*texts: str) -> str:
    """Some texts as one definition: their distinct paragraphs, with tidy white space."""
    lines = (" ".join(line.split()) for text in texts for line in text.splitlines())
    return "\n".join(dict.fromkeys(filter(None, lines)))


# Stored rows go by position, so a new field of `Label` goes last and has a default.
_LABEL_FIELDS = fields(Label)
_ALWAYS_ENCODED = 4
_TRANSLATIONS = [x.name for x in _LABEL_FIELDS].index("translations")
# These tell an import what to do, and a project keeps the outcome in its own way.
LABEL_STATUS = frozenset(("deprecated", "replaced_by"))
# What a project keeps of a label, with the type of each. Every store and file goes by this.
LABEL_ATTRIBUTES: Mapping[str, type] = {
    x.name: list if isinstance(x.default, tuple) else cast(type, x.type)
    for x in _LABEL_FIELDS
    if x.name not in LABEL_STATUS
}


def label_attributes(label: Label) -> dict[str, Any]:
    """A label's LABEL_ATTRIBUTES by name, as JSON holds them."""
    return {
        name: as_lists(getattr(label, name)) if kind is list else getattr(label, name)
        for name, kind in LABEL_ATTRIBUTES.items()
    }


def label_from(record: object, **changes: Any) -> Label:
    """The label in a record that has the LABEL_ATTRIBUTES, with any `changes`."""
    values: dict[str, Any] = {
        name: tuple(getattr(record, name)) if kind is list else getattr(record, name)
        for name, kind in LABEL_ATTRIBUTES.items()
    }
    if values["translations"]:
        values["translations"] = decode_translations(values["translations"])
    return Label(**values | changes)


def as_lists(items: Iterable[Any]) -> list[Any]:
    """Nested tuples as they come back from JSON."""
    return [x if isinstance(x, str) else as_lists(x) for x in items]


def decode_translations(rows: Iterable[Sequence[Any]]) -> tuple[Translation, ...]:
    return tuple(Translation(*map(_as_tuple, row)) for row in rows)


def _as_tuple(value: Any) -> Any:
    return tuple(value) if isinstance(value, list) else value


def encode_label(label: Label) -> list[Any]:
    """A label as a row that JSON can hold. Last fields that have their default are left out."""
    row = [getattr(label, x.name) for x in _LABEL_FIELDS]
    while len(row) > _ALWAYS_ENCODED and row[-1] == _LABEL_FIELDS[len(row) - 1].default:
        row.pop()
    return row


def decode_label(row: Sequence[Any]) -> Label:
    """The label that `encode_label` gave this row for."""
    values = list(map(_as_tuple, row))
    if len(values) > _TRANSLATIONS:
        values[_TRANSLATIONS] = decode_translations(values[_TRANSLATIONS])
    return Label(*values)


@dataclass(frozen=True, slots=True)
class Document:
    """One document. `labels` is None when unknown; an empty tuple says that none applies.

    `date` is such as "2019", "2019-03" or "2019-03-24", so dates sort as text. A `language` of
    None is detected. `fields` are its other columns, each a text or a list of texts.
    """

    id: str
    title: str
    text: str
    labels: tuple[str, ...] | None = None
    labels_complete: bool = True
    split: Split | None = None
    date: str | None = None
    assignee: str | None = None
    language: str | None = None
    fields: Fields = field(default_factory=dict, hash=False)


class SourceRecord(NamedTuple):
    """The catalogue record or table row that a document came as. See catalogue/formats.py."""

    format: str
    data: bytes
    # Of binary MARC. All else is kept as UTF-8.
    encoding: str = ""

    def packed(self) -> bytes:
        return f"{self.format}\n{self.encoding}\n".encode() + self.data

    @classmethod
    def unpacked(cls, packed: bytes) -> "SourceRecord":
        format, encoding, data = packed.split(b"\n", 2)
        return cls(format.decode(), data, encoding.decode())


@dataclass(frozen=True, slots=True)
class Deletion:
    """A document that its publisher has withdrawn."""

    id: str


@dataclass(frozen=True, slots=True)
class Rejected:
    """A row, or a file among several, that could not be read."""

    reason: str
    excerpt: str = ""


@dataclass(frozen=True, slots=True)
class Note:
    """A choice that a reader made, which the user should hear of."""

    text: str
    # Whether it is about the language that names were read in, which an import may yet change.
    of_language: bool = False


@dataclass(frozen=True, slots=True)
class Layout:
    """What a file turned out to be, and what could be chosen otherwise."""

    format: str
    encoding: str | None = None
    columns: tuple[str, ...] = ()
    # Each field, and the columns that it is read from.
    mapping: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    examples: Mapping[str, str] = field(default_factory=dict, compare=False)
    separator: str | None = None
    sheets: tuple[str, ...] = ()
    sheet: str | None = None
    languages: tuple[str, ...] = ()
    language: str | None = None


Record = Document | Label | Deletion | Rejected | Note | Layout
