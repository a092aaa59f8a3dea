"""MARC 21 as ISO 2709, MARCXML and MARCMaker's text, by pymarc.

A record that is written in the form that it came in is spliced, so that what pymarc would repair
or has no place for stays as it is.
"""

import io
import logging
import re
import warnings
from collections.abc import Iterable
from contextlib import suppress
from typing import IO, TYPE_CHECKING, Any

from laff_core.corpus.catalogue import marc8, marc_fields
from laff_core.corpus.catalogue.descriptions import Description, Outgoing, RecordError, for_xml
from laff_core.corpus.records import SourceRecord
from laff_core.errors import InputError

if TYPE_CHECKING:
    from pymarc import Field, Record

END_OF_RECORD = b"\x1d"

_NAMESPACE = "http://www.loc.gov/MARC21/slim"
_LEADER, _ENTRY = 24, 12
_LONGEST_FIELD, _LONGEST_RECORD = 9_999, 99_999

# It logs the bytes of each field whose indicators it has to complete.
logging.getLogger("pymarc").addHandler(logging.NullHandler())


def binary_record(data: bytes, encoding: str | None) -> SourceRecord:
    """Many systems write UTF-8 under a leader that says MARC-8, which is hardly ever both."""
    if data[9:10] == b"a":
        return SourceRecord("marc", data, encoding or "utf-8")
    with suppress(UnicodeError):
        if not encoding and not data.decode().isascii():
            encoding = "utf-8"
    return SourceRecord("marc", data, encoding or marc8.ENCODING)


def describe(source: SourceRecord) -> Description:
    return marc_fields.describe(_parsed(source))


def write_xml(stream: IO[bytes], records: Iterable[Outgoing]) -> None:
    from lxml import etree

    declaration = '<?xml version="1.0" encoding="UTF-8"?>'
    stream.write(f'{declaration}\n<collection xmlns="{_NAMESPACE}">\n'.encode())
    for outgoing in records:
        record, kept, added = _prepared(outgoing, "marcxml")
        element = etree.fromstring(kept.data) if kept else _element(record)
        for field in added:
            tags = [child.get("tag", "000") for child in element]
            element.insert(marc_fields.position(tags, field.tag), _field_element(field))
        # Whichever namespace it came in, it takes the collection's.
        for inner in element.iter():
            inner.tag = etree.QName(inner).localname
        etree.cleanup_namespaces(element)
        etree.indent(element)
        stream.write(etree.tostring(element, encoding="utf-8") + b"\n")
    stream.write(b"</collection>\n")


def write_binary(stream: IO[bytes], records: Iterable[Outgoing]) -> None:
    for outgoing in records:
        record, kept, added = _prepared(outgoing, "marc")
        if kept:
            leader, fields = kept.data[:_LEADER], _raw_fields(kept.data)
        else:
            leader = _unicode_leader(record).encode("ascii", "replace")
            fields = [(x.tag, x.as_marc("utf-8")) for x in record.fields]
        for field in added:
            at = marc_fields.position([tag for tag, _ in fields], field.tag)
            fields.insert(at, (field.tag, _encoded(field, kept.encoding if kept else "utf-8")))
        stream.write(_assembled(leader, fields, outgoing.document.id))


def write_text(stream: IO[bytes], records: Iterable[Outgoing]) -> None:
    for number, outgoing in enumerate(records):
        record, kept, added = _prepared(outgoing, "mrk")
        if kept:
            leader, *lines = re.split(r"\n(?==)", kept.data.decode())
        else:
            leader = f"=LDR  {_unicode_leader(record)}"
            lines = [_line(field, is_unicode=True) for field in record.fields]
        is_unicode = not kept or record.leader[9] == "a" or not kept.data.isascii()
        for field in added:
            at = marc_fields.position([line[1:4] for line in lines], field.tag)
            lines.insert(at, _line(field, is_unicode))
        stream.write(("\n" * bool(number) + "\n".join([leader, *lines, ""])).encode())


def _prepared(
    outgoing: Outgoing, format_: str
) -> tuple["Record", SourceRecord | None, list["Field"]]:
    """The record, its source if that is in this format already, and the fields to add."""
    document, source, subjects = outgoing
    record = _parsed(source) if source else marc_fields.brief_record(document)
    kept = source if source and source.format == format_ else None
    return record, kept, list(marc_fields.added_fields(record, subjects))


def _parsed(source: SourceRecord) -> "Record":
    from pymarc.exceptions import PymarcException

    parse = {"marc": _from_binary, "marcxml": _from_xml, "mrk": _from_text}[source.format]
    try:
        with warnings.catch_warnings(action="ignore"):
            return parse(source)
    except UnicodeError:
        raise RecordError(_not_in(source.encoding or "UTF-8")) from None
    except (PymarcException, ValueError, LookupError) as error:
        cause = str(error)[:80] if isinstance(error, PymarcException) else ""
        advice = "it is not a whole MARC record" + f" ({cause})" * bool(cause)
        raise RecordError(f"{advice}. Export it again.") from None


def _not_in(encoding: str) -> str:
    return f"it has bytes that are not {encoding.upper()}. Name its encoding (--encoding)."


