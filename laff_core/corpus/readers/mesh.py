"""MeSH, as XML (desc2025.xml, supp2025.xml) or in its ASCII form (d2025.bin, c2025.bin)."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from laff_core.corpus.readers import xml_stream
from laff_core.corpus.readers.source import Entry, Source
from laff_core.corpus.readers.vocabularies import unkept_notes
from laff_core.corpus.readers.xml_stream import Element
from laff_core.corpus.records import Label, Layout, join_definition

# Each kind of record, and what the names of its id and name begin with.
_KINDS = {
    "DescriptorRecord": "Descriptor",
    "SupplementalRecord": "SupplementalRecord",
    "QualifierRecord": "Qualifier",
}
_START = "*NEWRECORD"
# The record's other concepts are narrower or related ones, with scope notes of their own.
_SCOPE_NOTE = "ConceptList/Concept[@PreferredConceptYN='Y']/ScopeNote"
_RELATED = "SeeRelatedList/SeeRelatedDescriptor/DescriptorReferredTo/DescriptorUI"
# What a cataloguer would miss, by its XML element and its ASCII key. The rest is bookkeeping.
_UNKEPT = {
    "allowable qualifiers": ("AllowableQualifiersList", "AQ"),
    "annotations": ("Annotation", "AN"),
    "history notes": ("HistoryNote", "HN"),
    "previous indexing": ("PreviousIndexingList", "PI"),
    "pharmacological actions": ("PharmacologicalActionList", "PA"),
    "entry combinations": ("EntryCombinationList", "EC"),
    "tree numbers": ("TreeNumberList", "MN"),
}


class _Record(NamedTuple):
    where: str
    id: str
    name: str
    terms: list[str]
    tree_numbers: list[str]
    # The descriptors that a supplementary concept falls under.
    mapped_to: list[str]
    # A supplementary concept has a note in its place.
    scope_notes: list[str]
    # Ids in XML, and names in the ASCII form.
    related: list[str]
    unkept: list[str]


def recognises(source: Source) -> bool:
    root = xml_stream.root_name(source).removesuffix("Set")
    return root in _KINDS or source.opening.startswith(_START)


def read(source: Source) -> Iterator[Entry]:
    """A record's parents are the nearest ones above its tree numbers that the file has."""
    xml = not source.opening.startswith(_START)
    yield source.entry(Layout("MeSH XML" if xml else "MeSH ASCII"))
    records = list(_from_xml(source) if xml else _from_ascii(source))
    at = {number: x.id for x in records if x.id and x.name for number in x.tree_numbers}
    ids = {x.name: x.id for x in records}
    yield from unkept_notes(source, Counter(name for x in records for name in x.unkept))
    for record in records:
        if not record.id or not record.name:
            message = f"the record has no {'name' if record.id else 'UI'}. Download the file again."
            yield source.reject(message, record.where, record.id or record.name)
            continue
        above = [*(_above(number, at) for number in record.tree_numbers), *record.mapped_to]
        parents = tuple(dict.fromkeys(id_ for id_ in above if id_ and id_ != record.id))
        synonyms = tuple(dict.fromkeys(x for x in record.terms if x and x != record.name))
        definition = join_definition(*record.scope_notes)
        related = tuple(filter(None, record.related if xml else map(ids.get, record.related)))
        label = Label(
            record.id, record.name, parents, synonyms, definition=definition, related=related
        )
        yield source.entry(label, record.where)


def _above(tree_number: str, at: dict[str, str]) -> str | None:
    while tree_number := tree_number[:200].rpartition(".")[0]:
        if tree_number in at:
            return at[tree_number]
    return None


def _from_xml(source: Source) -> Iterator[_Record]:
    found = xml_stream.elements(source, *(f"{{*}}{tag}" for tag in _KINDS))
    for element in map(xml_stream.without_namespaces, found):
        kind = _KINDS[element.tag]
        mapped = "HeadingMappedToList/HeadingMappedTo/DescriptorReferredTo/DescriptorUI"
        yield _Record(
            f"line {element.sourceline}",
            "".join(_texts(element, f"{kind}UI")[:1]),
            "".join(_texts(element, f"{kind}Name/String")[:1]),
            _texts(element, "ConceptList/Concept/TermList/Term/String"),
            _texts(element, "TreeNumberList/TreeNumber"),
            [id_.lstrip("*") for id_ in _texts(element, mapped)],
            _texts(element, _SCOPE_NOTE) or _texts(element, "Note"),
            _texts(element, _RELATED),
            [name for name, (tag, _) in _UNKEPT.items() if element.find(tag) is not None],
        )


def _texts(element: Element, path: str) -> list[str]:
    return [" ".join((found.text or "").split()) for found in element.iterfind(path)]


def _from_ascii(source: Source) -> Iterator[_Record]:
    record: dict[str, list[str]] = {}
    start = 0
    for number, line in source.lines():
        name, _, value = line.lstrip("\ufeff").partition("=")
        if name.strip() == _START:
            if start:
                yield _ascii_record(start, record)
            start, record = number, {}
        elif value:
            # After the bar come a term's type, source and date. In a note, a bar is text.
            value = value if name.strip() in ("MS", "NO") else value.partition("|")[0]
            record.setdefault(name.strip(), []).append(" ".join(value.split()))
    yield _ascii_record(start, record)


def _ascii_record(line: int, record: dict[str, list[str]]) -> _Record:
    def values(*names: str) -> list[str]:
        return [value for name in names for value in record.get(name, ())]

    id_, name = "".join(values("UI")[:1]), "".join(values("MH", "NM", "SH")[:1])
    terms, notes = values("PRINT ENTRY", "ENTRY", "SY"), values("MS") or values("NO")
    unkept = [what for what, (_, key) in _UNKEPT.items() if key in record]
    return _Record(f"line {line}", id_, name, terms, values("MN"), [], notes, values("FX"), unkept)
