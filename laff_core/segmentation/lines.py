"""The `lines` segmenter, for text that has one sentence, turn or entry on each line."""

import re

from laff_core.segmentation.context import Context
from laff_core.segmentation.stretches import Stretch, trimmed

_LINE = re.compile(r"[^\r\n]+")


def split(text: str, context: Context) -> list[Stretch]:
    """One segment for each line that is not blank, however long it is."""
    return [part for line in _LINE.finditer(text) for part in trimmed(text, *line.span())]
