"""Strategies whose pooling was learned from documents' labels."""

from laff_core.inference.beliefs import Beliefs
from laff_core.models.arrays import Array, sigmoid


def learned(beliefs: Beliefs) -> Array:
    """The ranker's calibrated probability."""
    return sigmoid(beliefs.logits)


def attention(beliefs: Beliefs) -> Array:
    """The segment network alone, of which the heatmap is an exact account."""
    return sigmoid(beliefs.scores.document_logits)


def document(beliefs: Beliefs) -> Array:
    """The probability from a network that reads the document whole."""
    return sigmoid(beliefs.logits)
