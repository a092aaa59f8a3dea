"""The `deepsegment` segmenter: the library of that name, for text without punctuation.

DeepSegment is under the GPL. It only ever runs in the side interpreter, as a separate program.
"""

from pathlib import Path

from laff_core.errors import InputError
from laff_core.segmentation.context import Context
from laff_core.segmentation.stretches import Stretch

# It learns far more slowly than the built-in tagger, so it is given less.
MOST_WORDS = 300_000


def split(text: str, context: Context) -> list[Stretch]:
    """Segment with the library's model for the language."""
    from laff_core.segmentation.side import process

    return process.split(text, "deepsegment", model_for(context.language))


def model_for(language: str) -> Path:
    from laff_core.segmentation.side import installation

    installation.python("deepsegment")
    if model := installation.deepsegment_model(language):
        return model
    raise InputError(
        f"DeepSegment has no model for the language {language!r}. Give `laff segmenters setup` "
        "a published one with --deepsegment-model, or text to learn from with --deepsegment-corpus."
    )
