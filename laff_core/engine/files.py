"""A model's folder: JSON for words and settings, and safetensors for numbers. Nothing is pickled.

Compiled loops trust every index, so a damaged or forged file could crash the process or write
outside an array. Every part of a model therefore loads its arrays through `StoredModel`'s checks.
"""

import json
import math
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file
from tokenizers import Tokenizer

from laff_core.context import RunContext
from laff_core.engine import spill
from laff_core.engine.arrays import Array, Csr
from laff_core.engine.quantisation import dequantise, quantise
from laff_core.errors import LaffError

# Raise it for any change that an older release would misread. It ignores new keys and arrays.
FORMAT = 2
DESCRIPTION, WEIGHTS, TOKENIZER = "model.json", "weights.safetensors", "tokenizer.json"
# The arrays that grow with the corpus. Their entries take four bytes each.
_GROWING = ("/columns", "/values", "/points")
# The tables that are stored in a byte an entry where that loses nothing, and their scales' keys.
_QUANTISED, _SCALES = "/encoder.vectors.weight", ".scales"
_DAMAGE = OSError, ValueError, LookupError, TypeError, AttributeError, RuntimeError, SafetensorError

# By keys of the form "part/name".
NamedArrays = dict[str, Array]


def prefixed(part: str, values: Mapping[str, Array | torch.Tensor]) -> NamedArrays:
    """Arrays, or a state dictionary, under the keys of one part."""
    return {
        f"{part}/{name}": x.numpy() if isinstance(x, torch.Tensor) else x
        for name, x in values.items()
    }


def csr_arrays(part: str, rows: Csr) -> NamedArrays:
    """Sparse rows as `StoredModel.csr` reads them."""
    return prefixed(part, {"starts": rows.indptr, "columns": rows.columns, "values": rows.values})


def require(condition: Any, key: str) -> None:
    """Refuse a stored model unless the condition holds of the array or part `key`."""
    if not condition:
        raise ValueError(f"its {key} does not fit the rest")


@dataclass(frozen=True)
class StoredModel:
    """The contents of a model's folder. Its methods raise ValueError for an array that misfits."""

    description: dict[str, Any]
    tokenizer: Tokenizer
    arrays: NamedArrays
    context: RunContext

    @property
    def label_count(self) -> int:
        return len(self.description["labels"])

    def has(self, part: str) -> bool:
        return any(key.startswith(f"{part}/") for key in self.arrays)

    def tensors(self, part: str) -> dict[str, torch.Tensor]:
        """A state dictionary, whose shapes its module checks."""
        return {
            key.removeprefix(f"{part}/"): torch.from_numpy(array)
            for key, array in self.arrays.items()
            if key.startswith(f"{part}/")
        }

    def floats(self, key: str, *shape: int) -> Array:
        """A floating-point array of this shape."""
        array = self.arrays[key]
        require(array.dtype.kind == "f" and array.shape == shape, key)
        return array

    def indices(self, key: str, count: int, limit: int | Array) -> Array:
        """`count` whole numbers from 0 to below `limit`, which may differ for each."""
        array = self.arrays[key]
        require(array.dtype.kind in "iu" and array.shape == (count,), key)
        if count:
            # One limit for all needs no array of answers, which could be a large one.
            tops = array if isinstance(limit, np.ndarray) else array.max()
            require(array.min() >= 0 and np.all(tops < limit), key)
        return array

    def indptr(self, key: str, height: int, entries: int) -> Array:
        """The index pointer of so many rows and entries."""
        array = self.arrays[key]
        require(array.dtype == np.int64 and array.shape == (height + 1,), key)
        require(array[0] == 0 and array[-1] == entries and np.all(array[1:] >= array[:-1]), key)
        return array

    def csr(self, part: str, height: int, width: int) -> Csr:
        """Sparse rows of this shape."""
        size = len(self.arrays[f"{part}/columns"])
        return Csr(
            self.indptr(f"{part}/starts", height, size),
            self.indices(f"{part}/columns", size, width),
            self.floats(f"{part}/values", size),
        )


def write_model(
    folder: Path, description: Mapping[str, Any], tokenizer: Tokenizer, arrays: NamedArrays
) -> None:
    """Write a model's three files."""
    arrays = _packed(arrays)
    save_file({key: np.asarray(x, order="C") for key, x in arrays.items()}, folder / WEIGHTS)
    (folder / TOKENIZER).write_text(tokenizer.to_str(), encoding="utf-8")
    text = json.dumps({"format": FORMAT, **description})
    (folder / DESCRIPTION).write_text(text, encoding="utf-8")


@contextmanager
def reading_model(folder: Path, context: RunContext) -> Iterator[StoredModel]:
    """What `write_model` wrote. Any misfit that the block meets is reported as damage."""
    try:
        description = json.loads((folder / DESCRIPTION).read_text(encoding="utf-8"))
        if description["format"] > FORMAT:
            raise LaffError(f"The model in {folder} is from a newer LAFF. Upgrade to use it.")
        tokenizer = _tokenizer((folder / TOKENIZER).read_text(encoding="utf-8"))
        arrays = _unpacked(dict(_arrays(folder / WEIGHTS)))
        yield StoredModel(description, tokenizer, arrays, context)
    except _DAMAGE as error:
        raise LaffError(
            f"The model in {folder} is damaged or incomplete ({error}). "
            "Make another model active, or train again."
        ) from error


def _packed(arrays: NamedArrays) -> NamedArrays:
    packed = dict(arrays)
    for key in (key for key in arrays if key.endswith(_QUANTISED)):
        whole, scales = quantise(arrays[key])
        if np.array_equal(dequantise(whole, scales), arrays[key]):
            packed |= {key: whole, key + _SCALES: scales}
    return packed


def _unpacked(arrays: NamedArrays) -> NamedArrays:
    for key in [key for key in arrays if key.endswith(_QUANTISED) and key + _SCALES in arrays]:
        whole, scales = arrays[key], arrays.pop(key + _SCALES)
        # Other shapes would broadcast, and a small file could then fill the memory.
        require(whole.ndim == 2 and scales.shape == (len(whole), 1), key)
        arrays[key] = dequantise(whole, scales)
    return arrays


def _arrays(path: Path) -> Iterator[tuple[str, Array]]:
    """A file's arrays. Large ones stay mapped, so processes share them and read what they use.

    Not on Windows, which could then neither rename nor delete the model's folder.
    """
    with safe_open(path, "numpy") as stored:
        sizes = {key: math.prod(stored.get_slice(key).get_shape()) for key in stored.keys()}  # noqa: SIM118
        large = [
            key
            for key in sizes
            if key.endswith(_GROWING) and 4 * sizes[key] > spill.MODEL_IN_MEMORY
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
