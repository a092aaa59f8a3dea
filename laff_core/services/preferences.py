"""Checking and storing a project's own choices."""

import re
from typing import Any

from laff_core.corpus.languages import language_name, language_named
from laff_core.corpus.records import UPPER_LEVELS
from laff_core.engine.options import PredictOptions
from laff_core.errors import InputError
from laff_core.segmentation import SEGMENTERS
from laff_core.segmentation.availability import check_ready
from laff_core.services.documents import Documents
from laff_core.services.models.service import Models
from laff_core.services.record_fields import RecordFields
from laff_core.services.setting_values import CHOICES, RULES, checked_list, checked_switch
from laff_core.services.vocabulary.rules import checked_rule
from laff_core.services.writing.backlog import forget_predictions
from laff_core.store import predictions
from laff_core.store.project_store import ProjectSettings, ProjectStore
from laff_core.store.workspace import Database

# Each adds features to the ranker, which has few documents to fit them on.
MOST_LEARNED_FIELDS = 10


def configure(store: ProjectStore, choices: dict[str, Any]) -> None:
    """Check and store choices. A new segmenter or language applies only to what comes next."""
    checked = {name: _checked(store, name, value) for name, value in choices.items()}
    if checked.keys() & {"language", "segmenter"}:
        now = store.settings()
        check_ready(checked.get("segmenter", now.segmenter), checked.get("language", now.language))
    if _changes_selection(checked, store.settings()):
        # In steps first, which leaves the transaction below little to delete.
        forget_predictions(store, store.write)
    if checked:
        with store.write() as db:
            if _changes_selection(checked, store.settings(db)):
                predictions.forget_project(db, store.id)
            change_settings(store, db, **checked)


def _changes_selection(choices: dict[str, Any], now: ProjectSettings) -> bool:
    """Whether the stored suggestions would no longer hold."""
    return any(choices[x] != getattr(now, x) for x in choices.keys() & {"strategy", "more", *RULES})


def change_settings(store: ProjectStore, db: Database, **choices: Any) -> None:
    """Store choices that have been checked, and put those that differ in History."""
    now = store.settings(db)
    changed = {name: value for name, value in choices.items() if value != getattr(now, name)}
    if "language" in choices:
        store.change(db, language_settled=True)
    if changed:
        store.change(db, **changed)
        phrases = (
            f"the {CHOICES[name]} from {_in_words(name, getattr(now, name))} "
            f"to {_in_words(name, value)}"
            for name, value in changed.items()
        )
        store.record_event(db, "settings", f"Changed {', and '.join(phrases)}.")


def exclude_upper_levels(store: ProjectStore, db: Database) -> None:
    """Make it a rule not to suggest the labels that only head others. An admin may undo that."""
    excluded = dict.fromkeys([*store.settings(db).exclude_collections, UPPER_LEVELS])
    change_settings(store, db, exclude_collections=list(excluded))


def _in_words(name: str, value: Any) -> str:
    if name in ("rare", "more"):
        return f"{value:g}"
    if isinstance(value, list):
        return ", ".join(value) or "none"
    if isinstance(value, bool):
        return "on" if value else "off"
    if name == "language":
        return language_name(value)
    return str(value or ("each model's own" if name == "strategy" else "none"))


def _checked(store: ProjectStore, name: str, value: Any) -> Any:
    if name == "language":
        return language_named(str(value))
    if name == "segmenter":
        return _one_of(name, value, list(SEGMENTERS))
    if name == "strategy":
        # None leaves it to each model.
        return _one_of(name, value, list(Models(store).load().strategies)) if value else None
    if name == "rare":
        try:
            return PredictOptions(rare=float(value)).rare
        except (TypeError, ValueError):
            raise InputError(f"The dial takes a number from 0 to 1, not {value!r}.") from None
    if name == "more":
        try:
            # Adding 0 turns -0 into 0.
            return PredictOptions(more=float(value)).more + 0
        except (TypeError, ValueError):
            raise InputError(f"Fewer/more takes a number from -1 to 1, not {value!r}.") from None
    if name == "uri_prefix":
        prefix = str(value or "").strip()
        if prefix and not re.fullmatch(r"[A-Za-z][A-Za-z0-9+.-]*:\S*", prefix):
            raise InputError(f"{prefix!r} does not start a URI, as http://example.org/terms/ does.")
        return prefix
    if name == "subject_scheme":
        if not re.fullmatch(r"[\w./-]{0,40}", code := str(value or "").strip()):
            raise InputError(f"{code[:50]!r} is not a vocabulary's code, as mesh or yso/fin is.")
        return code
    if name == "learn_fields":
        return _field_names(store, value)
    if name == "figures_by_person":
        return checked_switch(name, value)
    if name in RULES:
        return checked_rule(store, name, value)
    raise InputError(f"There is no setting called {name!r}. Use: {', '.join(CHOICES)}.")


def _field_names(store: ProjectStore, value: Any) -> list[str]:
    """From a list, or from "a|b". A project without documents may name any."""
    names = checked_list("learn_fields", value)
    if len(names) > MOST_LEARNED_FIELDS:
        raise InputError(f"Models learn from up to {MOST_LEARNED_FIELDS} fields. Choose fewer.")
    known = list(dict.fromkeys([*RecordFields(store).names(), *store.settings().learn_fields]))
    for name in names if any(Documents(store).counts().values()) else ():
        if name not in known:
            advice = f"Use: {', '.join(known)}." if known else "Import some with other columns."
            raise InputError(f"No document has a field called {name[:100]!r}. {advice}")
    return names


def _one_of(noun: str, value: str, names: list[str]) -> str:
    if value not in names:
        raise InputError(f"There is no {noun} called {value!r}. Use: {', '.join(names)}.")
    return value
