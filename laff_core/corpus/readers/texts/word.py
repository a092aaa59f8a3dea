"""Word's .docx, with tracked changes accepted, and without headers and comments."""

import re
import zipfile
from collections.abc import Iterator

from laff_core.corpus.readers import archive, limits, xml_stream
from laff_core.corpus.readers.source import Entry, Source
from laff_core.corpus.readers.texts import whole_file
from laff_core.corpus.readers.xml_stream import Element, local

# Word on the web numbers the main part.
_MAIN = ("word/document.xml", "word/document2.xml")
_NOTES = ("word/footnotes.xml", "word/endnotes.xml")
_MARKS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
# A fallback repeats a text box for older programs, and rt is a pronunciation guide.
_UNSEEN = ("del", "moveFrom", "Fallback", "pPr", "rPr", "rt")
_CONTENTS = re.compile(r"toc \d|toc heading|contents \d")


def recognises(source: Source) -> bool:
    return archive.holds(source, *_MAIN)


def read(source: Source) -> Iterator[Entry]:
    with archive.opened(source) as zip_:
        styles = _style_names(source, zip_)
        blocks: list[tuple[str, str]] = []
        length = 0
        for name in (*_MAIN, *_NOTES):
            for style, text in _blocks(archive.part(source, zip_, name)):
                style = styles.get(style, style.lower())
                if text and not _CONTENTS.fullmatch(style):
                    blocks.append((style, text))
                if (length := length + len(text)) > limits.LONGEST_DOCUMENT:
                    raise source.error(limits.too_long())
    title = _take_title(blocks)
    # Rows are set apart as paragraphs are, since segmenters join short lines that adjoin.
    yield from whole_file(source, "Word", title, "\n\n".join(text for _, text in blocks))


def _take_title(blocks: list[tuple[str, str]]) -> str:
    """An opening heading is the title only if it has no equal, as a chapter's would."""
    styles = [style for style, _ in blocks]
    if "title" in styles[:10]:
        return " ".join(blocks.pop(styles.index("title"))[1].split())
    if styles[:1] == ["heading 1"] and styles.count("heading 1") == 1:
        return " ".join(blocks.pop(0)[1].split())
    return ""


def _style_names(source: Source, zip_: zipfile.ZipFile) -> dict[str, str]:
    """Ids are in the writer's language, but the names of built-in styles are always English."""
    part = archive.part(source, zip_, "word/styles.xml")
    return {
        _attribute(style, "styleId"): _attribute(style.find("{*}name"), "val").lower()
        for style in (xml_stream.elements(part, "{*}style") if part else ())
    }


def _blocks(part: Source | None) -> Iterator[tuple[str, str]]:
    """The style and text of each paragraph and table row."""
    found = xml_stream.elements(part, "{*}p", "{*}tr", outermost=True) if part else ()
    for element in found:
        if local(element) == "p":
            yield _attribute(element.find("{*}pPr/{*}pStyle"), "val"), _text(element).strip()
        elif element.find("{*}trPr/{*}del") is None:
            cells = (_text(cell).strip().replace("\n\n", "\n") for cell in element)
            yield "", "\t".join(filter(None, cells))


def _text(element: Element) -> str:
    tag = local(element)
    if tag == "t":
        return element.text or ""
    if tag in _UNSEEN or (tag == "r" and _is_hidden(element)):
        return ""
    if tag in _MARKS:
        return _MARKS[tag]
    text = "".join(map(_text, element))
    return f"\n{text}" if tag == "txbxContent" else f"{text}\n" if tag == "p" else text


def _is_hidden(run: Element) -> bool:
    vanish = run.find("{*}rPr/{*}vanish")
    return vanish is not None and _attribute(vanish, "val") not in ("0", "false", "off")


def _attribute(element: Element | None, name: str) -> str:
    found = () if element is None else element.items()
    return next((value for key, value in found if key.rpartition("}")[2] == name), "")
