"""What a user can say about a file, where its reader would otherwise work it out."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Literal

from laff_core.corpus.records import Label
from laff_core.errors import InputError

# "labels" settles rows that could be either. "text" passes over documents' labels and splits.
Wanted = Literal["anything", "labels", "text"]
Kind = Literal["documents", "labels"]

FIELDS: Mapping[Kind, tuple[str, ...]] = {
    "documents": (
        "id",
        "title",
        "text",
        "labels",
        "labels_complete",
        "split",
        "date",
        "assignee",
        "language",
    ),
    "labels": tuple(x.name for x in fields(Label) if x.name not in ("language", "translations")),
}
# The separator of a column that has one label in each cell.
NO_SEPARATOR = "none"

_SPELLED = {
    "tab": "\t",
    "\\t": "\t",
    "newline": "\n",
    "\\n": "\n",
    "space": " ",
    "comma": ",",
    "semicolon": ";",
}


@dataclass(frozen=True)
class ReadOptions:
    """Everything is optional, and what does not apply to a format is passed over."""

    # Each field, and the names or numbers of its columns. No columns switches the field off.
    columns: Mapping[str, Sequence[str]] = field(default_factory=dict)
    sheet: str | None = None
    encoding: str | None = None
    language: str | None = None
    # Taken where the file has it, while a missing `language` is an error.
    usual_language: str | None = None
    # Whether that is only a default, to which a table's plain column of names does not give way.
    provisional_language: bool = False
    # Between the labels in a cell.
    separator: str | None = None
    # Between the cells in a row.
    delimiter: str | None = None
    # Cells that count as empty, such as NA or [].
    missing: Collection[str] = ()
    # Whether HTML in a row's title and text is removed.
    strip_markup: bool = False
    # Whether the project has a label with this id, URI or name.
    known_label: Callable[[str], bool] | None = None
    # The project's fields, which are not taken for labels. None where no labels will be stored.
    known_fields: Collection[str] | None = None

    def __post_init__(self) -> None:
        known = dict.fromkeys((*FIELDS["documents"], *FIELDS["labels"]))
        for name in self.columns.keys() - known.keys():
            raise InputError(f"There is no field called {name!r}. Use one of: {', '.join(known)}.")
        columns = {
            name: (names,) if isinstance(names, str) else tuple(names)
            for name, names in self.columns.items()
        }
        object.__setattr__(self, "columns", columns)
        missing = [self.missing] if isinstance(self.missing, str) else self.missing
        object.__setattr__(self, "missing", tuple(value.strip() for value in missing))
        for name in ("separator", "delimiter"):
            given = getattr(self, name) or None
            object.__setattr__(self, name, given and _SPELLED.get(given.lower(), given))
        if self.delimiter and (len(self.delimiter) != 1 or self.delimiter in '"\r\n'):
            raise InputError(
                f"{self.delimiter!r} cannot separate cells. Give one character, or the word tab."
            )
        try:
            "a".encode(self.encoding or "utf-8")
        except (LookupError, ValueError):
            raise InputError(
                f"There is no encoding called {self.encoding!r}. "
                "Use a name such as utf-8, windows-1252 or shift-jis."
            ) from None


AUTOMATIC = ReadOptions()