def _from_binary(source: SourceRecord) -> "Record":
    from pymarc import Record

    _, data, encoding = source
    if int(data[:5]) != len(data) or not all(x.endswith(b"\x1e") for _, x in _raw_fields(data)):
        raise RecordError(
            "its fields are not as long as it says, as happens when MARC is saved by a text "
            "editor. Export it again."
        )
    if encoding != marc8.ENCODING:
        # pymarc goes by the leader first, and takes one name of Latin-1 for MARC-8.
        name = "latin-1" if encoding == "iso8859-1" else encoding
        return Record(data[:9] + b" " + data[10:], file_encoding=name)
    if not marc8.is_marc8(data):
        raise RecordError(_not_in(encoding))
    record = Record(data, hide_utf8_warnings=True)
    for field in record.fields:
        field.subfields = [
            x._replace(value=marc8.without_references(x.value)) for x in field.subfields
        ]
    return record


def _from_xml(source: SourceRecord) -> "Record":
    from lxml import etree, sax
    from pymarc import XmlHandler

    element, handler = etree.fromstring(source.data), XmlHandler()
    for leader in element.iterfind("{*}leader"):
        # Some systems trim it, and some write its blanks as # or ^.
        leader.text = re.sub(r"[#^]", " ", leader.text or "").ljust(_LEADER)[:_LEADER]
    sax.saxify(element, handler)
    return handler.records[-1]


def _from_text(source: SourceRecord) -> "Record":
    from pymarc import Indicators, Leader, MARCMakerReader

    # A long field may go on in the next line, and editors trim a leader's last blanks.
    first, *lines = re.sub(r" ?\n(?!=)", " ", source.data.decode()).split("\n")
    leader = first[6:].replace("\\", " ").ljust(_LEADER)[:_LEADER]
    if wrong := next((x for x in lines if x[1:4] >= "010" and x[8:9] != "$"), None):
        raise RecordError(f"{wrong[:30]!r} lacks its two indicators or a $. Correct that line.")
    text: Any = io.StringIO("\n".join(lines))
    record: Any = next(MARCMakerReader(text))
    record.leader = Leader(leader)
    for field in record.fields:
        if field.control_field:
            field.data = marc8.without_mnemonics(field.data.replace("\\", " "))
        elif field.indicators:
            field.indicators = Indicators(*(re.sub(r"[\\#]", " ", x) for x in field.indicators))
        field.subfields = [
            x._replace(value=marc8.without_mnemonics(x.value)) for x in field.subfields
        ]
    return record


def _unicode_leader(record: "Record") -> str:
    leader = str(record.leader)
    return f"{leader[:9]}a22{leader[12:20]}4500"


def _element(record: "Record") -> Any:
    from lxml import etree

    element = etree.Element("record")
    etree.SubElement(element, "leader").text = for_xml(_unicode_leader(record))
    element.extend(map(_field_element, record.fields))
    return element


def _field_element(field: "Field") -> Any:
    from lxml import etree

    if field.control_field:
        element = etree.Element("controlfield", tag=field.tag)
        element.text = for_xml(field.data or "")
        return element
    first, second = for_xml(field.indicator1), for_xml(field.indicator2)
    element = etree.Element("datafield", tag=for_xml(field.tag), ind1=first, ind2=second)
    for code, value in field.subfields:
        etree.SubElement(element, "subfield", code=for_xml(code)).text = for_xml(value)
    return element


def _line(field: "Field", is_unicode: bool) -> str:
    def written(value: str) -> str:
        return marc8.with_mnemonics(" ".join(value.splitlines()), is_unicode)

    if field.control_field:
        return f"={field.tag}  " + written(field.data or "").replace(" ", "\\")
    indicators = f"{field.indicator1:1}{field.indicator2:1}".replace(" ", "\\")
    # The backslash of a field link is written as it is.
    parts = (f"${code}{x if code == '8' else written(x)}" for code, x in field.subfields)
    return f"={field.tag}  {indicators}{''.join(parts)}"


def _raw_fields(data: bytes) -> list[tuple[str, bytes]]:
    base, fields = int(data[12:17]), []
    for at in range(_LEADER, base - 1, _ENTRY):
        length, start = int(data[at + 3 : at + 7]), base + int(data[at + 7 : at + _ENTRY])
        fields.append((data[at : at + 3].decode("latin-1"), data[start : start + length]))
    return fields


def _encoded(field: "Field", encoding: str) -> bytes:
    text = field.as_marc("utf-8").decode()
    if encoding == marc8.ENCODING:
        return marc8.encode(text)
    return text.encode(encoding, "xmlcharrefreplace")


def _assembled(leader: bytes, fields: list[tuple[str, bytes]], id_: str) -> bytes:
    """ISO 2709. pymarc would write lengths that do not fit their digits."""
    directory, start = b"", 0
    for tag, data in fields:
        directory += b"%3.3b%04d%05d" % (tag.encode("ascii", "replace"), len(data), start)
        start += len(data)
    base = _LEADER + len(directory) + 1
    if base + start >= _LONGEST_RECORD or any(len(x) > _LONGEST_FIELD for _, x in fields):
        raise InputError(
            f"The record {id_!r} is too long for binary MARC, which holds {_LONGEST_FIELD:,} "
            f"bytes in a field and {_LONGEST_RECORD:,} in all. Export MARCXML instead."
        )
    head = b"%05d%b%05d%b" % (base + start + 1, leader[5:12], base, leader[17:])
    return head + directory + b"\x1e" + b"".join(data for _, data in fields) + END_OF_RECORD
