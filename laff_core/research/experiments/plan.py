"""From an experiment and a user's choices to the runs that it needs."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple

from laff_core.engine.registry import RECIPES
from laff_core.engine.settings import Settings
from laff_core.errors import InputError
from laff_core.research.experiments.catalogue import LABEL_TREE, Arm, experiment_named
from laff_core.research.experiments.data import SPLITS

FEWEST_DOCUMENTS = 10


@dataclass(frozen=True, slots=True)
class Setup:
    """An experiment as a user asked for it. `documents` is the size of a subset, if any."""

    experiment: str
    documents: int | None = None
    split: str | None = None
    settings: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        experiment_named(self.experiment)
        if self.documents is not None and self.documents < FEWEST_DOCUMENTS:
            raise InputError(
                f"A subset needs at least {FEWEST_DOCUMENTS} documents, not {self.documents}."
            )
        if self.split not in (None, *SPLITS):
            raise InputError(f"An experiment is scored on test or dev, not {self.split!r}.")

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)

    def command(self) -> list[str]:
        """The words of the command that runs it."""
        words = ["laff", "experiment", self.experiment]
        words += ["--documents", str(self.documents)] if self.documents else []
        words += ["--split", self.split] if self.split else []
        return words + [
            x for pair in self.settings.items() for x in ("--set", "{}={}".format(*pair))
        ]


class Run(NamedTuple):
    """One training of one arm.

    `key` is the same for any two runs that would give the same result.
    """

    arm: str
    settings: dict[str, Any]
    key: str


def runs_of(setup: Setup, data_digest: str) -> list[Run]:
    """The runs that a setup needs.

    Each of the user's settings goes to the arms whose recipes take it.
    """
    experiment = experiment_named(setup.experiment)
    offered = keys_of(setup.experiment)
    for key in setup.settings:
        if key == "recipe" or key in experiment.varies:
            raise InputError(f"The experiment {setup.experiment} chooses '{key}' itself.")
        if key not in offered:
            raise InputError(
                f"No run of {setup.experiment} has a setting '{key}'. "
                f"Choose from {', '.join(offered)}."
            )
    arms = {arm.name: _settings(arm, setup.settings) for arm in experiment.arms}
    return [Run(arm, own, fingerprint([data_digest, own])) for arm, own in arms.items()]


def keys_of(name: str) -> list[str]:
    """The settings that a user may give the experiment."""
    experiment = experiment_named(name)
    keys = dict.fromkeys(key for arm in experiment.arms for key in _keys(arm))
    return [key for key in keys if key not in experiment.varies]


def fingerprint(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def _keys(arm: Arm) -> tuple[str, ...]:
    recipe = arm.settings["recipe"]
    return ("seed",) if recipe == LABEL_TREE else RECIPES[recipe].keys


def _settings(arm: Arm, given: Mapping[str, Any]) -> dict[str, Any]:
    own = {key: value for key, value in given.items() if key in _keys(arm)}
    if arm.settings["recipe"] == LABEL_TREE:
        return {"recipe": LABEL_TREE, "seed": Settings.parse(own).seed}
    parsed = Settings.parse({**arm.settings, **own}).as_dict()
    return {key: value for key, value in parsed.items() if value is not None}
