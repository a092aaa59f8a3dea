"""A project's settings: their keys, and their switches and lists from Python's values or text."""

from laff_core.corpus.list_cells import split_list
from laff_core.engine.settings import TRUTHS
from laff_core.errors import InputError

# Each rule for suggestions by its key, and what it is called.
RULES = {
    "exclude": "labels that are never suggested",
    "exclude_branches": "branches that are never suggested",
    "exclude_collections": "collections that are never suggested",
    "max_labels": "most labels to select",
    "most_specific": "rule against a term with its broader term",
}
# The same for all that `laff configure` sets.
CHOICES = {
    "language": "language",
    "segmenter": "segmenter",
    "strategy": "strategy",
    "rare": "rare-label dial",
    "more": "fewer/more control",
    "uri_prefix": "URI prefix",
    "subject_scheme": "vocabulary's code in MARC",
    "learn_fields": "fields that models learn from",
    "figures_by_person": "figures by person",
    **RULES,
}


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
