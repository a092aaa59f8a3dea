"""Checking the rules for suggestions that a person gives, against the vocabulary."""

from typing import Any

from laff_core.corpus.list_cells import split_list
from laff_core.errors import InputError
from laff_core.services.state.edition import current_edition
from laff_core.services.vocabulary.service import Vocabulary
from laff_core.store.project_store import ProjectStore

MOST_LABELS = 1000
_SWITCH = {"true": True, "yes": True, "on": True, "1": True}
_SWITCH |= {"false": False, "no": False, "off": False, "0": False, "": False}


def checked_rule(store: ProjectStore, name: str, value: Any) -> Any:
    """A rule's value as it is stored, from Python's or from the text that a command gives."""
    text = "" if value is None else str(value).strip().lower()
    if name == "most_specific":
        if text not in _SWITCH:
            raise InputError(f"most_specific is true or false, not {value!r}.")
        return _SWITCH[text]
    if name == "max_labels":
        if text and not (text.isdecimal() and len(text) < 9 and 0 < int(text) <= MOST_LABELS):
            raise InputError(
                f"max_labels is a whole number from 1 to {MOST_LABELS:,}, or empty for no limit, "
                f"not {value!r}."
            )
        return int(text) if text else None
    given = split_list(value) if isinstance(value, str) else value or []
    if not isinstance(given, list | tuple) or not all(isinstance(x, str) for x in given):
        raise InputError(f"Give {name} as a list of texts, not as {value!r}.")
    # What a rule names already may since have left the vocabulary.
    kept, find = getattr(store.settings(), name), _collection if "collections" in name else _label
    return list(dict.fromkeys(x if x in kept else find(store, x) for x in given))


def _label(store: ProjectStore, reference: str) -> str:
    if (id := Vocabulary(store).find(reference)) is None:
        raise InputError(f"{reference[:100]!r} is not the id or name of one label in use.")
    return id


def _collection(store: ProjectStore, name: str) -> str:
    known = sorted(current_edition(store).original.collections)
    if name not in known:
        advice = f"Use one such as: {', '.join(known[:8])}." if known else "It has none."
        raise InputError(f"The vocabulary has no collection called {name[:100]!r}. {advice}")
    return name
