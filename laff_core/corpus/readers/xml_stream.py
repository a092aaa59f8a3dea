"""XML, one element at a time. No DTD, file or address that it names is ever opened."""

import re
from collections.abc import Iterator
from typing import Any

from laff_core.corpus.readers import limits
from laff_core.corpus.readers.source import FileError, Source

# An element of lxml, which ships no types.
Element = Any

_PROLOG = re.compile(r"(?>(?:\s++|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^\[>]*+(?:\[.*?\]\s*)?>)*)", re.S)
_ROOT = re.compile(r"<(?:[\w.-]+:)?([\w.-]+)")
_DECLARATION = re.compile(r"\A<\?xml\s[^>]*\?>")


def root_name(source: Source) -> str:
    """The name of the first element, without its prefix."""
    prolog = _PROLOG.match(source.opening) if source.opening.startswith("<") else None
    root = prolog and _ROOT.match(source.opening, prolog.end())
    return root[1] if root else ""


def elements(source: Source, *tags: str, outermost: bool = False) -> Iterator[Element]:
    """Each element with one of the tags, or else each child of the root, emptied once used.

    With `outermost`, one that is inside another comes only as a part of that.
    """
    from lxml import etree

    # Entities that the file defines itself are common in RDF. libxml2 limits how far they expand.
    parser = etree.XMLPullParser(
        tag=tags or None,
        resolve_entities="internal",
        load_dtd=False,
        no_network=True,
        remove_comments=True,
        remove_pis=True,
    )
    waiting = 0
    for data in _utf8(source):
        try:
            parser.feed(data) if data else parser.close()
        except etree.XMLSyntaxError as error:
            raise _explained(source, error) from None
        waiting += len(data)
        for _, element in parser.read_events():
            parent = element.getparent()
            if not tags and (parent is None or parent.getparent() is not None):
                continue
            if outermost and next(element.iterancestors(*tags), None) is not None:
                continue
            yield element
            waiting = 0
            element.clear()
            while element.getprevious() is not None:
                del parent[0]
        if waiting > limits.LONGEST_RECORD:
            raise source.error(limits.too_long(limits.LONGEST_RECORD))


def local(element: Element) -> str:
    return str(element.tag).rpartition("}")[2]


def without_namespaces(element: Element) -> Element:
    if element.tag[0] == "{":
        for inner in element.iter("{*}*"):
            inner.tag = local(inner)
    return element


def _utf8(source: Source) -> Iterator[bytes]:
    """A file that was saved again often declares an encoding that it no longer has."""
    for number, chunk in enumerate(source.chunks()):
        if not number:
            text = chunk.lstrip()
            chunk = "\n" * chunk.count("\n", 0, len(chunk) - len(text)) + _DECLARATION.sub("", text)
        yield chunk.encode(errors="replace") or b" "
    yield b""


def _explained(source: Source, error: Any) -> FileError:
    cause = re.sub(r",? line \d+.*", "", error.msg or "no element", flags=re.S).strip()
    if re.search("amplification|entity nesting|entity reference loop", cause, re.I):
        message = "its XML entities expand past the limit. Export it again without them."
    elif re.search("Excessive depth", cause, re.I):
        message = "its elements are nested more than 256 deep, which is the limit."
    elif re.search("XML_PARSE_HUGE|too long|huge", cause):
        message = limits.too_long()
    elif re.match("Entity '.*' not defined", cause):
        message = (
            f"it uses an XML entity from outside the file, which LAFF does not fetch ({cause})."
        )
    else:
        message = f"it is not well-formed XML ({cause}). Download or export it again."
    return source.error(message, f"line {error.lineno or 1}")
