"""The fields of a MARC 21 bibliographic record: those that are read, and those that are added."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from datetime import date
from itertools import count
from typing import TYPE_CHECKING

from laff_core.corpus.catalogue.descriptions import (
    KEYWORDS,
    UNSTATED,
    Description,
    Heading,
    RecordError,
    Subject,
    tidy,
)
from laff_core.corpus.languages import catalogue_code
from laff_core.corpus.records import Document

if TYPE_CHECKING:
    from pymarc import Field, Record

# Each value's fields, and the subfields that make it up.
_VALUES = {
    "title": ("245", "abnp"),
    "summary": ("520", "ab"),
    "contents": ("505", "at"),
    "authors": ("100 110 111 700 710 711", "a"),
    "series": ("490 440", "a"),
    "journal": ("773", "t"),
    "publisher": ("260 264", "b"),
    "classes": ("050 060 080 082 084", "a"),
    "genres": ("655", "a"),
}
_SUBJECTS = ("600", "610", "611", "630", "647", "648", "650", "651")
_LOCAL_SUBJECTS = ("690", "691")
# German catalogues' subject chains (RSWK), with one heading in each field.
_CHAIN = "689"
_GND, _GND_AGENCY = "gnd", "(DE-588)"
_GND_NUMBER = re.compile(r"(?:https?://d-nb\.info/gnd/)?(\d+-?[\dX])")
_NAME, _SUBDIVISIONS = "abcdnpqt", "vxyz"
# What a subject's second indicator stands for. With 7, $2 says.
_THESAURI = {"0": "lcsh", "1": "lcshac", "2": "mesh", "3": "nal", "5": "cash", "6": "rvm"}
# By the leader's type of record.
_OTHER_KINDS = {"z": "an authority", "w": "a classification", **dict.fromkeys("uvxy", "a holdings")}
# The marks around an article that is not sorted by.
_NON_SORTING = re.compile(r"[\x88\x89\x98\x9c]|<<(?=.*>>)|(?<=\S)>>")
# The full stop of an initial or a short form is part of the name.
_CLOSING = re.compile(r"[\s/:;,=]+$|(?<!\b[A-Z])(?<!\betc)(?<!\bInc)(?<!\b[JS]r)(?<!\.)\.$")
# In characters, of which 9,999 bytes always hold this many.
_LONGEST_FIELD = 2_400


def describe(record: "Record") -> Description:
    leader, fixed = str(record.leader), "".join(_control(record, "008"))
    if kind := _OTHER_KINDS.get(leader[6]):
        raise RecordError(f"it is {kind} record. Export bibliographic records, or SKOS.")
    if "245" not in record and "200" in record:
        raise RecordError("it is UNIMARC. Convert it to MARC 21, or export Dublin Core.")
    values = {
        name: [_joined(field, codes) for field in record.get_fields(*tags.split())]
        for name, (tags, codes) in _VALUES.items()
    }
    for name in values.keys() - {"summary", "contents"}:
        values[name] = [_CLOSING.sub("", value) for value in values[name]]
    values["id"] = (_control(record, "001") or _subfields(record, "a", "035"))[:1]
    values["language"] = _subfields(record, "a", "041") or [fixed[35:38].strip("| ")]
    year = re.findall(r"^[12]\d{3}", fixed[7:11])
    values["date"] = year or _subfields(record, "c", "264", "260")
    # A chain repeats the headings of other fields.
    headings = list(dict.fromkeys(_headings(record)))
    return Description(values, headings, deleted=leader[5] == "d")


def added_fields(record: "Record", subjects: Sequence[Subject]) -> Iterator["Field"]:
    """A 650 for each subject, and for a machine's an 883 that is linked to it."""
    taken = {_link_number(x) for field in record.fields for x in field.get_subfields("8")}
    links = (f"{number}\\p" for number in map(str, count(1)) if number not in taken)
    for subject in subjects:
        link = next(links) if subject.machine else ""
        field = _field("650", " 7", {"8": link, "a": subject.name, "2": subject.scheme})
        for identifier in _identifiers(subject):
            field.add_subfield("0", identifier)
        yield field
        if subject.machine:
            process, day, confidence = subject.machine
            score = "" if confidence is None else f"{confidence:.2f}"
            yield _field("883", "0 ", {"8": link, "a": process, "c": score, "d": f"{day:%Y%m%d}"})


def position(tags: Sequence[str], tag: str) -> int:
    """Where a field goes: after the last that has no higher tag. Not all records are sorted."""
    own_block = [at for at, x in enumerate(tags, 1) if x.isdecimal() and f"{tag[0]}00" <= x <= tag]
    lower = [at for at, x in enumerate(tags, 1) if x.isdecimal() and x <= tag]
    return max(own_block or lower or [len(tags)])


