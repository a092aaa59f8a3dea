"""Catalogue records as documents, and which of their subject headings are the labels."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

from laff_core.corpus.catalogue.descriptions import (
    KEYWORDS,
    Description,
    Heading,
    RecordError,
    tidy,
)
from laff_core.corpus.catalogue.formats import RECORD_FORMATS
from laff_core.corpus.languages import stated_language
from laff_core.corpus.readers import dates, limits
from laff_core.corpus.readers.rows.documents import id_from_content
from laff_core.corpus.readers.source import Entry, IdOrigin, Source
from laff_core.corpus.record_fields import kept_fields
from laff_core.corpus.records import Deletion, Document, Label, Layout, Note, SourceRecord

_SAMPLE = 1000
# The values that each field of a document is read from, unless the user names others.
_USUAL = {
    "id": ("id",),
    "title": ("title",),
    "text": ("summary", "contents"),
    "date": ("date",),
    "language": ("language",),
}
# The shares of a scheme's headings that the vocabulary must know: the best one, and any other.
_MOST, _NEARLY_ALL = 0.5, 0.9
_LISTS = ("authors", "classes", "genres")
_OTHER_SUBJECTS, _MACHINE_SUBJECTS = "other subjects", "machine subjects"


class Found(NamedTuple):
    """A record, and a place such as "record 3"."""

    record: SourceRecord
    where: str


class _Described(NamedTuple):
    found: Found
    description: Description


def documents(source: Source, format_: str, found: Iterable[Found | Entry]) -> Iterator[Entry]:
    """The layout, and a document for each record. An entry among the records is passed on."""
    items = (x if isinstance(x, Entry) else _described(source, x) for x in found)
    ahead = list(islice(items, _SAMPLE))
    reader = _Reader(source, format_, [x.description for x in ahead if isinstance(x, _Described)])
    yield source.entry(reader.layout)
    for item in chain(ahead, items):
        yield from [item] if isinstance(item, Entry) else reader.entries(*item)
    if source.wanted != "text":
        yield from (source.entry(Note(text)) for text in reader.notes())


def _described(source: Source, found: Found) -> _Described | Entry:
    describe = RECORD_FORMATS[found.record.format].describe
    assert describe
    try:
        return _Described(found, describe(found.record))
    except RecordError as error:
        return source.reject(str(error), found.where)
    except SyntaxError:
        # lxml streams past a prefix that is not declared, and fails when it reads the record alone.
        return source.reject("it is not well-formed XML. Export it again.", found.where)


class _Reader:
    """A record's values and its schemes of headings are its columns, which a user may choose."""

    def __init__(self, source: Source, format_: str, sample: Sequence[Description]) -> None:
        self._source, self._known = source, source.options.known_label
        self._is_marc = RECORD_FORMATS[format_].family == "MARC"
        self._asked = {x: tuple(y) for x, y in source.options.columns.items()}
        self._columns = _USUAL | {x: y for x, y in self._asked.items() if x in _USUAL}
        self._schemes, self._judged = list(self._asked.get("labels", ())), set[str]()
        self._passed_over: Counter[str] = Counter()
        self._by_machine = 0
        self._choose_schemes([x for record in sample for x in record.headings])
        examples: dict[str, str] = {}
        for values in map(_with_headings, sample):
            examples |= {x: "; ".join(y)[:200] for x, y in values.items() if x not in examples}
        chosen = {**self._columns, "labels": tuple(self._schemes)}
        mapping = {x: found for x, y in chosen.items() if (found := tuple(filter(examples.get, y)))}
        title = RECORD_FORMATS[format_].title
        self.layout = Layout(title, None, tuple(examples), mapping, examples)
        for field, names in self._asked.items():
            for name in (x for x in names if field in chosen and sample and x not in examples):
                message = f"its records have no {name!r}, only: {', '.join(examples)}."
                raise source.question(f"{message} Choose one (--column {field}=NAME).", self.layout)

    def entries(self, found: Found, description: Description) -> Iterator[Entry]:
        source, where, values = self._source, found.where, _with_headings(description)
        read = {
            x: [y for z in names for y in values.get(z, ())] for x, names in self._columns.items()
        }
        id_, title = tidy("-".join(read["id"])), tidy(": ".join(read["title"]))
        text = "\n\n".join(dict.fromkeys(read["text"]))
        self._choose_schemes(description.headings)
        headings = [x for x in description.headings if self._is_label(x)]
        labels = [self._label(x) for x in headings]
        labels += (Label(x, x) for y in self._schemes for x in _filled(description.values.get(y)))
        if description.deleted:
            yield from [source.entry(Deletion(id_), where)] if id_ else []
        elif not (title or text):
            yield source.reject("it has neither a title nor a summary. Add one.", where, id_)
        elif len(title) + len(text) > limits.LONGEST_DOCUMENT:
            yield source.reject(limits.too_long(), where, title)
        elif any(map(limits.is_long_name, [id_, *(x for y in labels for x in (y.id, y.name))])):
            reason = f"its id or a subject has more than {limits.LONGEST_NAME:,} bytes. Shorten it."
            yield source.reject(reason, where, title)
        else:
            labels = [] if source.wanted == "text" else labels
            yield from (source.entry(x, where, brought=True) for x in labels if x.id != x.name)
            languages = set(map(stated_language, read["language"]))
            by_machine = any(x.by_machine for x in description.headings)
            self._by_machine += by_machine
            document = Document(
                id_ or id_from_content(title, text),
                title,
                text,
                # No subjects means not yet indexed, not that none applies.
                tuple(dict.fromkeys(x.id for x in labels)) or None,
                not (labels and by_machine),
                date=next(filter(None, map(dates.parse, read["date"])), None),
                language=languages.pop() if len(languages) == 1 else None,
                fields=kept_fields(self._fields(description).items())[0],
            )
            entry = source.entry(document, where)
            yield entry._replace(id_origin=self._origin(id_, found), source_record=found.record)

    def notes(self) -> Iterator[str]:
        if self._passed_over and "labels" not in self._asked:
            counts = self._passed_over.most_common(8)
            listed = ", ".join(f"{scheme[:40]} ({count:,})" for scheme, count in counts)
            yield (
                f"These headings were kept as fields, and are no labels: {listed}. "
                f"To change that, name those that are (--column labels={counts[0][0][:40]})."
            )
        if self._by_machine:
            yield (
                f"{self._by_machine:,} of the records had subjects that a machine assigned. "
                "Those were kept as a field, and their records count as not yet indexed."
            )

    def _choose_schemes(self, headings: Sequence[Heading]) -> None:
        """Judge the schemes that are new. Catalogues mix several, and a project has one."""
        by_scheme = defaultdict(list)
        for heading in headings if "labels" not in self._asked else ():
            uncontrolled = self._is_marc and heading.scheme == KEYWORDS
            if not (heading.scheme in self._judged or heading.by_machine or uncontrolled):
                by_scheme[heading.scheme].append(heading)
        self._judged.update(by_scheme)
        shares = {x: sum(map(self._fits, y)) / len(y) for x, y in by_scheme.items()}
        for scheme in sorted(shares, key=lambda x: (-shares[x], -len(by_scheme[x]))):
            is_first = not self._schemes and shares[scheme] >= _MOST
            if is_first or (self._known and shares[scheme] >= _NEARLY_ALL):
                self._schemes.append(scheme)

    def _fits(self, heading: Heading) -> bool:
        if self._known is None:
            return heading.scheme not in (self._source.options.known_fields or ())
        return any(map(self._known, (*heading.ids, *heading.names)))

    def _is_label(self, heading: Heading) -> bool:
        return heading.scheme in self._schemes and not heading.by_machine

    def _label(self, heading: Heading) -> Label:
        """By what the vocabulary knows of it. Without an id, its subdivisions are left out."""
        references = (*heading.ids, *heading.names)
        known = next(filter(self._known, references), None) if self._known else None
        if known in heading.names:
            return Label(known, known)
        if id_ := known or next(iter(heading.ids), None):
            return Label(id_, heading.name)
        return Label(heading.names[-1], heading.names[-1])

    def _fields(self, description: Description) -> dict[str, str | list[str]]:
        read = {*self._schemes, *(x for names in self._columns.values() for x in names), *_USUAL}
        fields: dict[str, str | list[str]] = {
            name: found if name in _LISTS or found[1:] else found[0]
            for name, values in description.values.items()
            if name not in read and (found := _filled(values))
        }
        headings = defaultdict(list)
        for heading in description.headings:
            is_keyword = heading.scheme == KEYWORDS
            if heading.by_machine:
                headings[_MACHINE_SUBJECTS].append(heading.name)
            elif not self._is_label(heading) or (is_keyword and self._source.wanted == "text"):
                headings[KEYWORDS if is_keyword else _OTHER_SUBJECTS].append(heading.name)
                self._passed_over.update([] if is_keyword and self._is_marc else [heading.scheme])
        return fields | headings

    def _origin(self, id_: str, found: Found) -> IdOrigin:
        """Databases number each export's references from 1, which is as unsure as a name."""
        is_serial = found.record.format == "ris" and id_.isdecimal() and len(id_) < 6
        return "text" if not id_ else "name" if is_serial and "id" not in self._asked else "stated"


def _filled(values: Sequence[str] | None) -> list[str]:
    return [x.strip() for x in values or () if x.strip()]


def _with_headings(description: Description) -> dict[str, list[str]]:
    values = {x: found for x, y in description.values.items() if (found := _filled(y))}
    for heading in description.headings:
        if heading.scheme not in description.values:
            values.setdefault(heading.scheme, []).append(heading.name)
    return values
