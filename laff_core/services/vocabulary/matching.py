"""Which label a file means, when it gives an id, a URI, a notation or a name."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from urllib.parse import unquote

from laff_core.corpus.records import decode_translations
from laff_core.store.labels import StoredLabel

_WEB_ADDRESS = re.compile(r"https?://(.+?)/?", re.IGNORECASE)

Keys = Callable[[StoredLabel], Iterable[str]]


class LabelMatcher:
    """Finds the label that an id, URI, notation, name or synonym in any language refers to.

    The surest way of matching that finds anything decides. Each index is built when needed.
    """

    def __init__(self, rows: Iterable[StoredLabel]) -> None:
        self._rows = {row.id: row for row in rows}
        self._indexes: dict[Keys, dict[str, list[str]]] = {}

    def find(self, reference: str) -> str | None:
        """The one label that is meant, or None if there are none or several."""
        found = self.candidates(reference)
        return found[0] if len(found) == 1 else None

    def candidates(self, reference: str) -> list[str]:
        found = next(filter(None, self._attempts(reference)), [])
        in_use = [id for id in found if not self._rows[id].withdrawn]
        return in_use or found

    def same_id(self, id: str) -> list[str]:
        """Labels with this id in another form. URIs on different sites never match."""
        if address := _address(id):
            bare = _tail(address)
            return self._look(_addresses, address) or ([bare] if bare in self._rows else [])
        return self._look(_tails, id)

    def _attempts(self, reference: str) -> Iterator[list[str]]:
        bare = reference[1:-1] if reference.startswith("<") and reference[-1] == ">" else reference
        yield [id for id in (reference, bare) if id in self._rows][:1]
        yield list(dict.fromkeys([*self.same_id(bare), *self._look(_notations, reference)]))
        yield self._look(_names, _tidy(reference))
        folded = folded_name(reference)
        yield self._look(_folded_names, folded)
        yield self._look(_folded_ids, folded)
        yield self._look(_folded_synonyms, folded)
        yield self._look(_translated_names, folded)
        yield self._look(_translated_synonyms, folded)

    def _look(self, keys: Keys, key: str) -> list[str]:
        if keys not in self._indexes:
            index: dict[str, list[str]] = {}
            for row in self._rows.values():
                for one in set(keys(row)):
                    index.setdefault(one, []).append(row.id)
            self._indexes[keys] = index
        return self._indexes[keys].get(key, [])


def folded_name(name: str) -> str:
    """A name without its case and spacing. Two labels in use should not share one."""
    return _tidy(name.casefold())


def _address(id: str) -> str | None:
    """A URI without what varies between copies of it: http or https, and a closing slash."""
    match = _WEB_ADDRESS.fullmatch(id)
    return match[1] if match else None


def _tail(address: str) -> str:
    return unquote(re.split("[/#]", address)[-1])


def _tidy(name: str) -> str:
    return unicodedata.normalize("NFC", " ".join(name.split()))


def _is_named(row: StoredLabel) -> bool:
    """A label that documents made has only its id. NA and Na may well be two such labels."""
    return row.origin != "documents" or row.name != row.id


def _addresses(row: StoredLabel) -> Iterable[str]:
    return filter(None, [_address(row.id)])


def _tails(row: StoredLabel) -> Iterable[str]:
    return map(_tail, _addresses(row))


def _notations(row: StoredLabel) -> Iterable[str]:
    return filter(None, [row.notation])


def _names(row: StoredLabel) -> Iterable[str]:
    return [_tidy(row.name)]


def _folded_names(row: StoredLabel) -> Iterable[str]:
    return [folded_name(row.name)] if _is_named(row) else []


def _folded_ids(row: StoredLabel) -> Iterable[str]:
    return [row.id.casefold()] if _is_named(row) else []


def _folded_synonyms(row: StoredLabel) -> Iterable[str]:
    return (folded_name(synonym) for synonym in row.synonyms)


def _translated_names(row: StoredLabel) -> Iterable[str]:
    return (folded_name(x.name) for x in decode_translations(row.translations) if x.name)


def _translated_synonyms(row: StoredLabel) -> Iterable[str]:
    translations = decode_translations(row.translations)
    return (folded_name(synonym) for x in translations for synonym in x.synonyms)
