"""Web pages, as the text that a reader sees, less the site's menus and footers."""

import re
from collections.abc import Iterator

from laff_core.corpus.readers import limits
from laff_core.corpus.readers.source import Entry, Source
from laff_core.corpus.readers.texts import typography, whole_file
from laff_core.corpus.readers.xml_stream import Element

_OPENING = re.compile(
    r"(?>(?:\s++|<\?xml.*?>|<!--.*?-->)*)<(?:!doctype\s+html|html|head|body)\b", re.I | re.S
)
_UNSEEN = {"head", "title", "script", "style", "template", "noscript", "svg", "iframe", "object"}
_CONTROLS = {"nav", "button", "select", "textarea", "dialog"}
_FRAME = {"header", "footer", "aside"}
_FRAME_ROLES = {"navigation", "banner", "contentinfo", "complementary", "search"}
_DIALOG_ROLES = {"dialog", "alertdialog"}
_BLOCKS = {
    *("p", "div", "h1", "h2", "h3", "h4", "h5", "h6", "ul", "ol", "dl", "table", "blockquote"),
    *("pre", "hr", "section", "article", "main", "header", "footer", "aside", "figure"),
    *("figcaption", "caption", "address", "details", "summary", "form", "center", "tr"),
}
_LINES = {"br", "li", "dt", "dd"}
_HIDING = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.I)
# In an id or a class.
_CONSENT = re.compile(r"(?:cookie|consent)[-_]?(?:banner|bar|consent|dialog|notice)|onetrust", re.I)
_FONT = re.compile(r"(?<![\w-])font-family\s*:([^;,]*)", re.I)
_RAISING = re.compile(r"vertical-align\s*:\s*super", re.I)
_SPACES = re.compile(r"[ \t\r\n\f]+")
# From the weakest to the strongest.
_GAPS = ("", " ", "\t", "\n", "\n\n")
_LONGEST_TITLE = 500


def recognises(source: Source) -> bool:
    named = source.suffix in (".html", ".htm", ".xhtml")
    return (named or bool(_OPENING.match(source.opening))) and not source.binary


def read(source: Source) -> Iterator[Entry]:
    title, text = title_and_text(source, source.text(limits.LONGEST_RECORD))
    yield from whole_file(source, "HTML", title, text)


def parse(source: Source, markup: str) -> Element:
    """The root element of a page, which is empty if the markup is."""
    from lxml import etree

    # Pages carry their images as very long attributes, which is what huge_tree allows.
    parser = etree.HTMLParser(
        encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True
    )
    root = etree.fromstring(markup.replace("\0", "").encode(errors="replace") or b" ", parser)
    if any("depth" in entry.message for entry in parser.error_log):
        raise source.error("its elements are nested more than 2,048 deep, which is the limit.")
    return etree.Element("html") if root is None else root


def title_and_text(
    source: Source, markup: str, title: str = "", whole: bool = False
) -> tuple[str, str]:
    """A heading that opens the text is its title. With `whole`, no part is taken for a menu."""
    root = parse(source, markup)
    _uncover(root)
    content = root if whole else _content(root)
    text = _text(content, framed=not whole) or _text(root, framed=False)
    first, _, rest = text.partition("\n\n")
    headings = (_text(heading, framed=False) for heading in content.iter("h1"))
    if first == next(filter(None, headings), None) and len(first) < _LONGEST_TITLE:
        first = " ".join(first.split())
        return (first, rest) if title in ("", first) else (title, text)
    return title or " ".join((root.findtext("head/title") or "").split()), text


def _uncover(root: Element) -> None:
    """Undo what an open dialog does: it hides the whole page from screen readers."""
    covered = [
        x
        for x in root.xpath("//*[@aria-hidden='true'][not(ancestor::*[@aria-hidden='true'])]")
        if x.xpath("boolean(.//p | .//h1 | self::p)") and not _is_dialog(x)
    ]
    if not covered:
        return
    has_heading = (
        "boolean(//*[self::h1 or self::main][not(ancestor-or-self::*[@aria-hidden='true'])])"
    )
    shown, headed = _size(root), root.xpath(has_heading)
    for element in covered:
        del element.attrib["aria-hidden"]
    page = max(covered, key=_size)
    is_page = _size(page) > shown or (
        not headed and page.xpath("boolean(.//h1 | .//main | self::main)")
    )
    if not is_page or not _size(page):
        for element in covered:
            element.set("aria-hidden", "true")
    elif not headed:
        # What is left beside it is the dialog.
        for other in (*page.itersiblings(), *page.itersiblings(preceding=True)):
            if other not in covered and other.tag in ("div", "section"):
                other.set("aria-hidden", "true")


