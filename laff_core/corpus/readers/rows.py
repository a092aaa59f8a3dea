"""From a row of named values, whether JSON or a table, to a document or a label."""

import hashlib
import math
import re
from collections.abc import Collection, Mapping
from functools import lru_cache
from typing import cast, get_args

from laff_core.corpus.readers.source import Entry, Source
from laff_core.corpus.records import Document, Label, Split

# Each field, and the other names that it goes by. The earliest name in a row wins.
_NAMES = {
    "id": ("id", "documentid", "docid", "labelid", "pmid", "uri", "code"),
    "title": ("title",),
    "text": ("text", "abstract", "body", "content"),
    "labels": ("labels", "tags", "subjects"),
    "labels_complete": ("labelscomplete",),
    "split": ("split",),
    "name": ("name", "preflabel", "term", "label"),
    "parents": ("parents", "parent", "broader"),
    "synonyms": ("synonyms", "synonym", "altlabels", "altlabel"),
}
_SPLIT_NAMES = {"training": "train", "validation": "dev", "valid": "dev", "val": "dev"}
_PROSE = 200
_TRUTHS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}

Row = Mapping[str, object]


class _RowError(Exception):
    """What is wrong with a row. The caller knows where the row is."""


@lru_cache(maxsize=256)
def columns(names: tuple[str, ...]) -> dict[str, str]:
    """Which of a row's names holds each field, whatever its case, spaces or underscores."""
    plain = {re.sub(r"[\W_]", "", name.lower()): name for name in reversed(names)}
    return {
        field: plain[next(filter(plain.__contains__, known))]
        for field, known in _NAMES.items()
        if not plain.keys().isdisjoint(known)
    }


def is_label(fields: Collection[str], vocabulary: bool) -> bool:
    """Whether a row with these fields is a label and not a document."""
    if "text" in fields or "labels" in fields:
        return False
    return vocabulary or ("name" in fields and "title" not in fields)


def to_entry(source: Source, row: object, where: str) -> Entry:
    """The document or label that a row describes."""
    try:
        if not isinstance(row, dict):
            raise _RowError('it is not an object. Write each one as {"id": ..., "text": ...}.')
        values = {field: row[name] for field, name in columns(tuple(row)).items()}
        if is_label(values, source.wanted == "labels"):
            return source.entry(_label(values), where)
        if "text" not in values and ("title" not in values or _has_other_prose(row)):
            raise _RowError(_without_text(row))
        if source.wanted == "text":
            values = {field: values.get(field) for field in ("id", "title", "text")}
        return source.entry(_document(values), where)
    except _RowError as error:
        raise source.error(str(error), where) from None


def _has_other_prose(row: Row) -> bool:
    """Taking the title alone would drop a text that goes by an unknown name."""
    known = columns(tuple(row)).values()
    return any(len(str(value)) > _PROSE for name, value in row.items() if name not in known)


def _without_text(row: Row) -> str:
    if "segments" in row or "action" in row:
        return "it holds corrections and no text. Import it with --corrections."
    return (
        f"it has no field called text, only: {', '.join(row) or 'nothing'}. Rename the right one."
    )


def _document(values: Row) -> Document:
    title, text = _string(values, "title"), _string(values, "text")
    if (not title or title.isspace()) and (not text or text.isspace()):
        raise _RowError("both its title and its text are empty. Fill one in, or remove it.")
    id_ = _identifier(values.get("id"), "id") or _id_from_content(title, text)
    labels = values.get("labels")
    if _is_missing(labels) or _are_suggestions(labels):
        return Document(id_, title, text, split=_split(values))
    return Document(id_, title, text, _ids(labels, "labels"), _complete(values), _split(values))


def _label(values: Row) -> Label:
    name = " ".join((_string(values, "name") or _string(values, "title")).split())
    id_ = _identifier(values["id"], "id") if "id" in values else name
    if not id_:
        raise _RowError("the label has no id. Fill it in, or remove the row.")
    if not name:
        raise _RowError(f"the label {id_!r} has no name. Fill it in, or remove the row.")
    parents, synonyms = (_ids(values.get(field), field) for field in ("parents", "synonyms"))
    return Label(id_, name, parents, synonyms)


def _id_from_content(title: str, text: str) -> str:
    """Importing the same file again must find the same documents."""
    return hashlib.sha256(f"{title}\0{text}".encode()).hexdigest()[:16]


def _is_missing(value: object) -> bool:
    return value is None or (isinstance(value, float) and math.isnan(value))


def _are_suggestions(labels: object) -> bool:
    """A model's scored output says nothing of which labels are true."""
    return isinstance(labels, list) and any(
        isinstance(label, dict) and "score" in label for label in labels
    )


def _string(values: Row, field: str) -> str:
    value = values.get(field)
    if _is_missing(value):
        return ""
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        raise _RowError(f"its {field} is not text. Write it as one string.")
    return _whole_characters(str(value), field)


def _whole_characters(value: str, field: str) -> str:
    if not value.isascii():
        try:
            value.encode()
        except UnicodeEncodeError as error:
            half = ascii(value[error.start]).strip("'")
            message = f"its {field} holds half a character ({half}). Complete it or remove it."
            raise _RowError(message) from None
    return value


def _identifier(value: object, field: str) -> str:
    if isinstance(value, str):
        return _whole_characters(value.strip(), field)
    if _is_missing(value):
        return ""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, int | float) and not isinstance(value, bool):
        return str(value)
    raise _RowError(f"{str(value)[:40]} is not valid in {field}. Use a string or a number.")


def _ids(value: object, field: str) -> tuple[str, ...]:
    items = value.split("|") if isinstance(value, str) else value
    if not isinstance(items, list):
        items = [items]
    ids = (
        _identifier(item.get("id", item) if isinstance(item, dict) else item, field)
        for item in items
    )
    return tuple(dict.fromkeys(filter(None, ids)))


def _complete(values: Row) -> bool:
    value = values.get("labels_complete")
    if _is_missing(value) or value == "":
        return True
    if (truth := _TRUTHS.get(str(value).strip().lower())) is None:
        raise _RowError(f"labels_complete is {value!r}. Use true or false.")
    return truth


def _split(values: Row) -> Split | None:
    name = _string(values, "split").strip().lower()
    name = _SPLIT_NAMES.get(name, name)
    if name and name not in get_args(Split):
        raise _RowError(f"there is no split called {name!r}. Use train, dev, test or inbox.")
    return cast(Split, name) if name else None
