"""Holds what comes from Python to what the readers and the API guarantee of their own input."""

import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import fields, replace
from datetime import date
from numbers import Integral, Real
from typing import get_args

from laff_core.corpus.languages import language_named, stated_language
from laff_core.corpus.readers import limits
from laff_core.corpus.record_fields import LIMITS, kept_fields
from laff_core.corpus.records import Document, Label, Span, Split, Translation
from laff_core.errors import InputError
from laff_core.services.state.splits import first_day
from laff_core.store.log_entries import Edit

# Of an entry's key, group and user. They are indexed, and PostgreSQL's index entries have a limit.
LONGEST_KEY = 600
_LARGEST_NUMBER = 10**9 - 1
_LABEL_FIELDS = fields(Label)


def checked_document(document: Document) -> Document:
    if not isinstance(document, Document):
        raise InputError(f"Give each document as a Document, not as a {type(document).__name__}.")
    place = f"Document {document.id!r}"
    _check_name(place, "id", document.id)
    for field in ("title", "text"):
        check_text(place, field, getattr(document, field))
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
    checked = checked_unseen(document)
    if refused := kept_fields(document.fields.items())[1]:
        raise InputError(f"{place}: its field {refused[0][:40]!r} cannot be kept. {LIMITS}")
    return checked


def checked_unseen(document: Document) -> Document:
    """A document with what a model reads beside its text in the form that is stored."""
    if document.language is None and document.fields == {}:
        return document
    place = f"Document {document.id!r}" if document.id else "The document"
    if not isinstance(document.fields, Mapping):
        raise InputError(f"{place}: give its fields as a dictionary, by name.")
    kept = kept_fields(document.fields.items())[0]
    return replace(document, language=_checked_language(place, document.language), fields=kept)


def _checked_language(place: str, given: str | None) -> str | None:
    """The code for a document's language. None leaves it to be detected."""
    check_text(place, "language", given or "")
    if given:
        try:
            language_named(given)
        except InputError as error:
            raise InputError(f"{place}: {error}") from None
    return stated_language(given) if given else None


def checked_label(label: Label) -> Label:
    if not isinstance(label, Label):
        raise InputError(f"Give each label as a Label, not as a {type(label).__name__}.")
    place = f"Label {label.id!r}"
    _check_name(place, "id", label.id)
    _check_name(place, "name", label.name)
    _check_translations(place, label)
    for field in _LABEL_FIELDS:
        if isinstance(field.default, tuple) and field.name != "translations":
            _check_names(place, field.name, getattr(label, field.name))
        elif isinstance(field.default, str):
            check_text(place, field.name, getattr(label, field.name))
    return label


def _check_translations(place: str, label: Label) -> None:
    given = label.translations
    if not isinstance(given, list | tuple) or not all(isinstance(x, Translation) for x in given):
        raise InputError(f"{place}: give its translations as a list of Translation.")
    codes = [x.language for x in given] + [label.language] * bool(label.language)
    for code in codes:
        if (
            not (isinstance(code, str) and re.fullmatch("[a-z]{2,3}", code))
            or codes.count(code) > 1
        ):
            raise InputError(f"{place}: {code!r} must be a code such as de, and given only once.")
    for other in given:
        _check_names(place, "translations", [other.name] if other.name != "" else [])
        _check_names(place, "translations", other.synonyms)
        _check_names(place, "translations", other.collections)
        check_text(place, "translations", other.definition)


def checked_edit(edit: Edit) -> Edit:
    """The log cannot be rewritten, so a value of the wrong type would stay in it for good."""
    if not isinstance(edit, Edit):
        raise InputError(f"Give each edit as an Edit, not as a {type(edit).__name__}.")
    place = f"An edit of {edit.document!r}"
    check_text(place, "document", edit.document or "")
    check_text(place, "quote", edit.quote or "")
    for field in ("key", "group"):
        check_key(place, field, getattr(edit, field) or "")
    span = edit.span
    if span is not None:
        if not isinstance(span, tuple | list) or len(span) != len(Span._fields):
            raise InputError(f"{place}: give its span as Span(field, start, end), not {span!r}.")
        span = Span(span[0], *(checked_number(place, "span", x) for x in span[1:]))
    at = None if edit.at is None else checked_number(place, "at", edit.at)
    if edit.suggested is not None:
        _check_names(place, "suggested", edit.suggested)
    seconds = edit.seconds
    if seconds is not None:
        if not isinstance(seconds, Real) or not 0 <= float(seconds) <= _LARGEST_NUMBER:
            raise InputError(f"{place}: {seconds!r} is not a number of seconds.")
        seconds = float(seconds)
    return replace(edit, span=span, at=at, seconds=seconds)


def checked_number(place: str, field: str, value: object) -> int:
    if not isinstance(value, Integral) or abs(int(value)) > _LARGEST_NUMBER:
        raise InputError(
            f"{place}: {value!r} is not valid in {field}. Use a whole number of up to nine digits."
        )
    return int(value)


def check_key(place: str, field: str, value: str) -> None:
    check_text(place, field, value)
    if len(value) > LONGEST_KEY:
        raise InputError(f"{place}: its {field} has over {LONGEST_KEY} characters.")


def checked_day(text: str, place: str = "") -> date:
    """The first day of a year, a month or a day."""
    if isinstance(text, str) and re.fullmatch(r"\d{4}(-\d\d){0,2}", text):
        with suppress(ValueError):
            return date.fromisoformat(first_day(text))
    raise InputError(f"{place}{text!r} is not a date. Write it as 2019, 2019-03 or 2019-03-24.")


def check_text(place: str, field: str, value: str) -> None:
    if not isinstance(value, str):
        raise InputError(f"{place}: {value!r} is not valid in {field}. Use a string.")
    try:
        value.encode()
    except UnicodeEncodeError:
        raise InputError(f"{place}: there is half a character in {field}. Remove it.") from None


def _check_name(place: str, field: str, value: str) -> None:
    check_text(place, field, value)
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