def brief_record(document: Document) -> "Record":
    """A record at the abbreviated level, for a document that came without one."""
    from pymarc import Field, Record

    year = (document.date or "")[:4]
    dated, language = f"s{year}    " if year else "nuuuuuuuu", catalogue_code(document.language)
    fixed = f"{date.today():%y%m%d}{dated}xx {'|' * 17}{language} d"
    title = tidy(document.title) or f"[{textwrap.shorten(document.text[:500], 80)}]"
    paragraphs = (textwrap.wrap(x, _LONGEST_FIELD) for x in document.text.splitlines())
    fields = [Field("001", data=tidy(document.id)), Field("008", data=fixed)]
    fields += [_field("245", "00", {"a": title})]
    fields += (_field("520", "  ", {"a": x}) for parts in paragraphs for x in parts)
    return Record(fields=fields, leader="00000nam a22000003  4500")


def _field(tag: str, indicators: str, parts: dict[str, str]) -> "Field":
    from pymarc import Field, Indicators, Subfield

    subfields = [Subfield(code, tidy(value)) for code, value in parts.items() if value]
    return Field(tag, Indicators(*indicators), subfields)


def _identifiers(subject: Subject) -> list[str]:
    """German catalogues link to the GND by its number, and not by its URI."""
    given = tidy(subject.identifier)
    if subject.scheme == _GND and (found := _GND_NUMBER.fullmatch(given)):
        link = _GND_AGENCY + found[1]
        return [link] if given == found[1] else [link, given]
    return [given] if given else []


def _headings(record: "Record") -> Iterator[Heading]:
    generated = (field for field in record.get_fields("883") if field.indicator1 == "0")
    machine_links = {_link_number(x) for field in generated for x in field.get_subfields("8")}
    for field in record.get_fields(*_SUBJECTS, *_LOCAL_SUBJECTS, _CHAIN, "653"):
        by_machine = not machine_links.isdisjoint(map(_link_number, field.get_subfields("8")))
        if field.tag == "653":
            terms = (_CLOSING.sub("", tidy(x)) for x in field.get_subfields("a"))
            yield from (Heading(KEYWORDS, x, by_machine=by_machine) for x in terms if x)
        elif (scheme := _scheme(field)) and (main := _CLOSING.sub("", _joined(field, _NAME))):
            # Only this tells the GND's homonyms apart, as in $aJava$gProgrammiersprache.
            if scheme == _GND and (qualifier := _joined(field, "g")):
                main += f" ({qualifier})"
            below = [_CLOSING.sub("", tidy(x)) for x in field.get_subfields(*_SUBDIVISIONS)]
            name = "--".join([main, *below])
            yield Heading(scheme, name, _ids(field), main if below else "", by_machine)


def _scheme(field: "Field") -> str | None:
    """None for a field that holds no heading."""
    stated = tidy(field.get("2") or "").rstrip(".")
    if field.tag == _CHAIN:
        # A chain also has free words for times and forms, and elsewhere the tag has other uses.
        is_linked = "D" in field or any(x.startswith(_GND_AGENCY) for x in field.get_subfields("0"))
        return stated or (_GND if is_linked else None)
    if field.tag in _LOCAL_SUBJECTS:
        return stated or "local"
    return _THESAURI.get(field.indicator2) or stated or UNSTATED


def _ids(field: "Field") -> tuple[str, ...]:
    """URIs first. A number comes with and without the agency, as in (DE-588)4025846-4."""
    given = [tidy(x).removeprefix("(uri)").strip() for x in field.get_subfields("0")]
    given.sort(key=lambda id_: "://" not in id_)
    bare = (re.sub(r"^\(.*?\)\s*", "", id_) for id_ in given)
    return tuple(filter(None, dict.fromkeys([*given, *bare])))


def _link_number(link: str) -> str:
    return re.split(r"[.\\ ]", link.strip())[0]


def _joined(field: "Field", codes: str) -> str:
    parts = [_NON_SORTING.sub("", x).strip() for x in field.get_subfields(*codes)]
    # Records without ISBD's punctuation have nothing between a title and its subtitle.
    if field.tag == "245":
        parts[:-1] = (x + " :" * x[-1:].isalnum() for x in parts[:-1])
    return tidy(" ".join(parts))


def _control(record: "Record", tag: str) -> list[str]:
    return [x.data for x in record.get_fields(tag) if x.data and x.data.strip()]


def _subfields(record: "Record", code: str, *tags: str) -> list[str]:
    return [x for field in record.get_fields(*tags) for x in field.get_subfields(code)]
