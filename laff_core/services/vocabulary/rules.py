"""Checking the rules for suggestions that a person gives, against the vocabulary."""

from typing import Any

from laff_core.errors import InputError
from laff_core.services.setting_values import checked_list, checked_switch
from laff_core.services.state.edition import current_edition
from laff_core.services.vocabulary.service import Vocabulary
from laff_core.store.project_store import ProjectStore

MOST_LABELS = 1000


def checked_rule(store: ProjectStore, name: str, value: Any) -> Any:
    """A rule's value as it is stored, from Python's or from the text that a command gives."""
    text = "" if value is None else str(value).strip().lower()
    if name == "most_specific":
        return checked_switch(name, value)
    if name == "max_labels":
        if text and not (text.isdecimal() and len(text) < 9 and 0 < int(text) <= MOST_LABELS):
            raise InputError(
                f"max_labels is a whole number from 1 to {MOST_LABELS:,}, or empty for no limit, "
                f"not {value!r}."
            )
        return int(text) if text else None
    # What a rule names already may since have left the vocabulary.
    kept = getattr(store.settings(), name)
    find = _collection if "collections" in name else label_in_use
    return list(
        dict.fromkeys(x if x in kept else find(store, x) for x in checked_list(name, value))
    )


def label_in_use(store: ProjectStore, reference: str) -> str:
    """The id of the label that an id or a name stands for."""
    if (id := Vocabulary(store).find(reference)) is None:
        raise InputError(f"{reference[:100]!r} is not the id or name of one label in use.")
    return id


def _collection(store: ProjectStore, name: str) -> str:
    known = sorted(current_edition(store).original.collections)
    if name not in known:
        advice = f"Use one such as: {', '.join(known[:8])}." if known else "It has none."
        raise InputError(f"The vocabulary has no collection called {name[:100]!r}. {advice}")
    return name