def _is_dialog(element: Element) -> bool:
    is_modal = "modal" in element.get("class", "").split() or element.get("aria-modal") == "true"
    return is_modal or element.get("role") in _DIALOG_ROLES


def _content(root: Element) -> Element:
    for path in ("//main[not(@hidden)] | //*[@role='main']", "//article[not(ancestor::article)]"):
        found = root.xpath(path)
        # A lone article may be only a teaser beside the text.
        if len(found) == 1 and (found[0].tag != "article" or 2 * _size(found[0]) > _size(root)):
            return found[0]
    return root


def _size(element: Element) -> int:
    return len(_text(element, framed=True))


def _is_left_out(element: Element, framed: bool) -> bool:
    tag, get = element.tag, element.get
    # Scripts show a page that is hidden as a whole, once it has loaded.
    if tag in ("html", "body"):
        return False
    hidden = get("hidden") not in (None, "until-found") or get("aria-hidden") == "true"
    if tag in _UNSEEN or hidden or _HIDING.search(get("style", "")):
        return True
    if not framed:
        return False
    if get("role") in _DIALOG_ROLES:
        return True
    if _CONSENT.search(f"{get('id', '')} {get('class', '')}"):
        return not element.xpath("boolean(.//h1 | .//main | .//article | self::main)")
    # Within the content, a header has the heading and a footer has the notes.
    outside = (
        tag in _FRAME and next(element.iterancestors("article", "main", "section"), None) is None
    )
    heads = tag == "header" and element.find(".//h1") is not None and element.find(".//a") is None
    return tag in _CONTROLS or get("role") in _FRAME_ROLES or (outside and not heads)


def _text(content: Element, framed: bool) -> str:
    from lxml import etree

    page = _Page()
    walk = etree.iterwalk(content, events=("start", "end"))
    left_out = None
    for event, element in walk:
        if event == "start" and _is_left_out(element, framed):
            left_out = element
            walk.skip_subtree()
        elif event == "start":
            page.enter(element)
            page.write(element.text)
        else:
            if element is not left_out:
                page.leave(element)
            if element is not content:
                page.write(element.tail)
    return typography.with_superscripts("".join(page.parts)).strip()


class _Page:
    """Text, with the strongest gap that the tags between two pieces ask for."""

    def __init__(self) -> None:
        self.parts: list[str] = []
        self._gap = ""
        self._preformatted = 0
        # A cell or an item that has only just opened keeps its first paragraph on its line.
        self._opened = False
        # For each open element: whether its text is in the Symbol font, and whether it is raised.
        self._styles = [(False, False)]

    def enter(self, element: Element) -> None:
        tag, style, (is_symbol, is_raised) = element.tag, element.get("style", ""), self._styles[-1]
        if font := (found[1] if (found := _FONT.search(style)) else element.get("face")):
            is_symbol = typography.is_symbol_font(font)
        self._styles.append((is_symbol, is_raised or tag == "sup" or bool(_RAISING.search(style))))
        self._preformatted += tag == "pre"
        if tag == "br":
            self._widen("\n\n" if self._gap == "\n" else "\n")
        elif tag in _LINES or tag in ("td", "th"):
            self._widen("\n" if tag in _LINES else "\t")
            self._opened = True
        elif tag == "tr" or (tag in _BLOCKS and not self._opened):
            self._widen("\n\n")

    def leave(self, element: Element) -> None:
        tag, parent = element.tag, element.getparent()
        self._styles.pop()
        self._preformatted -= tag == "pre"
        last = element.getnext() is None and not (element.tail or "").strip()
        if tag in _BLOCKS and not (
            last and parent is not None and parent.tag in ("td", "th", "li")
        ):
            self._widen("\n\n")

    def write(self, text: str | None) -> None:
        text = (text or "").replace("\xad", "")
        if not self._preformatted:
            text = _SPACES.sub(" ", text)
        words = text.strip("\n") if self._preformatted else text.strip()
        if text[:1].isspace() and not words.startswith(text[0]):
            self._widen("\n" if self._preformatted else " ")
        if words:
            is_symbol, is_raised = self._styles[-1]
            shown = typography.from_symbol_font(words) if is_symbol else words
            self.parts += [self._gap, typography.raised(shown) if is_raised else shown]
            self._gap, self._opened = "", False
            if text[-1] != words[-1]:
                self._gap = "\n" if self._preformatted else " "

    def _widen(self, gap: str) -> None:
        self._gap = max(self._gap, gap, key=_GAPS.index)
