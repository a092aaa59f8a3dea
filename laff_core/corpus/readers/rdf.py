"""The statements in Turtle and its kin, RDF/XML and JSON-LD. An owl:imports is only one more."""

import re
from collections.abc import Iterator
from copy import deepcopy
from typing import Any

from laff_core.corpus.readers import json_ld, limits, xml_stream
from laff_core.corpus.readers.source import FileError, Source, spooled

# Relative ids are read against this, and it is then taken off them.
BASE = "relative:/"

SUFFIXES = (".ttl", ".n3", ".nt", ".nq", ".trig", ".rdf", ".owl", ".skos", ".jsonld")
_TURTLE = re.compile(
    r"(?>(?:\s++|#[^\r\n]*+)*)(?:@?(?:prefix\s+[\w.-]*:|base)\s*<"
    r"|(?:<[^<>\s]+>|_:\w+)\s+(?:a\s+<[^<>\s]*:|<[^<>\s]+>\s+[<\"_]))",
    re.I,
)
_OWL_SYNTAXES = re.compile(r"(?:Prefix|Ontology)\s*[(:]")


def recognises(source: Source) -> bool:
    named = source.suffix in SUFFIXES and not source.binary
    shown = xml_stream.root_name(source) == "RDF" or _TURTLE.match(source.opening)
    return bool(named or shown or json_ld.recognises(source))


def syntax(source: Source) -> str:
    if json_ld.recognises(source) or source.suffix == ".jsonld":
        return "JSON-LD"
    if xml_stream.root_name(source) and not _TURTLE.match(source.opening):
        return "RDF/XML"
    return {".nq": "N-Quads", ".trig": "TriG"}.get(source.suffix, "Turtle")


def statements(source: Source) -> Iterator[Any]:
    if xml_stream.root_name(source) == "Ontology" or _OWL_SYNTAXES.match(source.opening):
        raise source.error("it is in one of OWL's own syntaxes. Save it as RDF/XML or Turtle.")
    name = syntax(source)
    return _from_xml(source) if name == "RDF/XML" else _from_text(source, name)


def _from_text(source: Source, name: str) -> Iterator[Any]:
    from pyoxigraph import RdfFormat, parse

    is_json = name == "JSON-LD"
    formats = {"JSON-LD": RdfFormat.JSON_LD, "N-Quads": RdfFormat.N_QUADS, "TriG": RdfFormat.TRIG}
    with spooled([json_ld.completed(source)] if is_json else _checked(source)) as file:
        try:
            yield from parse(file, formats.get(name, RdfFormat.TURTLE), base_iri=BASE, lenient=True)
        except (SyntaxError, OSError, MemoryError) as error:
            line = None if is_json else getattr(error, "lineno", None)
            raise _invalid(source, name, error, line) from None


def _checked(source: Source) -> Iterator[bytes]:
    """Deeply nested triple terms overflow the parser's stack, which would end the process."""
    count, before = 0, ""
    for chunk in source.chunks():
        count, before = count + (before + chunk).count("<<("), chunk[-2:]
        if count > limits.MOST_TRIPLE_TERMS:
            raise source.error(
                f"it has more than {limits.MOST_TRIPLE_TERMS} triple terms, which is the limit. "
                "Export it as RDF 1.1."
            )
        yield chunk.encode(errors="replace")


def _from_xml(source: Source) -> Iterator[Any]:
    """Each description is parsed alone, once the XML reader has dealt with entities and depth."""
    from lxml import etree
    from pyoxigraph import RdfFormat, parse

    if xml_stream.root_name(source) != "RDF":
        raise source.error("its root is not rdf:RDF. Export it as RDF/XML or Turtle.")
    for element in xml_stream.elements(source):
        root = element.getparent()
        try:
            shell = etree.Element(root.tag, root.attrib, root.nsmap)
            shell.append(deepcopy(element))
            shell[0].tail = None
            yield from parse(etree.tostring(shell), RdfFormat.RDF_XML, base_iri=BASE, lenient=True)
        except (SyntaxError, ValueError) as error:
            raise _invalid(source, "RDF/XML", error, element.sourceline) from None


def _invalid(source: Source, syntax: str, error: Exception, line: int | None) -> FileError:
    cause = re.sub(r"^Parser error[^:]*: ", "", str(getattr(error, "msg", error)))[:200]
    message = f"it is not valid {syntax} ({cause}). Repair it, or export it again."
    return source.error(message, f"line {line}" if line else "")
