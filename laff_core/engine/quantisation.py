"""Eight-bit quantisation of a table, with one scale a row. It takes a quarter of the room."""

import numpy as np

from laff_core.engine.arrays import Array


def quantise(table: Array) -> tuple[Array, Array]:
    """Whole numbers, and [rows, 1] scales. Their product quantises to just the same again."""
    tops = np.maximum(table.max(1, keepdims=True), -table.min(1, keepdims=True))
    # With so few digits, a scale's multiples are exact.
    scales = np.maximum(tops / 127, 1e-4).astype(np.float16).astype(np.float32)
    whole = table / scales
    return np.rint(whole, out=whole).astype(np.int8), scales


def dequantise(whole: Array, scales: Array) -> Array:
    return np.asarray(whole * scales, np.float32)
