"""Checking and storing a project's own choices."""

import re
from typing import Any

from laff_core.curation.models import Models
from laff_core.errors import InputError
from laff_core.inference.options import PredictOptions
from laff_core.segmentation import SEGMENTERS
from laff_core.store import predictions
from laff_core.store.project_store import ProjectStore

CHOICES = ("language", "segmenter", "strategy", "rare")


def configure(store: ProjectStore, choices: dict[str, Any]) -> None:
    """A new segmenter applies to text that arrives from now on."""
    checked = {name: _checked(store, name, value) for name, value in choices.items()}
    if checked:
        with store.write() as db:
            if "strategy" in checked and checked["strategy"] != store.settings(db).strategy:
                predictions.forget_project(db, store.id)
            store.change(db, **checked)


def _checked(store: ProjectStore, name: str, value: Any) -> Any:
    if name == "language":
        if not re.fullmatch(r"[a-z]{2,3}", str(value)):
            raise InputError(f"{value!r} is not a language code. Use one such as en, de or fi.")
        return value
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
    raise InputError(f"There is no setting called {name!r}. Use: {', '.join(CHOICES)}.")


def _one_of(noun: str, value: str, names: list[str]) -> str:
    if value not in names:
        raise InputError(f"There is no {noun} called {value!r}. Use: {', '.join(names)}.")
    return value
