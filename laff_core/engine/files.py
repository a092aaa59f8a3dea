"""A model on disk: JSON for words and settings, and safetensors for numbers. Nothing is pickled."""

import json
import math
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file
from tokenizers import Tokenizer

from laff_core.corpus.records import Label
from laff_core.engine import spill
from laff_core.engine.arrays import Array, Rows
from laff_core.engine.lexicon import Lexicon
from laff_core.engine.model import Model, Tuning
from laff_core.engine.names import NameIndex
from laff_core.engine.ranker import Ranker
from laff_core.engine.residual import Residual
from laff_core.engine.scorer_parts import Parts, assemble_scorer, scorer_parts, tensors
from laff_core.engine.soundness import check_arrays
from laff_core.engine.tokens import TokenReader
from laff_core.errors import LaffError

# Raise it for any change that an older release would misread. It ignores new keys and parts.
FORMAT = 1
DESCRIPTION, WEIGHTS, TOKENIZER = "model.json", "weights.safetensors", "tokenizer.json"
# The parts that grow with the corpus. Their entries take four bytes each.
_GROWING = ("index/", "linear/", "document_labels/", "derivation/")
_DAMAGE = OSError, ValueError, LookupError, TypeError, AttributeError, RuntimeError, SafetensorError


def write_model(model: Model, folder: Path) -> None:
    """Write the model's three files."""
    lexicon, memory, tuning = model.lexicon, model.scorer.memory, model.tuning
    rankers = {"ranker": tuning.ranker, "referee": tuning.referee}
    residuals = {"documents": model.document_residual, "segments": model.segment_residual}
    scorer, parts = scorer_parts(model.scorer)
    parts |= {
        "reader": lexicon.reader.remembered(),
        "names": lexicon.names._asdict(),
        "model": {"placement": tuning.placement, "digests": model.digests},
        **{
            f"residual_{name}": {"centres": residual.centres, **residual.shifts._asdict()}
            for name, residual in residuals.items()
            if residual
        },
        **{name: ranker.state_dict() for name, ranker in rankers.items() if ranker},
    }
    arrays = {
        f"{part}/{name}": np.asarray(value.numpy() if torch.is_tensor(value) else value, order="C")
        for part, values in parts.items()
        for name, value in values.items()
    }
    description = {
        "format": FORMAT,
        "settings": model.settings,
        "scorer": scorer,
        "figures": model.figures,
        "drift": model.drift,
        "notes": model.notes,
        "language": lexicon.reader.language,
        "segment_threshold": tuning.segment_threshold,
        "thresholds": tuning.thresholds,
        "features": {name: ranker.names for name, ranker in rankers.items() if ranker},
        "labels": [[x.id, x.name, x.parents, x.synonyms] for x in lexicon.labels],
        "documents": memory.ids,
    }
    save_file(arrays, folder / WEIGHTS)
    (folder / TOKENIZER).write_text(lexicon.reader.tokenizer.to_str(), encoding="utf-8")
    (folder / DESCRIPTION).write_text(json.dumps(description), encoding="utf-8")


def read_model(folder: Path) -> Model:
    """Read what `write_model` wrote."""
    try:
        description = json.loads((folder / DESCRIPTION).read_text(encoding="utf-8"))
        if description["format"] > FORMAT:
            raise LaffError(f"The model in {folder} is from a newer LAFF. Upgrade to use it.")
        tokenizer = _tokenizer((folder / TOKENIZER).read_text(encoding="utf-8"))
        parts: Parts = {}
        for key, array in _arrays(folder / WEIGHTS):
            part, _, name = key.partition("/")
            parts.setdefault(part, {})[name] = array
        check_arrays(description, parts, tokenizer.get_vocab_size())
        return _assemble(description, tokenizer, parts)
    except _DAMAGE as error:
        raise LaffError(
            f"The model in {folder} is damaged or incomplete ({error}). "
            "Make another model active, or train again."
        ) from error


def _arrays(path: Path) -> Iterator[tuple[str, Array]]:
    """Large ones stay in the file, where processes share them and only what is used is read.

    Not on Windows, which could then neither rename nor delete the model's folder.
    """
    with safe_open(path, "numpy") as stored:
        sizes = {key: math.prod(stored.get_slice(key).get_shape()) for key in stored.keys()}  # noqa: SIM118
        large = [
            key for key in sizes if key.startswith(_GROWING) and 4 * sizes[key] > spill.MODEL_ROOM
        ]
        large = [] if sys.platform == "win32" else large
        yield from ((key, stored.get_tensor(key)) for key in sizes if key not in large)
    if large:
        # For torch, safetensors gives views of a private mapping, and for NumPy copies.
        with safe_open(path, "pt") as stored:
            yield from ((key, stored.get_tensor(key).numpy()) for key in large)


def _tokenizer(text: str) -> Tokenizer:
    try:
        tokenizer = Tokenizer.from_str(text)
    except Exception as error:  # Its parser raises nothing narrower.
        raise ValueError(f"its tokenizer cannot be read: {error}") from error
    if max(tokenizer.get_vocab().values(), default=0) >= tokenizer.get_vocab_size():
        raise ValueError("its tokenizer skips ids")
    tokenizer.no_padding()
    return tokenizer


def _assemble(description: dict[str, Any], tokenizer: Tokenizer, parts: Parts) -> Model:
    def residual(part: str) -> Residual | None:
        found = parts.get(part)
        return Residual(found.pop("centres"), Rows(**found)) if found else None

    def ranker(part: str) -> Ranker | None:
        if part not in description["features"]:
            return None
        found = Ranker(description["features"][part])
        found.load_state_dict(tensors(parts[part]), assign=True)
        return found.eval()

    labels = [
        Label(id, name, tuple(up), tuple(also)) for id, name, up, also in description["labels"]
    ]
    reader = TokenReader(tokenizer, description["language"])
    reader.recall(**parts["reader"])
    scorer = assemble_scorer(description["scorer"], parts, labels, description["documents"])
    lexicon = Lexicon(labels, reader, NameIndex(**parts["names"]), scorer.encoder.contextual)
    loose = parts["model"]
    tuning = Tuning(
        ranker("ranker"),
        ranker("referee"),
        loose["placement"],
        description["segment_threshold"],
        description["thresholds"],
    )
    return Model(
        lexicon,
        scorer,
        tuning,
        description["settings"],
        loose["digests"],
        description["drift"],
        description["notes"],
        description["figures"],
        residual("residual_documents"),
        residual("residual_segments"),
    )
