"""Holds records that come from Python to what the readers guarantee of those from files."""

from collections.abc import Collection
from typing import get_args

from laff_core.corpus.records import Document, Label, Split
from laff_core.errors import InputError


def checked_document(document: Document) -> Document:
    if not isinstance(document, Document):
        raise InputError(f"Give each document as a Document, not as a {type(document).__name__}.")
    place = f"Document {document.id!r}"
    _check_name(place, "id", document.id)
    for field in ("title", "text"):
        _check_text(place, field, getattr(document, field))
    if not (document.title.strip() or document.text.strip()):
        raise InputError(f"{place}: a document needs a title or some text.")
    if document.labels is not None:
        _check_names(place, "labels", document.labels)
    if document.split not in (None, *get_args(Split)):
        raise InputError(
            f"{place}: there is no split called {document.split!r}. Use train, dev, test or inbox."
        )
    return document


def checked_label(label: Label) -> Label:
    if not isinstance(label, Label):
        raise InputError(f"Give each label as a Label, not as a {type(label).__name__}.")
    place = f"Label {label.id!r}"
    _check_name(place, "id", label.id)
    _check_name(place, "name", label.name)
    _check_names(place, "parents", label.parents)
    _check_names(place, "synonyms", label.synonyms)
    return label


def _check_text(place: str, field: str, value: str) -> None:
    if not isinstance(value, str):
        raise InputError(f"{place}: {value!r} is not valid in {field}. Use a string.")
    try:
        value.encode()
    except UnicodeEncodeError:
        raise InputError(f"{place}: there is half a character in {field}. Remove it.") from None


def _check_name(place: str, field: str, value: str) -> None:
    _check_text(place, field, value)
    if not value or value != value.strip():
        raise InputError(
            f"{place}: {value!r} is not valid in {field}. "
            "It cannot be empty, or have white space at either end."
        )


def _check_names(place: str, field: str, values: Collection[str]) -> None:
    if isinstance(values, str) or not isinstance(values, list | tuple | set | frozenset):
        raise InputError(f"{place}: give its {field} as a list, not as {values!r}.")
    for value in values:
        _check_name(place, field, value)
