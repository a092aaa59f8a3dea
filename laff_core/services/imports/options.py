"""What a caller may choose about an import."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, Literal, get_args

from laff_core.corpus.readers import ReadOptions
from laff_core.corpus.records import Split
from laff_core.errors import InputError
from laff_core.services.writing.checks import check_text, checked_day

# Each field, and the column or columns that it is read from.
ColumnChoices = Mapping[str, Sequence[str]]


@dataclass(frozen=True, slots=True)
class ImportOptions:
    """The choices of one import. Each is plain JSON, so that a job can carry it."""

    # For labelled documents. None takes the file's own split, else the automatic one.
    split: Split | Literal["date"] | None = None
    # Where a split by date cuts. Without either, dev and test get the newest tenths.
    dev_from: str | None = None
    test_from: str | None = None
    assignee: str | None = None
    # What becomes of labels that the vocabulary lacks. With neither, they stop the import.
    add_labels: bool = False
    drop_labels: bool = False
    # Read the text alone, so that new documents go to the inbox.
    ignore_labels: bool = False
    # The same, but keep each document's labels in its field `hints`.
    hints: bool = False
    # Withdraw the labels that an earlier edition of the vocabulary had, and this one lacks.
    retire_missing: bool = False
    skip_rejected: bool = False
    # A file that has a stored document's name and other text is added, and replaces nothing.
    keep_both: bool = False
    # A row without an id updates the stored document whose text it nearly has.
    match_similar: bool = False
    # Refuse to change the vocabulary, or any document outside the inbox. Curators import so.
    inbox_only: bool = False
    # How to read the documents or, if there are none, the vocabulary.
    columns: ColumnChoices = field(default_factory=dict)
    sheet: str | None = None
    encoding: str | None = None
    delimiter: str | None = None
    separator: str | None = None
    # Cells that count as empty, such as NA or [].
    missing: Sequence[str] = ()
    strip_markup: bool = False
    # Which of a vocabulary's languages to take. None is the project's, where the file has it.
    language: str | None = None
    vocabulary_columns: ColumnChoices = field(default_factory=dict)
    vocabulary_sheet: str | None = None

    def __post_init__(self) -> None:
        if self.split not in (None, "date", *get_args(Split)):
            raise InputError(
                f"There is no split called {self.split!r}. Use train, dev, test or date."
            )
        check_text("An import", "assignee", self.assignee or "")
        if self.add_labels and self.drop_labels:
            raise InputError("Unknown labels can be added or dropped, but not both. Choose one.")
        cuts = [checked_day(cut) for cut in (self.dev_from, self.test_from) if cut]
        if cuts and self.split not in (None, "date"):
            raise InputError(f"Documents go either to {self.split} or by date. Choose one.")
        if len(cuts) == 2 and cuts[0] >= cuts[1]:
            raise InputError("Dev has to start before test does. Change one of the two dates.")

    @classmethod
    def of(cls, choices: Mapping[str, Any]) -> "ImportOptions":
        names = [option.name for option in fields(cls)]
        for name in choices.keys() - names:
            raise InputError(f"An import has no option {name!r}. Use: {', '.join(names)}.")
        return cls(**choices)

    @property
    def by_date(self) -> bool:
        return bool(self.split == "date" or self.dev_from or self.test_from)

    @property
    def fixed_split(self) -> Split | None:
        return None if self.split == "date" else self.split

    def for_documents(
        self, usual_language: str, known_label: Callable[[str], bool] | None = None
    ) -> ReadOptions:
        return ReadOptions(
            columns=self.columns,
            sheet=self.sheet,
            encoding=self.encoding,
            delimiter=self.delimiter,
            separator=self.separator,
            missing=self.missing,
            strip_markup=self.strip_markup,
            language=self.language,
            usual_language=usual_language,
            known_label=known_label,
        )

    def for_vocabulary(self, usual_language: str, alone: bool) -> ReadOptions:
        own = self if alone else ImportOptions()
        return ReadOptions(
            columns={**own.columns, **self.vocabulary_columns},
            sheet=self.vocabulary_sheet or own.sheet,
            encoding=own.encoding,
            delimiter=own.delimiter,
            separator=own.separator,
            missing=own.missing,
            language=self.language,
            usual_language=usual_language,
        )
