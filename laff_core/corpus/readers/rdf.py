"""The statements in Turtle, N-Triples and RDF/XML. An owl:imports is only one more statement."""

import re
from collections.abc import Iterator
from copy import deepcopy
from typing import Any

from laff_core.corpus.readers import limits, xml_stream
from laff_core.corpus.readers.source import FileError, Source, spooled

# Relative ids are read against this, and it is then taken off them.
BASE = "relative:/"

_SUFFIXES = (".ttl", ".n3", ".nt", ".rdf", ".owl", ".skos")
_TURTLE = re.compile(
    r"(?:\s++|#[^\r\n]*+)*+(?:@?(?:prefix\s+[\w.-]*:|base)\s*<|<[^<>\s]+>\s+<[^<>\s]+>\s+[<\"_])",
    re.I,
)


def recognises(source: Source) -> bool:
    named = source.suffix in _SUFFIXES and not source.binary
    return named or xml_stream.root_name(source) == "RDF" or bool(_TURTLE.match(source.opening))


def is_xml(source: Source) -> bool:
    return bool(xml_stream.root_name(source)) and not _TURTLE.match(source.opening)


def statements(source: Source) -> Iterator[Any]:
    return _from_xml(source) if is_xml(source) else _from_turtle(source)


def _from_turtle(source: Source) -> Iterator[Any]:
    from pyoxigraph import RdfFormat, parse

    with spooled(_checked(source)) as file:
        try:
            yield from parse(file, RdfFormat.TURTLE, base_iri=BASE, lenient=True)
        except (SyntaxError, OSError, MemoryError) as error:
            raise _invalid(source, "Turtle", error, getattr(error, "lineno", None)) from None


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
