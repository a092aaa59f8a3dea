"""The columns of a row that hold no part of a document, which are kept as its fields."""

from collections.abc import Collection, Iterator, Mapping

from laff_core.corpus.catalogue.spreadsheet import MACHINE_SUBJECTS
from laff_core.corpus.readers.rows import fields
from laff_core.corpus.readers.rows.values import Row
from laff_core.corpus.record_fields import LIMITS, PREFIX, from_cell, kept_fields
from laff_core.corpus.records import FieldValue

# What LAFF's own exports and predictions have beside a document, and the row numbers that pandas
# writes: as a first column without a header, or under a name of its own.
_WRITTEN = frozenset(
    ("segments", "label_names", "machine_labels", "confirmed", "missed", "1", "Unnamed: 0",
     "__index_level_0__")
)  # fmt: skip
_MACHINE_LABELS = frozenset(map(fields.plain, ("machine_labels", MACHINE_SUBJECTS)))


class OtherColumns:
    """Collects each row's fields, and notes those that it has to leave out."""

    def __init__(self) -> None:
        self._refused: dict[str, str] = {}

    def of(self, row: Row, taken: Collection[str]) -> dict[str, FieldValue]:
        if all(name in taken for name in row.values):
            return {}
        kept, refused = kept_fields(_pairs(row, taken))
        for name in refused:
            self._refused.setdefault(name, row.where)
        return kept

    def notes(self) -> Iterator[str]:
        if self._refused:
            where = next(iter(self._refused.values()))
            names = fields.listed(list(self._refused))
            yield f"Not kept as fields, starting on {where}: {names}. {LIMITS}"


def are_fields(name: str) -> bool:
    """Whether a column says itself that it holds fields."""
    return name == "fields" or name.startswith(PREFIX)


def are_machine_labels(name: str) -> bool:
    """Whether it is where LAFF's exports have the labels that were released without review."""
    return fields.plain(name) in _MACHINE_LABELS


def kept_columns(names: Collection[str], taken: Collection[str]) -> tuple[str, ...]:
    return tuple(name for name in names if name not in taken and name not in _WRITTEN)


def _pairs(row: Row, taken: Collection[str]) -> Iterator[tuple[str, object]]:
    for name in kept_columns(row.values, taken):
        value = row.values[name]
        if name == "fields" and isinstance(value, Mapping):
            yield from value.items()
        elif name.startswith(PREFIX):
            yield name.removeprefix(PREFIX), from_cell(value)
        else:
            yield name, value
