"""The `blackstone` segmenter: the library of that name, for English case law."""

from laff_core.segmentation.context import Context
from laff_core.segmentation.stretches import Stretch


def split(text: str, context: Context) -> list[Stretch]:
    """It uses the published model if that was set up, and else the library's rules alone."""
    from laff_core.segmentation.side import installation, process

    return process.split(text, "blackstone", installation.blackstone_model())
