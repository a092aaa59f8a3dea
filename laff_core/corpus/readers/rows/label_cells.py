"""A document's labels as other tools write them: their list forms, qualifiers and authorities."""

import ast
import html
import json
import re
import warnings
from collections.abc import Callable, Iterator, Sequence

from laff_core.corpus import mesh_headings
from laff_core.corpus.list_cells import written_list
from laff_core.corpus.readers.options import NO_SEPARATOR
from laff_core.corpus.readers.rows import values
from laff_core.corpus.readers.rows.separators import Known, Lists, id_in

# As R and Python print a collection.
_CALL = re.compile(r"(?:c|list|set|frozenset|array)\((.*?)(?:, dtype=[^()]*)?\)", re.S)
_STRING_TYPE = re.compile(r"""np\.str_\(('[^']*'|"[^"]*")\)|(?<=[\[({ ])u(?=['"])""")
_BRACKETED = re.compile(r"\[[^\[\]]*\]|\([^()]*\)|\{[^{}]*\}")
_ASIDE = re.compile(r"""\([^,;|"']+\)""")
_SEVERAL = re.compile(r"[\[{][^,;|]*[,;|]")
_QUOTED = re.compile(r""""[^"]+"|'[^']+'|“[^“”]+”|‘[^‘’]+’|„[^„“]+“|<[^<>:]+>""")
_ENTITY = re.compile(r"&(?:amp|lt|gt|quot|apos|nbsp|#\d{2,5}|#x[0-9a-fA-F]{2,4});")
# DSpace's value::authority::confidence, or a name with its URI or its number in a catalogue.
_AUTHORITY = re.compile(
    r"::(?:(?:virtual::)?(?P<key>(?>(?:[^:]|:(?!:))*))::(?:-1|0|[1-6]00)|(?P<uri>https?://\S++))$"
    r"|\s[(\[<](?P<aside>https?://[^\s()\[\]<>]++)[)\]>]$"
    r"|\s(?P<number>\([A-Z]{2}-\w++\)[\w-]++)$"
)
# The keys under which annotation tools list what was chosen, and under which others name a label.
_LISTING = ("choices", "labels", "taxonomy")
_NAMING = ("value", "tag", "term", "keyword", "subject", "descriptor", "preflabel", "display_name")
_BITS = frozenset(("0", "1", "0.", "1.", "0.0", "1.0", "true", "false"))
_DEEPEST, _LONGEST_LITERAL = 5, 20_000


