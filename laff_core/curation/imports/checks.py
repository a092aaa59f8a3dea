"""Holds records that come from Python to what the readers guarantee of those from files."""

import re
from collections.abc import Collection
from contextlib import suppress
from datetime import date
from typing import get_args

from laff_core.corpus.readers import limits
from laff_core.corpus.records import Document, Label, Split
from laff_core.curation.state.splits import first_day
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
    if len(document.title) + len(document.text) > limits.LONGEST_DOCUMENT:
        raise InputError(f"{place}: {limits.too_long()}")
    if document.assignee is not None:
        _check_name(place, "assignee", document.assignee)
    if document.date is not None:
        checked_day(document.date, f"{place}: ")
    return document


def checked_label(label: Label) -> Label:
    if not isinstance(label, Label):
        raise InputError(f"Give each label as a Label, not as a {type(label).__name__}.")
    place = f"Label {label.id!r}"
    _check_name(place, "id", label.id)
    _check_name(place, "name", label.name)
    _check_names(place, "parents", label.parents)
    _check_names(place, "synonyms", label.synonyms)
    _check_text(place, "notation", label.notation)
    _check_names(place, "replaced_by", label.replaced_by)
    return label


def checked_day(text: str, place: str = "") -> date:
    """The first day of a year, a month or a day."""
    if isinstance(text, str) and re.fullmatch(r"\d{4}(-\d\d){0,2}", text):
        with suppress(ValueError):
            return date.fromisoformat(first_day(text))
    raise InputError(f"{place}{text!r} is not a date. Write it as 2019, 2019-03 or 2019-03-24.")


def _check_text(place: str, field: str, value: str) -> None:
    if not isinstance(value, str):
        raise InputError(f"{place}: {value!r} is not valid in {field}. Use a string.")
    try:
        value.encode()
    except UnicodeEncodeError:
        raise InputError(f"{place}: there is half a character in {field}. Remove it.") from None


def _check_name(place: str, field: str, value: str) -> None:
    _check_text(place, field, value)
    if limits.is_long_name(value):
        raise InputError(
            f"{place[:80]}: a value in {field} has more than {limits.LONGEST_NAME:,} bytes, "
            "which is the limit."
        )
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
