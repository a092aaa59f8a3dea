"""The values in a row, as text, ids and truths."""

import math
import re
from collections.abc import Mapping, Sequence
from datetime import date, time, timedelta
from decimal import Decimal
from typing import NamedTuple
from uuid import UUID

from laff_core.corpus.formulas import FailedFormula
from laff_core.corpus.readers import limits
from laff_core.corpus.records import Split

SPLITS: Mapping[str, Split] = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("dev", "development", "validation", "validate", "valid", "val"), "dev"),
    **dict.fromkeys(("test", "testing"), "test"),
    "inbox": "inbox",
}
TRUTHS = {
    **dict.fromkeys(("true", "yes", "y", "1", "1.0", "x", "wahr", "vrai", "tosi", "ja"), True),
    **dict.fromkeys(("false", "no", "n", "0", "0.0", "falsch", "faux", "epätosi", "nein"), False),
}
# What R, SQL, pandas and people write for no value. Each may also be a real one, as NA is Namibia.
PLACEHOLDERS = frozenset(
    ("NA", "N/A", "n/a", "n.a.", "<NA>", "NULL", "null", "NaN", "nan", "None", "\\N", "-", "?")
)
# Columns, separators and the order of dates are worked out from this many rows.
SAMPLE_ROWS = 1000
_BRACKETED = re.compile(r"<[a-z][a-z\d+.-]+:[^\s<>]+>", re.I)


class Row(NamedTuple):
    """Values by the names of their columns, and a place such as "line 3"."""

    values: Mapping[str, object]
    where: str
    # The id to fall back on, where the row is a whole file.
    file_id: str = ""
    # Of a table, as they are in the file.
    cells: Sequence[object] = ()
    # Whether it is a whole document, even where another row has the same text.
    whole: bool = False

    def __str__(self) -> str:
        return " · ".join(str(x)[:60] for x in self.values.values() if not is_blank(x))


class Missing(str):
    """An empty cell, in place of a value that the user has said to stand for none."""


class RowError(Exception):
    """What is wrong with a row. The caller knows where the row is."""


def is_missing(value: object) -> bool:
    return value is None or (isinstance(value, float) and math.isnan(value))


def is_blank(value: object) -> bool:
    return is_missing(value) or (isinstance(value, str) and (not value or value.isspace()))


def is_placeholder(value: object) -> bool:
    return isinstance(value, str) and len(value) < 10 and value.strip() in PLACEHOLDERS


def is_tick(value: object) -> bool:
    """Some tables have a column for each label, with 1 or x where it applies."""
    return str(value).strip().lower() in TRUTHS


def refuse_formula_error(value: object, field: str) -> None:
    if isinstance(value, FailedFormula):
        raise RowError(f"its {field} is the spreadsheet error {value}. Correct the cell.")


def text(value: object, field: str) -> str:
    """A list of strings is taken for paragraphs."""
    if is_missing(value):
        return ""
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        value = "\n".join(value)
    if isinstance(value, bool) or not isinstance(value, str | int | float | Decimal | date):
        raise RowError(f"its {field} is not text. Write it as one string.")
    return _whole_characters(str(value), field)


def identifier(value: object, field: str) -> str:
    if isinstance(value, str):
        if limits.is_long_name(value := value.strip()):
            raise RowError(
                f"a value in {field} has more than {limits.LONGEST_NAME:,} bytes, "
                "which is the limit. Check that it is in the right column."
            )
        return _whole_characters(value[1:-1] if _BRACKETED.fullmatch(value) else value, field)
    if is_missing(value):
        return ""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, int | float | Decimal | UUID) and not isinstance(value, bool):
        return str(value)
    if isinstance(value, date | time | timedelta):
        raise RowError(
            f"its {field} has become a date or a time ({value}). "
            "Format the column as text, and type the value again."
        )
    raise RowError(f"{str(value)[:40]} is not valid in {field}. Use a string or a number.")


def truth(value: object, field: str, default: bool) -> bool:
    if is_blank(value):
        return default
    if (found := TRUTHS.get(str(value).strip().lower())) is None:
        raise RowError(f"{field} is {str(value)[:40]!r}. Use true or false.")
    return found


def _whole_characters(value: str, field: str) -> str:
    if not value.isascii():
        try:
            value.encode()
        except UnicodeEncodeError as error:
            half = ascii(value[error.start]).strip("'")
            message = f"its {field} holds half a character ({half}). Complete it or remove it."
            raise RowError(message) from None
    return value
