"""Strategies whose pooling was learned from documents' labels."""

from laff_core.engine.arrays import Array, sigmoid
from laff_core.engine.beliefs import Beliefs


def learned(beliefs: Beliefs) -> Array:
    """The ranker's calibrated probability."""
    return sigmoid(beliefs.logits)


def attention(beliefs: Beliefs) -> Array:
    """The segment network alone, of which the heatmap is an exact account."""
    return sigmoid(beliefs.scores.document_logits)


def document(beliefs: Beliefs) -> Array:
    """The probability from a network that reads the document whole."""
    return sigmoid(beliefs.logits)
