"""What is read from a catalogue record and what is added to one, whatever its format."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import date
from typing import NamedTuple

from laff_core.corpus.mesh_headings import descriptor
from laff_core.corpus.records import Document, SourceRecord

# The schemes of headings that name no vocabulary, and of those that are uncontrolled.
UNSTATED, KEYWORDS = "subjects", "keywords"

_MACHINE_NOTE = "Subjects assigned by machine, without review"
_MACHINE_NAMES = re.compile(rf"{_MACHINE_NOTE} \(.*?\): (.*)", re.S)
_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


class RecordError(Exception):
    """What is wrong with a record. The caller knows where the record is."""


class Heading(NamedTuple):
    """A subject that a record has. `main` is its name without subdivisions, if it has any."""

    scheme: str
    name: str
    ids: tuple[str, ...] = ()
    main: str = ""
    by_machine: bool = False

    @property
    def names(self) -> tuple[str, ...]:
        return (self.name, self.main) if self.main else (self.name,)


class Description(NamedTuple):
    """A record's values, under names such as id, title and authors, and its subjects."""

    values: Mapping[str, Sequence[str]]
    headings: Sequence[Heading] = ()
    deleted: bool = False


class Provenance(NamedTuple):
    """What gave a label that no person has checked, when, and with which score."""

    process: str
    date: date
    confidence: float | None


class Subject(NamedTuple):
    """A label to add. `scheme` is its vocabulary's code, as in MARC's $2."""

    name: str
    identifier: str
    scheme: str
    language: str = ""
    machine: Provenance | None = None


class Outgoing(NamedTuple):
    """A record to write. Without a `source`, a brief one is made from the document."""

    document: Document
    source: SourceRecord | None
    subjects: Sequence[Subject]


def tidy(text: str) -> str:
    """On one line, with composed accents, and without control characters."""
    return unicodedata.normalize("NFC", " ".join(for_xml(text).split()))


def for_xml(text: str) -> str:
    return _NOT_IN_XML.sub(" ", text)


def machine_notes(subjects: Sequence[Subject]) -> list[str]:
    """The note that names machine labels, for formats that cannot mark them one by one."""
    made = [(x.name, x.machine) for x in subjects if x.machine]
    if not made:
        return []
    _, (process, day, _) = made[0]
    return [f"{_MACHINE_NOTE} ({process}, {day}): {'; '.join(name for name, _ in made)}"]


def is_machine_note(text: str) -> bool:
    return bool(_MACHINE_NAMES.fullmatch(text))


def plain_headings(scheme: str, values: Iterable[str], notes: Iterable[str]) -> Iterator[Heading]:
    """Headings that are only text, in which semicolons may separate several."""
    listed = (match[1] for note in notes if (match := _MACHINE_NAMES.fullmatch(note)))
    by_machine = {tidy(name) for names in listed for name in names.split(";")}
    for name in filter(None, (tidy(part) for value in values for part in value.split(";"))):
        main = descriptor(name.partition("--")[0].strip())
        yield Heading(scheme, name, (), main if main != name else "", name in by_machine)
