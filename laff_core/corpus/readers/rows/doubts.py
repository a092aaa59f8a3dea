"""Cells that were read as they stand and may mean something else, counted for one note a kind."""

from collections import Counter
from collections.abc import Iterator
from shlex import quote

_SHOWN = 4

DAY_OR_MONTH = (
    "{count:,} of the dates, such as {value!r} on {where}, could be day first or month first, so "
    "only the year was kept. Write dates as 2024-02-01."
)
NO_DATE = (
    "{count:,} of the dates, such as {value!r} on {where}, could not be read, and were left out. "
    "Write dates as 2024-02-01."
)
NO_LANGUAGE = (
    "{count:,} of the languages, such as {value!r} on {where}, named no one language, and were "
    "detected instead. Write them as de or ger."
)
PLACEHOLDER = (
    "{count:,} of the values, starting on {where}, were only {values}, and were read as a text or "
    "a label. If that stands for no value, count it as empty ({missing})."
)
EMPTY_LIST = (
    "{count:,} of the documents, starting on {where}, had an empty list of labels, which says that "
    "no label applies. If nobody has labelled them yet, count it as empty ({missing})."
)
MARKUP = (
    "{count:,} of the documents, starting on {where}, had HTML markup such as {value}, which was "
    "kept in their text. To read only the words, remove the markup (--strip-markup)."
)
AUTHORITY = (
    "{count:,} of the labels, such as {value!r} on {where}, were taken for DSpace's "
    "name::authority::confidence, and cut to the name. To keep them whole, give a vocabulary "
    "that lists them."
)
NOT_ACCEPTED = (
    "{count:,} of the rows, starting on {where}, had an answer such as {value!r}, so their labels "
    "were left out. A text that no row accepts a label for goes to the inbox."
)


class Doubts:
    """A kind of doubt is the wording of its note."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()
        self._places: dict[str, str] = {}
        self._values: dict[str, list[str]] = {}

    def add(self, kind: str, value: object, where: str) -> None:
        self._counts[kind] += 1
        self._places.setdefault(kind, where)
        seen = self._values.setdefault(kind, [])
        if len(seen) < _SHOWN and (shown := str(value)[:40]) not in seen:
            seen.append(shown)

    def notes(self) -> Iterator[str]:
        for kind, count in self._counts.items():
            seen = self._values[kind]
            options = (f"--missing {quote(x)}" for x in seen)
            yield kind.format(
                count=count,
                where=self._places[kind],
                value=seen[0].encode(errors="replace").decode(),
                values=" or ".join(seen),
                missing=" ".join(options),
            )
