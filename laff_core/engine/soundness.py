"""Checks a stored model's arrays against each other, before anything computes with them.

The compiled loops trust every index, so a damaged or forged file could otherwise crash the process
or write outside an array.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from laff_core.engine.arrays import Array, owners, starts_of
from laff_core.engine.placement import CUES
from laff_core.engine.scorer_parts import Parts
from laff_core.engine.terms import BUCKET_BITS


def check_arrays(description: Mapping[str, Any], parts: Parts, pieces: int) -> None:
    """Raise ValueError at the first misfit. `pieces` is the tokenizer's size."""
    labels, documents = len(description["labels"]), len(description["documents"])
    network, by_label, terms = parts["network"], parts["labels"], len(parts["terms"]["idf"])
    _require(labels > 0, "labels")
    _check_reader(parts["reader"], pieces)
    _check_names(parts["names"], np.array([len(label[3]) for label in description["labels"]]))
    _indices(parts["terms"]["buckets"], terms, 1 << BUCKET_BITS, "terms")
    _rows(parts["document_labels"], documents, labels, "document labels")
    _floats(parts["model"]["placement"], (len(CUES),), "placement")

    default = description["scorer"]["network"] == "segments"
    directions = network["queries.weight"] if default else by_label["directions"]
    width = directions.shape[-1]
    _floats(directions, (labels, width), "label vectors")
    if description["scorer"]["encoder"]["kind"] != "static":
        _floats(network["encoder.centre"], (width,), "encoder")
    else:
        for part in {"network", "mapping"} & parts.keys():
            _floats(parts[part]["encoder.vectors.weight"], (pieces, width), "encoder")
            _floats(parts[part]["encoder.weights"], (pieces,), "encoder")

    if default:
        _rows(parts["index"], terms, documents, "similar documents")
        _rows(parts["linear"], labels, terms + 1, "word weights")
        _floats(network["biases.weight"], (labels, 1), "biases")
        _floats(by_label["name_vectors"], (labels, width), "name vectors")
    else:
        shape = description["scorer"]["shape"]
        _require(shape.get("labels", sum(shape.get("sizes", ()))) == labels, "outputs")
    if "derivation" in parts:
        _indices(parts["derivation"]["rows"], len(parts["derivation"]["points"]), documents, "rows")
    for name in {"residual_documents", "residual_segments"} & parts.keys():
        _rows(parts[name], len(parts[name]["centres"]), labels, "corrections")


def _check_reader(reader: Mapping[str, Array], pieces: int) -> None:
    """Each record is its two counts, a flag, its pieces and two hashes for each word."""
    codes, sizes = reader["codes"], np.diff(reader["starts"])
    _starts(reader["starts"], len(sizes), codes.nbytes, "words")
    _require(codes.dtype == np.uint32 and codes.ndim == 1 and np.all(sizes >= 12), "words")
    firsts = reader["starts"][:-1] // 4
    counts, words = codes[firsts].astype(np.int64), codes[firsts + 1].astype(np.int64)
    _require(np.array_equal(4 * (3 + counts + 2 * words), sizes), "words")
    starts = starts_of(counts)
    ids = codes[np.arange(starts[-1]) + (firsts + 3 - starts[:-1])[owners(starts)]]
    _indices(ids, len(ids), pieces, "words")


def _check_names(index: Mapping[str, Array], synonyms: Array) -> None:
    names, stems, terms = len(index["labels"]), len(index["stems"]), len(index["terms"])
    _starts(index["filed_starts"], stems, names, "names")
    _starts(index["term_starts"], names, terms, "names")
    _indices(index["terms"], terms, stems, "names")
    _indices(index["labels"], names, len(synonyms), "names")
    _indices(index["variants"], names, synonyms[index["labels"]] + 1, "names")
    _require(index["forms"].shape == (names,) and index["stems"].ndim == 1, "names")


def _rows(rows: Mapping[str, Array], height: int, width: int, what: str) -> None:
    size = len(rows["columns"])
    _starts(rows["starts"], height, size, what)
    _indices(rows["columns"], size, width, what)
    _floats(rows["values"], (size,), what)


def _starts(starts: Array, runs: int, items: int, what: str) -> None:
    _require(starts.dtype == np.int64 and starts.shape == (runs + 1,), what)
    _require(starts[0] == 0 and starts[-1] == items and np.all(starts[1:] >= starts[:-1]), what)


def _indices(indices: Array, count: int, limit: int | Array, what: str) -> None:
    _require(indices.dtype.kind in "iu" and indices.shape == (count,), what)
    if count:
        # One limit for all needs no array of answers, which could be a large one.
        tops = indices if isinstance(limit, np.ndarray) else indices.max()
        _require(indices.min() >= 0 and np.all(tops < limit), what)


def _floats(array: Array, shape: tuple[int, ...], what: str) -> None:
    _require(array.dtype.kind == "f" and array.shape == shape, what)


def _require(condition: Any, what: str) -> None:
    if not condition:
        raise ValueError(f"its part for {what} does not fit the rest")
