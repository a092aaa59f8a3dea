"""The propensity model of Jain, Prabhu and Varma (2016), with A = 0.55 and B = 1.5."""

import numpy as np
from numpy.typing import NDArray


def inverse_propensities(counts: NDArray[np.number], documents: int) -> NDArray[np.float64]:
    """How much more each label is worth for being rare, from its count among the documents."""
    scale = max(np.log(max(documents, 1)) - 1, 0) * 2.5**0.55
    return np.asarray(1 + scale * (counts + 1.5) ** -0.55)
