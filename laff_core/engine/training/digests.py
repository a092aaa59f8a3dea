"""Hashes by which an update tells which training documents have changed."""

import hashlib
from collections.abc import Sequence

import numpy as np

from laff_core.corpus.examples import Example, Verdict
from laff_core.engine.arrays import Array


def digests_of(examples: Sequence[Example]) -> Array:
    """One number for each example, from all that training would see of it."""
    return np.fromiter(map(_digest, examples), "S8", len(examples)).view("<i8")


def _digest(example: Example) -> bytes:
    corrections = [(place, _stated(v)) for place, v in sorted(example.corrections.items())]
    known = repr((example.id, len(example.spans), _stated(example.labels), corrections))
    text = f"{known}\0{example.title}\0{example.text}"
    # What is empty adds nothing, so that the digests in earlier models still hold.
    text += f"\0{example.language}" if example.language else ""
    text += f"\0{sorted(example.fields.items())}" if example.fields else ""
    return hashlib.sha256(text.encode(errors="replace")).digest()[:8]


def _stated(verdict: Verdict) -> tuple[list[str], list[str], bool]:
    # `later` is left out: it grows for every document whenever the vocabulary does.
    return sorted(verdict.accepted), sorted(verdict.rejected), verdict.complete
