"""Switches and lists among a project's settings, from Python's values or a command's text."""

from laff_core.corpus.list_cells import split_list
from laff_core.engine.settings import TRUTHS
from laff_core.errors import InputError


def checked_switch(name: str, value: object) -> bool:
    """Nothing counts as off."""
    if (text := str(value or False).strip().lower()) not in TRUTHS:
        raise InputError(f"{name} is true or false, not {value!r}.")
    return TRUTHS[text]


def checked_list(name: str, value: object) -> list[str]:
    """The distinct items of a list, or of "a|b"."""
    given = split_list(value) if isinstance(value, str) else value or []
    if not isinstance(given, list | tuple) or not all(isinstance(x, str) for x in given):
        raise InputError(f"Give {name} as a list of names, not as {value!r}.")
    return list(dict.fromkeys(given))
