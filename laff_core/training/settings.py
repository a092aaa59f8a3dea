"""How to train. Every default suits a laptop and needs no tuning."""

import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields
from typing import Any

from laff_core.errors import InputError

DEFAULT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
CORPUS_ENCODER = "corpus"
LOSSES = ("bce",)
WHOLE_NUMBERS = {"epochs": (1, 1000), "seed": (0, 2**31 - 1)}


@dataclass(frozen=True, slots=True)
class Settings:
    """One training run's choices."""

    recipe: str = "fast"
    # The most passes over the documents. None picks a number from the size of the corpus.
    epochs: int | None = None
    # A sentence-transformer by name or folder, or "corpus" to start from nothing.
    encoder: str = DEFAULT_ENCODER
    loss: str = "bce"
    seed: int = 0
    device: str = "auto"

    @classmethod
    def parse(cls, values: Mapping[str, Any]) -> "Settings":
        """Settings from values or their text, as a command line or a stored job gives them."""
        from laff_core.training.recipes import RECIPES

        keys = [field.name for field in fields(cls)]
        parsed: dict[str, Any] = {}
        for key, value in values.items():
            if key not in keys:
                raise InputError(f"There is no setting '{key}'. Choose from {', '.join(keys)}.")
            if value is not None:
                parsed[key] = _whole(key, value) if key in WHOLE_NUMBERS else str(value).strip()
        settings = cls(**parsed)
        for key, choices in (("recipe", tuple(RECIPES)), ("loss", LOSSES)):
            if (value := getattr(settings, key)) not in choices:
                raise InputError(f"There is no {key} '{value}'. Choose from {', '.join(choices)}.")
        if not re.fullmatch(r"auto|cpu|mps|cuda(:\d+)?", settings.device):
            raise InputError(
                f"There is no device '{settings.device}'. Choose from auto, cpu, cuda, cuda:N, mps."
            )
        if not settings.encoder:
            raise InputError(f"The encoder needs a name, a folder or '{CORPUS_ENCODER}'.")
        return settings

    def as_dict(self) -> dict[str, Any]:
        """The settings as JSON can hold them."""
        return asdict(self)


def _whole(key: str, value: Any) -> int:
    low, high = WHOLE_NUMBERS[key]
    text = str(value).strip()
    if not re.fullmatch(r"[0-9]{1,10}", text) or not low <= int(text) <= high:
        raise InputError(f"'{key}' must be a whole number from {low} to {high:,}, not '{value}'.")
    return int(text)
