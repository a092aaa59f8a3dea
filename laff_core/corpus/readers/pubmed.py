"""PubMed XML, as NLM's baseline files, update files and efetch give it."""

import re
from collections.abc import Iterator

from laff_core.corpus.readers import dates, limits, xml_stream
from laff_core.corpus.readers.source import Entry, Source
from laff_core.corpus.readers.texts.typography import raised, with_superscripts
from laff_core.corpus.readers.xml_stream import Element
from laff_core.corpus.record_fields import kept_fields
from laff_core.corpus.records import Deletion, Document, Label, Layout, Note

_CITATIONS = ("MedlineCitation", "BookDocument")
_DELETIONS = ("DeleteCitation", "DeleteDocument")
# These are asked for only so that they are emptied too.
_RECORDS = ("PubmedArticle", "PubmedBookArticle")
_ROOT = re.compile(
    r"<(?:\w+:)?(?:Pubmed(?:Book)?Article|MedlineCitation|BookDocument)(?:Set)?[\s>/]"
)
# The field for headings that no person has seen. Named as the column of labels, they are labels.
_MACHINE_SUBJECTS = "machine subjects"
# Indenting a file puts a line break before every inline tag, even in the middle of a word.
_INDENT = re.compile(r"\n[ \t]*\Z")


def recognises(source: Source) -> bool:
    return xml_stream.root_name(source) not in ("", "html") and bool(_ROOT.search(source.opening))


def read(source: Source) -> Iterator[Entry]:
    """A MeSH heading comes as a label before the first citation that has it."""
    yield source.entry(Layout("PubMed XML"))
    named: set[str] = set()
    versions: dict[str, int] = {}
    trusted, automated = _MACHINE_SUBJECTS in source.options.columns.get("labels", ()), 0
    tags = (f"{{*}}{tag}" for tag in (*_CITATIONS, *_DELETIONS, *_RECORDS))
    for element in map(xml_stream.without_namespaces, xml_stream.elements(source, *tags)):
        where = f"line {element.sourceline}"
        if element.tag in _DELETIONS:
            for pmid in element.iterfind("PMID"):
                # Withdrawing one version of an article leaves the others.
                if _text(pmid) and _version(pmid) >= versions.get(_text(pmid), 1):
                    yield source.entry(Deletion(_text(pmid)), f"PMID {_text(pmid)}")
        elif element.tag in _CITATIONS:
            id_, version = _text(element.find("PMID")), _version(element.find("PMID"))
            if not id_:
                yield source.reject("it has no PMID. Export it again.", where, _title(element))
            elif version >= versions.get(id_, 1):
                versions |= {id_: version} if version > 1 else {}
                by_machine = not trusted and _is_automated(element)
                automated += by_machine
                yield from _citation(source, element, id_, named, by_machine)
    if automated and source.wanted != "text":
        text = (
            f"{automated:,} of the citations had headings that a machine assigned. Those were kept "
            "as a field, and their citations count as not yet indexed. To learn from them all the "
            f"same, take them as labels (--column 'labels={_MACHINE_SUBJECTS}')."
        )
        yield source.entry(Note(text))


def _is_automated(citation: Element) -> bool:
    """The method "Curated" is a machine's too, but a person has reviewed its headings."""
    has_headings = citation.find("MeshHeadingList/MeshHeading") is not None
    return has_headings and citation.get("IndexingMethod") == "Automated"


def _citation(
    source: Source, citation: Element, pmid: str, named: set[str], by_machine: bool
) -> Iterator[Entry]:
    where = f"PMID {pmid}"
    title, text = _title(citation), _abstract(citation)
    if len(title) + len(text) > limits.LONGEST_DOCUMENT:
        yield source.reject(limits.too_long(), where, title)
        return
    headings = {
        heading.get("UI", "").strip() or name: name
        for heading in citation.iterfind("MeshHeadingList/MeshHeading/DescriptorName")
        if (name := _text(heading))
    }
    for id_, name in headings.items():
        if id_ not in named:
            named.add(id_)
            yield source.entry(Label(id_, name), where, brought=True)
    if not title and not text:
        # The journal is all that describes it, and it is still a citation with headings.
        title = _text(citation.find("Article/Journal/Title")) or where
    # No headings means not yet indexed, not that none applies.
    labels = tuple(headings) if headings and not by_machine else None
    journal = _text(citation.find("Article/Journal/Title"))
    keywords = list(map(_text, citation.iterfind("KeywordList/Keyword")))
    unreviewed = list(headings.values()) if by_machine else []
    given = {"journal": journal, "keywords": keywords, _MACHINE_SUBJECTS: unreviewed}
    fields = kept_fields(given.items())[0]
    document = Document(pmid, title, text, labels, date=_date(citation), fields=fields)
    yield source.entry(document, where)


def _version(pmid: Element | None) -> int:
    version = "" if pmid is None else pmid.get("Version", "")
    return int(version) if version.isdecimal() and len(version) < 5 else 1


def _date(citation: Element) -> str | None:
    paths = ("Article/Journal/JournalIssue/PubDate", "Book/PubDate", "Article/ArticleDate")
    found = (date for path in paths if (date := citation.find(path)) is not None)
    return next(filter(None, (dates.parse(" ".join(map(_text, date))) for date in found)), None)


def _title(citation: Element) -> str:
    paths = ("Article/ArticleTitle", "ArticleTitle", "Article/VernacularTitle", "Book/BookTitle")
    titles = (_text(citation.find(path)) for path in paths)
    return next((title for title in titles if title and title != "[Not Available]."), "")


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
    """An element's words, with its superscripts and without other inline markup."""
    return "" if element is None else " ".join(with_superscripts(_inline(element)).split())


def _inline(element: Element) -> str:
    if xml_stream.local(element) == "math":
        return _formula(element)
    parts = [element.text or ""]
    for child in element:
        if child.tag in ("sub", "sup"):
            parts[-1] = _INDENT.sub("", parts[-1])
        parts += [_inline(child), child.tail or ""]
    return raised("".join(parts)) if element.tag == "sup" else "".join(parts)


def _formula(element: Element) -> str:
    """MathML, in which the last part of a power is its exponent."""
    tag, parts = xml_stream.local(element), [_formula(child) for child in element]
    if tag in ("msup", "msubsup") and parts:
        parts[-1] = raised(parts[-1])
    return (element.text or "").strip() + ("/" if tag == "mfrac" else "").join(parts)
