"""The `blackstone` segmenter: the library of that name, for English case law."""

from laff_core.segmentation.context import Context
from laff_core.segmentation.stretches import Stretch


def split(text: str, context: Context) -> list[Stretch]:
    """Segment with the published model if that was set up, else with the library's rules."""
    from laff_core.segmentation.side import installation, process

    return process.split(text, "blackstone", installation.blackstone_model())
