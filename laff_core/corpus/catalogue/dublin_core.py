"""Dublin Core in XML, alone or as a record of OAI-PMH."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import IO, Any

from laff_core.corpus.catalogue.descriptions import (
    UNSTATED,
    Description,
    Outgoing,
    RecordError,
    for_xml,
    is_machine_note,
    machine_notes,
    plain_headings,
    tidy,
)
from laff_core.corpus.records import Document, SourceRecord

OAI = "http://www.openarchives.org/OAI/2.0/"
ELEMENTS, TERMS = "http://purl.org/dc/elements/1.1/", "http://purl.org/dc/terms/"

_LANGUAGE = "{http://www.w3.org/XML/1998/namespace}lang"
# Each value's elements. The first that a record has is read.
_VALUES = {
    "summary": ("abstract", "description"),
    "contents": ("tableOfContents",),
    "authors": ("creator",),
    "publisher": ("publisher",),
    "type": ("type",),
    "language": ("language",),
}


def metadata_of(record: Any) -> Any:
    """The element whose children are Dublin Core, if there is one."""
    first = next(record.iter(f"{{{ELEMENTS}}}*", f"{{{TERMS}}}*"), None)
    return None if first is None or first is record else first.getparent()


def describe(source: SourceRecord) -> Description:
    from lxml import etree

    record = etree.fromstring(source.data)
    header, metadata = record.find("{*}header"), metadata_of(record)
    id_ = [] if header is None else [header.findtext("{*}identifier", "")]
    if header is not None and header.get("status") == "deleted":
        return Description({"id": id_}, deleted=True)
    if metadata is None:
        raise RecordError("it has no Dublin Core. Harvest it with metadataPrefix=oai_dc.")
    found: defaultdict[str, list[str]] = defaultdict(list)
    for element in metadata:
        if text := "".join(element.itertext()).strip():
            found[etree.QName(element).localname].append(text)
    headings = list(plain_headings(UNSTATED, found["subject"], found["description"]))
    found["description"] = [x for x in found["description"] if not is_machine_note(x)]
    values = {
        name: next((found[x] for x in elements if found[x]), [])
        for name, elements in _VALUES.items()
    }
    values["id"], values["title"] = id_ or found["identifier"][:1], found["title"][:1]
    # Repositories list the moments of deposit as dates too.
    values["date"] = found["issued"] or sorted(found["date"], key=lambda x: "T" in x)[:1]
    return Description(values, headings)


def write(stream: IO[bytes], records: Iterable[Outgoing]) -> None:
    """As an answer to ListRecords."""
    from lxml import etree

    moment = f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}"
    stream.write(
        f'<?xml version="1.0" encoding="UTF-8"?>\n<OAI-PMH xmlns="{OAI}">\n'
        f"<responseDate>{moment}</responseDate>\n"
        '<request verb="ListRecords" metadataPrefix="oai_dc"/>\n<ListRecords>\n'.encode()
    )
    for document, source, subjects in records:
        record = etree.fromstring(source.data) if source else _brief(document)
        metadata = metadata_of(record)
        for subject in subjects:
            _add(metadata, "subject", tidy(subject.name), subject.language)
        for note in machine_notes(subjects):
            _add(metadata, "description", tidy(note), "en")
        if record.find("{*}header") is None:
            record = _with_header(record, document.id, moment)
        stream.write(etree.tostring(record, encoding="utf-8") + b"\n")
    stream.write(b"</ListRecords>\n</OAI-PMH>\n")


def _add(metadata: Any, name: str, text: str, language: str = "") -> None:
    """After the last element of its name, or else at the end, and indented like the others."""
    from lxml import etree

    before = (metadata.findall(f"{{*}}{name}") or list(metadata))[-1:]
    uses_terms = metadata.find(f"{{{ELEMENTS}}}*") is None and before
    element = etree.SubElement(metadata, f"{{{TERMS if uses_terms else ELEMENTS}}}{name}")
    element.text = for_xml(text)
    if language:
        element.set(_LANGUAGE, language)
    for last in before:
        element.tail, last.tail = last.tail, metadata.text
        metadata.insert(metadata.index(last) + 1, element)


def _brief(document: Document) -> Any:
    from lxml import etree

    prefixes = {"oai_dc": f"{OAI}oai_dc/", "dc": ELEMENTS}
    metadata = etree.Element(f"{{{OAI}oai_dc/}}dc", nsmap=prefixes)
    values = {"identifier": document.id, "title": document.title, "description": document.text}
    for name, text in {**values, "date": document.date, "language": document.language}.items():
        if text:
            _add(metadata, name, text)
    return metadata


def _with_header(metadata: Any, id_: str, moment: str) -> Any:
    from lxml.builder import ElementMaker

    oai = ElementMaker(namespace=OAI, nsmap={None: OAI})
    header = oai.header(oai.identifier(for_xml(id_)), oai.datestamp(moment))
    return oai.record(header, oai.metadata(metadata))
