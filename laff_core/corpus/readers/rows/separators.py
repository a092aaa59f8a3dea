"""How the labels in a cell are separated. The hard case is a comma, which names also have."""

import re
from collections.abc import Callable, Iterable, Sequence

from laff_core.corpus.list_cells import written_list
from laff_core.corpus.readers.options import NO_SEPARATOR
from laff_core.corpus.readers.rows import values

Known = Callable[[str], bool]

_URIS = re.compile(r"(?>(?:(?:<[^<>\s]++>|https?://[^\s|;]++)[\s,;|]*+)+)")
_URI = re.compile(r"<[^<>\s]+>|https?://[^\s|;]+?(?=,?(?:[\s|;]|$)|,https?://)")
_CODE = re.compile(r"[A-Za-z_:]{0,8}\d[\w.:]*+")
_HASHTAG = re.compile(r"#\w+")
# Between two names, and not as in C#, "Part #3" or a URI.
_HASH = re.compile(r"(?<=[\w).])#(?=[^\W\d])|(?<=\d)#(?=\d)")
# What follows a comma, up to the next that is neither in brackets nor in a quoted name.
_PIECE = re.compile(r',(\s*"[^"]*"\s*(?=,|$)|(?>(?:\([^()]*\)|[^,])*))')
_PLAIN = ("|", ";", "\n", "\t")
_MOST_COMMAS_IN_NAME = 5
# The share of the names after a comma that must also come first somewhere.
_RECURRING = 0.2


class Lists:
    """Splits the cells of one field. `doubt` is a cell whose commas could be either."""

    def __init__(
        self, field: str, sample: Iterable[object], separator: str | None, known: Known | None
    ) -> None:
        self._field, self._given, self._known = field, separator is not None, known
        self.doubt: str | None = None
        cells = [x.strip() for x in sample if isinstance(x, str) and x.strip()]
        cells = [x for x in cells if self._listed(x) is None and not _URIS.fullmatch(x)]
        self.separator = separator or self._choose(cells)

    def split(self, value: object) -> list[str]:
        items = self._pieces(value.strip()) if isinstance(value, str) else value
        ids = (
            values.identifier(id_in(item) if isinstance(item, dict) else item, self._field)
            for item in (items if isinstance(items, list) else [items])
        )
        return [id_ for id_ in ids if id_]

    def _pieces(self, cell: str) -> list[object]:
        listed = self._listed(cell)
        return list(self._separated(cell) if listed is None else listed)

    def _listed(self, cell: str) -> Sequence[object] | None:
        """The items of a cell that is a list in some notation."""
        return written_list(cell)

    def _separated(self, cell: str) -> list[str]:
        if self._given:
            return [cell] if self.separator == NO_SEPARATOR else cell.split(self.separator)
        if _URIS.fullmatch(cell):
            return _URI.findall(cell)
        if "|" in cell:
            return [cell] if self._known and self._known(cell) else cell.split("|")
        if settled := self._by_vocabulary(cell):
            return settled
        if self.separator == "|":
            return [cell]
        if re.search(r"[;\n\r\t]", cell):
            return re.split(r"[;\n\r\t]", cell)
        if self.separator == "#":
            return _HASH.split(cell)
        if self.separator == ",":
            return self._at_commas(cell)
        return cell.split() if self.separator == " " else [cell]

    def _choose(self, cells: list[str]) -> str | None:
        several = [cell for cell in cells if not (self._known and self._known(cell))]
        for separator in _PLAIN:
            if any(separator in cell for cell in several):
                return separator
        if self._field == "labels" and _hashes_separate(several):
            return "#"
        with_commas = [cell for cell in several if "," in cell]
        words = [word for cell in cells for word in cell.replace(",", " ").split()]
        codes = all(map(_CODE.fullmatch, words)) or all(map(_HASHTAG.fullmatch, words))
        if not with_commas:
            return " " if codes and any(" " in cell for cell in several) else None
        worded = self._field in ("synonyms", "collections")
        if not worded and (codes or self._commas_separate(cells, with_commas)):
            return ","
        self.doubt = with_commas[0]
        return None

    def _commas_separate(self, cells: list[str], with_commas: list[str]) -> bool:
        """The tail of an inverted name, as in "Infant, Newborn", is not a label elsewhere."""
        if any(map(self._by_vocabulary, with_commas)):
            return True
        if all(re.search(r"[^\W\d],[^\W\d]", cell) for cell in with_commas):
            return True
        first = {cell.partition(",")[0].strip().casefold() for cell in cells}
        later = [x.strip().casefold() for cell in with_commas for x in cell.split(",")[1:]]
        recurring = sum(x in first or bool(self._known and x and self._known(x)) for x in later)
        return recurring >= _RECURRING * len(later)

    def _by_vocabulary(self, cell: str) -> list[str] | None:
        """The pieces, if some way of splitting gives only labels that exist."""
        if self._known is None or not cell:
            return None
        if self._known(cell):
            return [cell]
        for pieces in (cell.split(";"), self._at_commas(cell), cell.split("/"), cell.split()):
            if pieces[1:] and all(self._known(x.strip()) for x in pieces if x.strip()):
                return pieces
        return None

    def _at_commas(self, cell: str) -> list[str]:
        """Pieces that together are a known name stay together."""
        pieces, names, start = _PIECE.findall(f",{cell}"), [], 0
        while start < len(pieces):
            ends = range(min(start + _MOST_COMMAS_IN_NAME + 1, len(pieces)), start + 1, -1)
            whole = (
                end
                for end in ends
                if self._known and self._known(",".join(pieces[start:end]).strip())
            )
            end = next(whole, start + 1)
            names.append(_unquoted(",".join(pieces[start:end]).strip()))
            start = end
        return names


def _hashes_separate(cells: list[str]) -> bool:
    """As doccano writes them. Ids such as onto#Bee and onto#Wax all begin alike."""
    hashed = {cell for cell in cells if _HASH.search(cell)}
    heads = {cell.partition("#")[0] for cell in hashed}
    prefixed = len(heads) == 1 < len(hashed) and hashed == {*cells}
    return bool(hashed) and not prefixed and not any("://" in cell for cell in hashed)


def _unquoted(name: str) -> str:
    return name[1:-1] if name[1:] and name[0] == name[-1] == '"' else name


def id_in(item: dict[str, object]) -> object:
    by_name = {str(name).lower(): value for name, value in item.items()}
    found = (by_name.get(name) for name in ("id", "uri", "ui", "code", "label", "name"))
    return next((value for value in found if not values.is_blank(value)), item)
