"""Word's .docx, with tracked changes accepted, and without headers and comments."""

import posixpath
import re
import zipfile
from collections.abc import Iterator

from laff_core.corpus.readers import archive, limits, xml_stream
from laff_core.corpus.readers.source import Entry, Source
from laff_core.corpus.readers.texts import html, mime_parts, typography, whole_file
from laff_core.corpus.readers.xml_stream import Element, local
from laff_core.corpus.records import Note

# Word on the web numbers the main part.
_MAIN = ("word/document.xml", "word/document2.xml")
_NOTES = ("word/footnotes.xml", "word/endnotes.xml")
_MARKS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
# A fallback repeats a text box for older programs, and rt is a pronunciation guide.
_UNSEEN = ("del", "moveFrom", "Fallback", "pPr", "rPr", "rt")
_CONTENTS = re.compile(r"toc \d|toc heading|contents \d")
_PRIVATE = re.compile("[\uf020-\uf0ff]")
# Those that AutoCorrect and forms use.
_WINGDINGS = {
    typography.PRIVATE + code: character
    for code, character in zip(
        b"\x4a\x4c\x6f\xa7\xa8\xdf\xe0\xe7\xe8\xfb\xfc\xfd\xfe", "☺☹☐▪☐←→←→✗✓☒☑", strict=True
    )
}
# With a title given, an inserted page keeps its own heading in its text.
_NO_TITLE = "\0"
_INSERTED = "an inserted file could not be read. Open the document in Word, and save it again."


def recognises(source: Source) -> bool:
    return archive.holds(source, *_MAIN)


def read(source: Source) -> Iterator[Entry]:
    notes: dict[str, None] = {}
    blocks = _Package(source, notes).blocks()
    title = _take_title(blocks)
    # Rows are set apart as paragraphs are, since segmenters join short lines that adjoin.
    text = "\n\n".join(text for _, text in blocks)
    if _INSERTED in notes and not (title or text):
        raise source.error(_INSERTED)
    yield from whole_file(source, "Word", title, text)
    yield from (source.entry(Note(f"In {source.name}, {note}")) for note in notes)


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


class _Package:
    """The parts of one file. What cannot be read of them goes into `notes`."""

    def __init__(self, source: Source, notes: dict[str, None], inserted: bool = False) -> None:
        self._source, self._notes, self._is_inserted = source, notes, inserted

    def blocks(self) -> list[tuple[str, str]]:
        """The style and text of each paragraph and table row."""
        source, blocks, length = self._source, [], 0
        with archive.opened(source) as self._zip:
            styles = _style_names(source, self._zip)
            for name in (*_MAIN, *_NOTES):
                self._links = _links(source, self._zip, name)
                for style, text in self._blocks(archive.part(source, self._zip, name)):
                    style = styles.get(style, style.lower())
                    if text and not _CONTENTS.fullmatch(style):
                        blocks.append((style, typography.with_superscripts(text)))
                    if (length := length + len(text)) > limits.LONGEST_DOCUMENT:
                        raise source.error(limits.too_long())
        return blocks

    def _blocks(self, part: Source | None) -> Iterator[tuple[str, str]]:
        tags = ("{*}p", "{*}tr", "{*}altChunk")
        for element in xml_stream.elements(part, *tags, outermost=True) if part else ():
            if local(element) != "tr":
                style = _attribute(element.find("{*}pPr/{*}pStyle"), "val")
                yield style, self._text(element).strip()
            elif element.find("{*}trPr/{*}del") is None:
                cells = (self._text(cell).strip().replace("\n\n", "\n") for cell in element)
                yield "", "\t".join(filter(None, cells))

    def _text(self, element: Element) -> str:
        tag = local(element)
        if tag == "t":
            return element.text or ""
        if tag in _UNSEEN or (tag == "r" and _is_hidden(element)):
            return ""
        if tag in _MARKS:
            return _MARKS[tag]
        if tag == "sym":
            code = _attribute(element, "char")
            number = int(code, 16) if re.fullmatch("(?!D)[0-9A-F]{2,4}", code, re.I) else 0x20
            number += typography.PRIVATE * (number < 0x100)
            return self._in_font(chr(number), _attribute(element, "font") or "Symbol")
        if tag == "altChunk":
            return f"{self._inserted(_attribute(element, 'id'))}\n"
        text = "".join(map(self._text, element))
        if tag == "r":
            font = element.find("{*}rPr/{*}rFonts")
            text = self._in_font(text, _attribute(font, "ascii") or _attribute(font, "hAnsi"))
        # A formula has its exponents in sup, and its denominators in den.
        if tag == "sup" or (tag == "r" and _is_raised(element)):
            return typography.raised(text) if text.strip() else text
        return {"txbxContent": "\n", "den": "/"}.get(tag, "") + text + "\n" * (tag == "p")

    def _in_font(self, text: str, font: str) -> str:
        if typography.is_symbol_font(font):
            return typography.from_symbol_font(text)
        if font.lower() == "wingdings":
            text = text.translate(_WINGDINGS)
        if font and _PRIVATE.search(text):
            self._notes[f"symbols of the font {font[:40]} were left out."] = None
            return _PRIVATE.sub("", text)
        return text

    def _inserted(self, link: str) -> str:
        """A file that a program has put into the document, and that Word converts on opening."""
        name = self._links.pop(link, "")
        part = archive.part(self._source, self._zip, name)
        if part and recognises(part) and not self._is_inserted:
            blocks = _Package(part, self._notes, inserted=True).blocks()
            return "\n\n".join(text for _, text in blocks)
        if part and not part.binary and not part.opening.startswith(("{\\rtf", "<?mso")):
            if name.lower().endswith(".txt"):
                return part.text(limits.LONGEST_RECORD).strip()
            is_mhtml = re.match(r"[\w-]+:", part.opening)
            if (
                markup := mime_parts.web_page(part)
                if is_mhtml
                else part.text(limits.LONGEST_RECORD)
            ):
                return html.title_and_text(part, markup, title=_NO_TITLE, whole=True)[1]
        self._notes[_INSERTED] = None
        return ""


def _links(source: Source, zip_: zipfile.ZipFile, name: str) -> dict[str, str]:
    """The name in the package of each file that a part refers to, by the reference's id."""
    folder, _, file = name.rpartition("/")
    part = archive.part(source, zip_, f"{folder}/_rels/{file}.rels")
    return {
        x.get("Id"): posixpath.normpath(posixpath.join(folder, x.get("Target", ""))).lstrip("/")
        for x in (xml_stream.elements(part, "{*}Relationship") if part else ())
    }


def _is_raised(run: Element) -> bool:
    return _attribute(run.find("{*}rPr/{*}vertAlign"), "val") == "superscript"


def _is_hidden(run: Element) -> bool:
    vanish = run.find("{*}rPr/{*}vanish")
    return vanish is not None and _attribute(vanish, "val") not in ("0", "false", "off")


def _attribute(element: Element | None, name: str) -> str:
    found = () if element is None else element.items()
    return next((value for key, value in found if key.rpartition("}")[2] == name), "")
