"""A document's fields: its other columns, each as a text or a list of texts."""

import json
import math
import re
from collections.abc import Iterable, Mapping
from datetime import date, time

from laff_core.corpus.records import FieldValue

MOST_FIELDS, LONGEST_NAME, LONGEST_FIELD = 100, 100, 10_000
LIMITS = (
    f"A document keeps {MOST_FIELDS} fields, each with a name of up to {LONGEST_NAME} characters "
    f"and a value of up to {LONGEST_FIELD:,}."
)
# What a table's columns of fields begin with, so that none is taken for the text or the labels.
PREFIX = "fields."
# Filters and models go by this many of a field's values, and by this much of each.
_MOST_VALUES, _LONGEST_VALUE = 50, 200
_SEPARATOR = re.compile(r"[|;\n]")


def kept_fields(given: Iterable[tuple[str, object]]) -> tuple[dict[str, FieldValue], list[str]]:
    """The fields that hold anything, and the names of those that are beyond the LIMITS."""
    kept: dict[str, FieldValue] = {}
    refused = []
    for key, raw in given:
        name, value = " ".join(_text(key).split()), _value(raw)
        if not value:
            continue
        size = len(value) if isinstance(value, str) else sum(map(len, value))
        fits = 0 < len(name) <= LONGEST_NAME and name.isprintable() and size <= LONGEST_FIELD
        if fits and len(kept) < MOST_FIELDS:
            kept[name] = value
        else:
            refused.append(name)
    return kept, refused


def values_of(value: FieldValue) -> list[str]:
    """A field's distinct values: the items of a list, or the parts of a text such as "a; b"."""
    parts = _SEPARATOR.split(value) if isinstance(value, str) else value
    tidy = (" ".join(part.split())[:_LONGEST_VALUE] for part in parts)
    return list(dict.fromkeys(filter(None, tidy)))[:_MOST_VALUES]


def as_cells(fields: Mapping[str, FieldValue]) -> dict[str, str]:
    """The fields as columns of a table. A list is written as JSON."""
    return {
        PREFIX + name: value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        for name, value in fields.items()
    }


def from_cell(cell: object) -> object:
    """The reverse of `as_cells`, for one value."""
    if isinstance(cell, str) and cell.startswith('["'):
        try:
            items = json.loads(cell)
        except (ValueError, RecursionError):
            return cell
        return items if all(isinstance(item, str) for item in items) else cell
    return cell


def _value(raw: object) -> FieldValue:
    return list(filter(None, map(_text, raw))) if isinstance(raw, list | tuple) else _text(raw)


def _text(raw: object) -> str:
    if raw is None or (isinstance(raw, float) and math.isnan(raw)) or isinstance(raw, bytes):
        return ""
    if isinstance(raw, float) and raw.is_integer():
        raw = int(raw)
    elif isinstance(raw, date | time):
        raw = raw.isoformat().removesuffix("T00:00:00")
    elif isinstance(raw, bool | dict | list | tuple):
        try:
            raw = json.dumps(raw, ensure_ascii=False, default=str).removeprefix("{}")
        except (TypeError, RecursionError):
            return ""
    return str(raw).strip().encode(errors="replace").decode()
