"""Documents of one import that have an earlier one's id."""

from collections.abc import Iterator
from dataclasses import replace
from shlex import quote

from laff_core.corpus.readers import Repeats
from laff_core.corpus.records import Document
from laff_core.errors import InputError
from laff_core.services.imports.report import Preview
from laff_core.services.phrases import counted
from laff_core.store.staging import Staged

_NOTES = {
    "replace": "{} repeated an earlier id, starting with {}. The last with each id counts.",
    "unite": "{} repeated an earlier one with other labels, starting with {}. It has them all.",
    "separate": "{} had an earlier one's text and other labels, starting with {}. Each is kept.",
}


class RepeatedRows:
    """Settles each repeat as its reader says, and counts them."""

    def __init__(self, preview: Preview) -> None:
        self._preview = preview
        # How many were settled in each way, and the first.
        self._found: dict[str, tuple[int, str]] = {}
        # For each id, the number of each list of labels that it has come with after the first.
        self._numbers: dict[str, dict[frozenset[str], int]] = {}

    def settle(
        self, document: Document, digest: bytes, earlier: Staged, repeats: Repeats, place: str
    ) -> Document:
        """The document to stage. With the same id, it takes the earlier one's place."""
        if digest != earlier.digest:
            self._preview.drops_or_doubles = True
            if repeats.id_column:
                self._preview.clashing_ids = repeats.id_column
                raise InputError(_question(document.id, repeats.id_column, place))
        own, before = frozenset(document.labels or ()), frozenset(earlier.labels or ())
        way = repeats.labels if digest == earlier.digest and own != before else "replace"
        count, first = self._found.get(way, (0, f"{document.id!r} ({place})"))
        self._found[way] = count + 1, first
        if way == "separate":
            numbers = self._numbers.setdefault(document.id, {})
            return replace(
                document, id=f"{document.id} ({numbers.setdefault(own, len(numbers) + 2)})"
            )
        if way == "unite" and before:
            labels = tuple(dict.fromkeys((*(earlier.labels or ()), *(document.labels or ()))))
            complete = earlier.complete and (document.labels_complete or not own)
            return replace(document, labels=labels, labels_complete=complete)
        return document

    def notes(self) -> Iterator[str]:
        for way, (count, first) in self._found.items():
            yield _NOTES[way].format(counted(count, "document"), first)


def _question(id: str, column: str, place: str) -> str:
    return (
        f"{place}: an earlier row has the same {column}, {id!r}, and other text. To keep every "
        "row, choose another column for the id, or none (--column id=). If the last row with each "
        f"id is to count, say so (--column id={quote(column)}). Nothing was imported."
    )
