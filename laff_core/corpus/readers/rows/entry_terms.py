"""Rows of a thesaurus that only lead to another: "bee honey USE honey"."""

from collections.abc import Callable, Sequence

from laff_core.corpus.readers.rows import fields, values
from laff_core.corpus.readers.rows.values import Row

_USE = ("use", "useinstead", "see")
# EuroVoc's export has the word USE in one column, and the preferred term in another.
_RELATION, _PREFERRED = ("relations", "relation"), ("pt", "preferredterm")


class EntryTerms:
    """Tells which rows are such terms. `columns` are those that say so, if the table has any."""

    def __init__(
        self, free: Sequence[str], rows: Sequence[Row], is_term: Callable[[str], bool]
    ) -> None:
        use, relation, preferred = (
            next((x for x in free if fields.plain(x) in names), None)
            for names in (_USE, _RELATION, _PREFERRED)
        )
        self.columns: tuple[str, ...] = ()
        if relation and preferred:
            self.columns = (preferred, relation)
        elif use:
            # A column of that name may as well hold notes on usage.
            targets = list(filter(None, (_cell(row, use) for row in rows)))
            self.columns = (use,) if 2 * sum(map(is_term, targets)) > len(targets) else ()

    def preferred(self, row: Row) -> str | None:
        """The name or id that a row leads to, or None if it is a label itself."""
        target, relation, *_ = [*(_cell(row, name) for name in self.columns), "", ""]
        if len(self.columns) == 2:
            return target if relation.upper() == "USE" else None
        return target or None


def _cell(row: Row, column: str) -> str:
    value = row.values.get(column)
    return "" if values.is_blank(value) else " ".join(str(value).split())
