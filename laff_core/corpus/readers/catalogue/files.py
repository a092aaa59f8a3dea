"""Telling MARC, Dublin Core and RIS files, and dividing them into their records."""

import re
from collections.abc import Iterator

from laff_core.corpus.catalogue import dublin_core, marc, marc8, ris
from laff_core.corpus.readers import limits, xml_stream
from laff_core.corpus.readers.catalogue.documents import Found, documents
from laff_core.corpus.readers.source import Entry, Source
from laff_core.corpus.records import Note, SourceRecord

# Some systems put a line break after each record, or pad the file.
_FILLER = b"\r\n\t \x00\x1a\xef\xbb\xbf"
_ISO_2709 = re.compile(rb"\d{5}[ -~]{7}\d{5}[ -~]{7}(?:\w{3}\d{9})+\x1e")
_MARC_ELEMENT = re.compile(r"<(?:[\w.-]+:)?(?:controlfield|datafield)\s")
_MARC_LEADER = re.compile(r"=(?:LDR|000)  ")
_DUBLIN_CORE_RECORDS = ("record", "dc", "qualifieddc")
_DUBLIN_CORE_RECORD = re.compile(rf"<(?:[\w.-]+:)?(?:{'|'.join(_DUBLIN_CORE_RECORDS)})[\s>]")
# Some databases put a few lines about themselves first.
_RIS_START = re.compile(r"(?:.*\n){0,12}?TY[ \xa0]{1,3}[-–].*\n\s*[A-Z][A-Z0-9][ \xa0]{1,3}[-–]")
_CUT_SHORT = "it is cut short. Export or download the file again."


def is_marc(source: Source) -> bool:
    return bool(_ISO_2709.match(source.head.lstrip(_FILLER)))


def is_marcxml(source: Source) -> bool:
    return _is_xml(source) and bool(_MARC_ELEMENT.search(source.opening))


def is_marc_text(source: Source) -> bool:
    return bool(_MARC_LEADER.match(source.opening))


def is_dublin_core(source: Source) -> bool:
    named = dublin_core.ELEMENTS in source.opening or dublin_core.TERMS in source.opening
    has_records = named and _is_xml(source) and _DUBLIN_CORE_RECORD.search(source.opening)
    return bool(has_records) or xml_stream.root_name(source) == "OAI-PMH"


def is_ris(source: Source) -> bool:
    return bool(_RIS_START.match(re.sub(r"\r\n?", "\n", source.opening[:4000])))


def read_marc(source: Source) -> Iterator[Entry]:
    return documents(source, "marc", _binary_records(source))


def read_marcxml(source: Source) -> Iterator[Entry]:
    return documents(source, "marcxml", _marcxml_records(source))


def read_marc_text(source: Source) -> Iterator[Entry]:
    return documents(source, "mrk", _marc_text_records(source))


def read_dublin_core(source: Source) -> Iterator[Entry]:
    return documents(source, "dc", _dublin_core_records(source))


def read_ris(source: Source) -> Iterator[Entry]:
    return documents(source, "ris", _references(source))


def _is_xml(source: Source) -> bool:
    """Web pages and RDF use these namespaces too."""
    return xml_stream.root_name(source) not in ("", "html", "RDF")


def _binary_records(source: Source) -> Iterator[Found | Entry]:
    """Divided at their ends, so that one with a wrong length does not take the others with it."""
    rest, number, accented = b"", 0, False
    for block in source.blocks():
        *whole, rest = (rest + block).split(marc.END_OF_RECORD)
        for data in filter(None, (x.lstrip(_FILLER) for x in whole)):
            record = marc.binary_record(data + marc.END_OF_RECORD, source.options.encoding)
            accented |= record.encoding == marc8.ENCODING and not data.isascii()
            yield Found(record, f"record {(number := number + 1)}")
        if len(rest) > limits.LONGEST_RECORD:
            raise source.error(limits.too_long(limits.LONGEST_RECORD), f"record {number + 1}")
    if rest.strip(_FILLER):
        raise source.error(_CUT_SHORT, f"record {number + 1}")
    if accented:
        text = "Its records were read as MARC-8, as their leaders say."
        yield source.entry(Note(f"{text} If letters look wrong, name the encoding (--encoding)."))


def _marcxml_records(source: Source) -> Iterator[Found | Entry]:
    """In a collection or alone, or inside the records of OAI-PMH or SRU."""
    for element in xml_stream.elements(source, "{*}record", "{*}resumptionToken"):
        if next(element.iterchildren("{*}controlfield", "{*}datafield"), None) is not None:
            yield _kept("marcxml", element)
        yield from _harvest_notes(source, element)


def _dublin_core_records(source: Source) -> Iterator[Found | Entry]:
    tags = (f"{{*}}{name}" for name in (*_DUBLIN_CORE_RECORDS, "resumptionToken"))
    for element in xml_stream.elements(source, *tags, outermost=True):
        if xml_stream.local(element) != "resumptionToken":
            # Only OAI-PMH's wrapping says anything of the record itself.
            bare = dublin_core.metadata_of(element) if element.find("{*}header") is None else None
            yield _kept("dc", element if bare is None else bare)
        yield from _harvest_notes(source, element)


def _harvest_notes(source: Source, element: xml_stream.Element) -> Iterator[Entry]:
    if xml_stream.local(element) == "resumptionToken" and (element.text or "").strip():
        yield source.entry(Note("It is one page of a harvest. Import the further pages too."))


def _kept(format_: str, element: xml_stream.Element) -> Found:
    from lxml import etree

    data = etree.tostring(element, encoding="utf-8", with_tail=False)
    return Found(SourceRecord(format_, data), f"line {element.sourceline}")


def _marc_text_records(source: Source) -> Iterator[Found]:
    for number, lines in _blocks(source, _MARC_LEADER):
        data = "\n".join(x for x in lines if x.strip()).encode()
        yield Found(SourceRecord("mrk", data), f"line {number}")


def _references(source: Source) -> Iterator[Found | Entry]:
    for number, lines in _blocks(source, re.compile(r"TY[ \xa0]{1,3}[-–]")):
        tags = [match[1] if (match := ris.TAGGED.match(x)) else "" for x in lines]
        end, where = tags.index("ER") + 1 if "ER" in tags else 0, f"line {number}"
        if end and tags[0] == "TY":
            yield Found(SourceRecord("ris", "\n".join(lines[:end]).encode()), where)
        else:
            reason = "it does not run from TY to ER. If the file is cut short, export it again."
            yield source.reject(reason, where, " ".join(lines[:4]))
        if end and any(x not in ("", "ER") for x in tags[end:]):
            reason = "it does not begin with a line such as TY  - JOUR. Add one."
            yield source.reject(reason, f"line {number + end}", " ".join(lines[end : end + 4]))


def _blocks(source: Source, start: re.Pattern[str]) -> Iterator[tuple[int, list[str]]]:
    """The lines from each that `start` matches up to the next, with the first one's number."""
    first, lines, length = 0, list[str](), 0
    for number, line in source.lines():
        # Joined files have a byte order mark each.
        line = line.lstrip("\ufeff").rstrip("\r\n\x1a")
        if start.match(line):
            if lines:
                yield first, lines
            first, lines, length = number, [], 0
        if first:
            lines.append(line)
            if (length := length + len(line)) > limits.LONGEST_RECORD:
                raise source.error(limits.too_long(limits.LONGEST_RECORD), f"line {first}")
    if lines:
        yield first, lines
