"""Restores the encoder of a stored model."""

from laff_core.engine.encoders import hub
from laff_core.engine.encoders.base import Encoder
from laff_core.engine.encoders.static import StaticEncoder
from laff_core.engine.encoders.transformer import InputTemplate, TransformerEncoder
from laff_core.engine.files import StoredModel


def load_encoder(stored: StoredModel, part: str, width: int) -> Encoder:
    """The encoder of the network in `part`, ready for that network's state dictionary."""
    described, weights = stored.description["scorer"]["encoder"], stored.tensors(part)
    if described["kind"] == "static":
        pieces = stored.tokenizer.get_vocab_size()
        stored.floats(f"{part}/encoder.vectors.weight", pieces, width)
        stored.floats(f"{part}/encoder.weights", pieces)
        return StaticEncoder(weights["encoder.vectors.weight"], weights["encoder.weights"])
    stored.floats(f"{part}/encoder.centre", width)
    body = hub.untrained_body(described["config"], sum(x.numel() for x in weights.values()))
    template = InputTemplate(**described["frame"])
    return TransformerEncoder(body, template, described["frozen"], stored.context)
