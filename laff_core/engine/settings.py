"""How to train. Every default suits a laptop and needs no tuning."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from laff_core.engine.losses import LOSSES
from laff_core.engine.registry import RECIPES
from laff_core.errors import InputError

AUTO = "auto"
DEFAULT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
CORPUS_ENCODER = "corpus"

HELP = {
    "epochs": "The most passes over the documents",
    "encoder": "A Hugging Face encoder's name or folder, or 'corpus' to start from nothing",
    "encoding": "Sum the encoder's word vectors (static), or run it, frozen or fine-tuned",
    "loss": "Cross-entropy (bce), or one of three that favour rare labels",
    "gamma": "How sharply a focal loss turns to what is still wrong",
    "batch": "Documents in each step",
    "window": "The most pieces that a transformer reads together",
    "encoder_rate": "The encoder's learning rate",
    "seed": "The start of every random choice",
    "device": "auto, cpu, cuda, cuda:N or mps",
    "branches": "Keep only these labels and those below them: ids or names, with | between",
    "label_width": "The width of the graph network's label vectors",
    "noise": "Train on a sample of NOISE segments, so that they can be left out of the vote",
    "clusters": "Clusters of documents (thesis), or of labels with the head included (aplc)",
    "probes": "The nearest clusters in which a segment's neighbours are sought",
    "neighbours": "The nearest documents whose labels a segment may take",
    "neighbour_labels": "Keep only so many of the neighbours' labels, the commonest first",
    "proportions": "Each cluster's share of the labels, from the commonest, as in 0.7,0.2,0.1",
    "divisor": "How much narrower each cluster is than the one before",
    "hidden_width": "The width of the hidden layer",
    "hidden_rate": "The hidden layer's learning rate",
    "output_rate": "The clusters' learning rate",
    "warm_up": "The share of steps in which learning rates rise",
}
CHOICES = {"loss": (AUTO, *LOSSES), "encoding": (AUTO, "static", "frozen", "fine-tuned")}
WHOLE_NUMBERS = {
    "epochs": (1, 1000),
    "seed": (0, 2**31 - 1),
    "batch": (1, 4096),
    "window": (8, 32_768),
    "label_width": (2, 2048),
    "clusters": (1, 100_000),
    "probes": (1, 100_000),
    "neighbours": (1, 1000),
    "neighbour_labels": (1, 10_000),
    "hidden_width": (8, 8192),
}
NUMBERS = {
    "gamma": (0, 10),
    "divisor": (1, 64),
    "warm_up": (0, 0.9),
    **dict.fromkeys(("encoder_rate", "hidden_rate", "output_rate"), (0, 10)),
}
TRUTHS = {"true": True, "yes": True, "on": True, "1": True}
TRUTHS |= {"false": False, "no": False, "off": False, "0": False}


@dataclass(frozen=True, slots=True)
class Settings:
    """One run's choices, as `HELP` describes them. None and auto leave it to the recipe."""

    recipe: str = "fast"
    epochs: int | None = None
    encoder: str = AUTO
    encoding: str = AUTO
    loss: str = AUTO
    gamma: float | None = None
    batch: int | None = None
    window: int | None = None
    encoder_rate: float | None = None
    seed: int = 0
    device: str = AUTO

    branches: str | None = None
    label_width: int | None = None
    noise: bool = True
    clusters: int | None = None
    probes: int = 1
    neighbours: int = 7
    neighbour_labels: int | None = None

    proportions: str | None = None
    divisor: float = 2.0
    hidden_width: int = 768
    hidden_rate: float | None = None
    output_rate: float = 2e-3
    warm_up: float | None = None

    # For a model that stands in until the full one is ready. It is neither parsed nor stored.
    preliminary: bool = False

    @classmethod
    def parse(cls, values: Mapping[str, Any]) -> "Settings":
        """Settings from values or their text, as a command line or a stored job gives them."""
        given = {key: value for key, value in values.items() if value is not None}
        recipe = _chosen("recipe", given.pop("recipe", "fast"), tuple(RECIPES))
        keys = RECIPES[recipe].keys
        for key in given:
            if key not in keys:
                subject = f"Recipe {recipe} has" if key in HELP else "There is"
                raise InputError(f"{subject} no setting '{key}'. Choose from {', '.join(keys)}.")
        settings = cls(recipe, **{key: _parsed(key, value) for key, value in given.items()})
        if settings.encoder == "static":  # People say "the static encoder".
            settings = replace(settings, encoder=AUTO, encoding="static")
        settings._check()
        return settings

    @classmethod
    def stored(cls, values: Mapping[str, Any]) -> "Settings":
        """The settings of a model from any release. One that it lacks takes its default."""
        return cls(**{key: values[key] for key in ("recipe", *HELP) if key in values})

    def as_dict(self) -> dict[str, Any]:
        """The recipe's own settings, as JSON can hold them."""
        return {key: getattr(self, key) for key in ("recipe", *RECIPES[self.recipe].keys)}

    @property
    def quick(self) -> bool:
        """Whether this is the default model on the static encoder, which takes minutes at most."""
        return self.recipe == "fast" and self.encoding in (AUTO, "static")

    @property
    def shares(self) -> list[float]:
        """Each label cluster's share of the labels."""
        if self.proportions is None:
            return [1 / (self.clusters or 2)] * (self.clusters or 2)
        parts = [_number("proportions", x, 0, math.inf) for x in self.proportions.split(",")]
        if not all(parts):
            raise InputError(f"Every proportion must be above 0, unlike '{self.proportions}'.")
        return [part / sum(parts) for part in parts]

    def filled(self, language: str, gpu: bool) -> "Settings":
        """With the encoder, the encoding and the loss chosen."""
        recipe, encoder, encoding = RECIPES[self.recipe], self.encoder, self.encoding
        own = recipe.gpu_encoder if gpu and language == "en" and encoding != "static" else None
        if encoding == AUTO:
            wanted = encoder != AUTO or recipe.fine_tunes == "always" or own
            possible = recipe.fine_tunes != "never" and encoder != CORPUS_ENCODER
            encoding = "fine-tuned" if wanted and possible else "static"
        if encoder == AUTO:
            encoder = own or usual_encoder(language)
        loss = recipe.loss if self.loss == AUTO else self.loss
        return replace(self, encoder=encoder, encoding=encoding, loss=loss)

    def _check(self) -> None:
        if not re.fullmatch(r"auto|cpu|mps|cuda(:\d+)?", self.device):
            raise InputError(
                f"There is no device '{self.device}'. Choose from auto, cpu, cuda, cuda:N, mps."
            )
        if not self.encoder:
            raise InputError(f"The encoder needs a name, a folder or '{CORPUS_ENCODER}'.")
        run = self.encoding != "static" and RECIPES[self.recipe].fine_tunes == "always"
        if self.encoder == CORPUS_ENCODER and (run or self.encoding in ("frozen", "fine-tuned")):
            raise InputError(
                f"The encoder '{CORPUS_ENCODER}' is static. Name a pretrained encoder to run a "
                "transformer, or use recipe fast."
            )
        if self.proportions is not None and len(self.shares) != (self.clusters or len(self.shares)):
            raise InputError(
                f"There are {len(self.shares)} proportions for {self.clusters} clusters. "
                "Give one for each, the head first."
            )


