"""PubMed XML, as NLM's baseline files and efetch give it."""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element, ParseError

from laff_core.corpus.readers.source import Entry, Source
from laff_core.corpus.records import Document, Label

_CITATIONS = ("MedlineCitation", "BookDocument")
_RECORDS = ("PubmedArticle", "PubmedBookArticle")
_ROOT = re.compile(r"<(?:\w+:)?(?:Pubmed(?:Book)?Article|MedlineCitation)(?:Set)?[\s>/]")
# Indenting a file puts a line break before every inline tag, even in the middle of a word.
_INDENT = re.compile(r"\n\s*\Z")


def recognises(source: Source) -> bool:
    """By the root element."""
    return source.opening.startswith("<") and bool(_ROOT.search(source.opening))


def read(source: Source) -> Iterator[Entry]:
    """Stream the citations. A MeSH heading comes as a label before the first that has it."""
    named: set[str] = set()
    for number, citation in enumerate(_citations(source), start=1):
        pmid = _text(citation.find("PMID"))
        if not pmid:
            raise source.error("it has no PMID. Export it again.", f"citation {number}")
        where = f"PMID {pmid}"
        headings = {
            heading.get("UI") or name: name
            for heading in citation.iterfind("MeshHeadingList/MeshHeading/DescriptorName")
            if (name := _text(heading))
        }
        for id_, name in headings.items():
            if id_ not in named:
                named.add(id_)
                yield source.entry(Label(id_, name), where)
        title, text = _title(citation), _abstract(citation)
        if not title and not text:
            # The journal is all that describes it, and one such record must not stop an import.
            title = _text(citation.find("Article/Journal/Title")) or where
        # No headings means not yet indexed, not that none applies.
        yield source.entry(Document(pmid, title, text, tuple(headings) or None), where)


def _citations(source: Source) -> Iterator[Element]:
    from defusedxml import DefusedXmlException
    from defusedxml.ElementTree import iterparse

    try:
        with source.open() as stream:
            for _, element in iterparse(stream):
                if element.tag[0] == "{":
                    element.tag = element.tag.rpartition("}")[2]
                if element.tag in _CITATIONS:
                    yield element
                    element.clear()
                elif element.tag in _RECORDS:
                    element.clear()
    except ParseError as error:
        cause = str(error).partition(": line")[0]
        message = f"it is not well-formed XML ({cause}). Download or export it again."
        raise source.error(message, f"line {error.position[0]}") from None
    except DefusedXmlException:
        message = "it defines XML entities, which LAFF does not expand. Export it from PubMed."
        raise source.error(message) from None
    except (LookupError, ValueError) as error:
        raise source.error(f"its encoding cannot be read ({error}). Save it as UTF-8.") from None


def _title(citation: Element) -> str:
    paths = ("Article/ArticleTitle", "ArticleTitle", "Article/VernacularTitle", "Book/BookTitle")
    return next(filter(None, (_text(citation.find(path)) for path in paths)), "")


def _abstract(citation: Element) -> str:
    """One line for each section of a structured abstract, led by its heading."""
    paths = ("Article/Abstract", "Abstract", "OtherAbstract[@Language='eng']", "OtherAbstract")
    abstract = next((found for path in paths if (found := citation.find(path)) is not None), None)
    lines = []
    for section in () if abstract is None else abstract.iterfind("AbstractText"):
        heading = section.get("Label", "").strip().rstrip(":")
        if text := _text(section):
            lines.append(f"{heading}: {text}" if heading and heading != "UNLABELLED" else text)
    return "\n".join(lines)


def _text(element: Element | None) -> str:
    """An element's words, without inline markup such as italics and subscripts."""
    if element is None:
        return ""
    text = element.text or ""
    for child in element:
        if child.tag in ("sub", "sup"):
            text = _INDENT.sub("", text)
        text += "".join(child.itertext()) + (child.tail or "")
    return " ".join(text.split())