class LabelCells(Lists):
    """Splits and cleans the cells of labels. A label that the vocabulary has is left as it is."""

    def __init__(
        self,
        columns: Sequence[str],
        sample: Sequence[object],
        separator: str | None,
        known: Known | None,
    ) -> None:
        self._known, self._verbatim = known, separator == NO_SEPARATOR
        self._asked_separator = separator
        sample = [_unescaped(x) for x in sample if not values.is_blank(x)]
        texts = [x.strip() for x in sample if isinstance(x, str)]
        # Among plain cells, one in brackets is a name, unless some such cell lists several.
        enclosed = [x for x in texts if _BRACKETED.fullmatch(x) and not self._is_known(x)]
        # Round brackets alone make no list, as in "(none)".
        usual = 2 * len(enclosed) > len(texts) and not all(map(_ASIDE.fullmatch, enclosed))
        self._bracketed = usual or any(map(_SEVERAL.match, enclosed))
        super().__init__("labels", sample, separator, known)
        lists = [[str(x).strip() for x in self._items(cell)] for cell in sample]
        self.multi_hot = _are_multi_hot(lists)
        names = [x for items in lists for x in items]
        self._mesh = not self._verbatim and mesh_headings.are_headings(columns, names)

    def split(self, value: object, on_cut: Callable[[str], None] | None = None) -> list[str]:
        """`on_cut` is told of each item that loses what may have been part of its name."""
        items = self._items(_unescaped(value) if not self._is_known(value) else value)
        ids = (values.identifier(self._cleaned(item, on_cut), "labels") for item in items)
        return [id_ for id_ in ids if id_]

    def _items(self, value: object) -> list[object]:
        if not isinstance(value, str):
            return list(_flattened(value))
        if (listed := self._listed(cell := value.strip())) is not None:
            return list(_flattened(listed))
        return [self._unquoted(piece.strip()) for piece in self._separated(cell)]

    def _listed(self, cell: str) -> Sequence[object] | None:
        if (written := written_list(cell)) is not None or self._verbatim:
            return written
        if cell == "character(0)":
            return []
        if ";#" in cell and not cell.startswith("#"):
            # SharePoint's lists, where each name may follow its number.
            parts = cell.strip(";#").split(";#")
            return parts[1::2] if all(x.lstrip("-").isdecimal() for x in parts[::2]) else parts
        call = _CALL.fullmatch(cell) if cell.endswith(")") else None
        body = call[1].strip() if call else cell
        enclosed = body[:1] + body[-1:] in ("[]", "()", "{}")
        if not (call or enclosed or body.startswith(("'", '"'))) or self._is_known(cell):
            return None
        if enclosed and ":" in body and (literal := _literal(body)) is not None:
            return [literal]
        inner = body[1:-1] if enclosed else body
        printed = written_list(_STRING_TYPE.sub(lambda x: x[1] or "", f"[{inner}]"))
        if printed is not None and (call or self._bracketed or not inner.strip().isdecimal()):
            return printed
        return self._bare_items(inner) if self._bracketed and _BRACKETED.fullmatch(cell) else None

    def _bare_items(self, inner: str) -> list[str]:
        mark = self._asked_separator or next((x for x in "|;" if x in inner), None)
        pieces = inner.split(mark) if mark else self._by_vocabulary(inner) or self._at_commas(inner)
        return [self._unquoted(piece.strip()) for piece in pieces]

    def _unquoted(self, name: str) -> str:
        quoted = not self._verbatim and _QUOTED.fullmatch(name) and not self._is_known(name)
        return name[1:-1] if quoted else name

    def _cleaned(self, item: object, on_cut: Callable[[str], None] | None) -> object:
        if not isinstance(item, str) or self._verbatim or len(item) > _LONGEST_LITERAL:
            return item
        name, key, is_sure = item.strip(), None, True
        if ("::" in name or " " in name) and (found := _AUTHORITY.search(name)) and found.start():
            name, key = name[: found.start()].strip(), found[found.lastgroup or 0]
            # A path such as Drinks::Wine::100 looks the same as a name with DSpace's authority.
            is_sure = found.lastgroup != "key" or "://" in key
        if self._mesh:
            name = mesh_headings.descriptor(name)
        if name == item or self._is_known(item):
            return item
        if key and self._is_known(key):
            return key
        if on_cut and not is_sure:
            on_cut(item.strip())
        return name

    def _is_known(self, value: object) -> bool:
        return bool(self._known and isinstance(value, str) and self._known(value.strip()))


def _unescaped(value: object) -> object:
    """The semicolon of &amp; separates nothing."""
    if isinstance(value, str) and "&" in value and not value.startswith("["):
        return _ENTITY.sub(lambda entity: html.unescape(entity[0]), value)
    return value


def _literal(cell: str) -> object:
    """An object or a list of them, as JSON or Python writes it. Nothing is run."""
    try:
        return json.loads(cell)
    except (ValueError, RecursionError):
        if len(cell) > _LONGEST_LITERAL or "':" not in cell:
            return None
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return ast.literal_eval(cell)
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return None


def _flattened(value: object, depth: int = 0) -> Iterator[object]:
    if depth > _DEEPEST or not isinstance(value, list | dict):
        yield value
    elif isinstance(value, dict):
        inner = _content(value)
        yield from [value] if inner is value else _flattened(inner, depth + 1)
    elif depth and [*map(type, value)] == [int, int, str]:
        # A marked span: its start, its end and its label.
        yield value[2]
    else:
        for item in value:
            yield from _flattened(item, depth + 1)


def _content(item: dict[str, object]) -> object:
    by_name = {str(name).lower(): value for name, value in item.items()}
    for name in _LISTING:
        if isinstance(listed := by_name.get(name), list):
            # A taxonomy gives the whole path to each choice.
            return [x[-1] if isinstance(x, list) and x else x for x in listed]
    if (id_ := id_in(item)) is not item:
        return id_
    if named := [by_name[name] for name in _NAMING if not values.is_blank(by_name.get(name))]:
        return named[0]
    if all(x in (0, 1) for x in item.values()):
        return [name for name, applies in item.items() if applies]
    return [*item.values()] if all(isinstance(x, list) for x in item.values()) else item


def _are_multi_hot(lists: Sequence[Sequence[str]]) -> bool:
    lists = [items for items in lists if items]
    lengths = {*map(len, lists)}
    if len(lengths) != 1 or not all(x.lower() in _BITS for items in lists for x in items):
        return False
    return lengths != {1} and (lengths != {2} or len({*map(tuple, lists)}) > 1)