def usual_encoder(language: str) -> str:
    """The default encoder for a language."""
    return DEFAULT_ENCODER if language == "en" else MULTILINGUAL_ENCODER


def _parsed(key: str, value: Any) -> Any:
    text = str(value).strip()
    if key in WHOLE_NUMBERS:
        low, high = WHOLE_NUMBERS[key]
        if not re.fullmatch(r"[0-9]{1,10}", text) or not low <= int(text) <= high:
            raise InputError(
                f"'{key}' must be a whole number from {low} to {high:,}, not '{text}'."
            )
        return int(text)
    if key in NUMBERS:
        return _number(key, text, *NUMBERS[key])
    if key == "noise":
        return TRUTHS[_chosen("noise setting", text.lower(), tuple(TRUTHS))]
    return _chosen(key, text, CHOICES[key]) if key in CHOICES else text


def _number(key: str, text: str, low: float, high: float) -> float:
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    if not (math.isfinite(number) and low <= number <= high):
        limits = f"from {low:g} to {high:g}" if math.isfinite(high) else f"above {low:g}"
        raise InputError(f"'{key}' takes numbers {limits}, not '{text.strip()}'.")
    return number


def _chosen(key: str, value: Any, choices: tuple[str, ...]) -> str:
    if (text := str(value).strip()) not in choices:
        raise InputError(f"There is no {key} '{text}'. Choose from {', '.join(choices)}.")
    return text
