"""Keeps text apart from a spreadsheet's formulas and their errors."""

import re

_ERRORS = ("#N/A", "#NAME?", "#REF!", "#VALUE!", "#DIV/0!", "#NUM!", "#NULL!")
# Spreadsheets run a cell that starts so, some after trimming it. An apostrophe stops them.
_NOT_TEXT = re.compile(rf"'*(?:\s*[=+\-@]|[\t\r\n]|(?:{'|'.join(map(re.escape, _ERRORS))})\Z)")


class FailedFormula(str):
    """A cell that holds an error such as #N/A, and not a text that reads the same."""


class UncomputedFormula(str):
    """An empty cell, in place of a formula that was saved without its value."""


def needs_guard(cell: str) -> bool:
    """Whether a spreadsheet would take this for a formula or an error."""
    return _NOT_TEXT.match(cell) is not None


def guarded(cell: str) -> str:
    """The cell in a form that every spreadsheet takes for text."""
    return f"'{cell}" if needs_guard(cell) else cell


def unguarded(cell: str) -> str:
    """The reverse of `guarded`. An error that has no guard is a real one."""
    if cell.startswith("'") and needs_guard(cell):
        return cell[1:]
    return FailedFormula(cell) if cell.startswith("#") and cell in _ERRORS else cell
