"""The `auto` segmenter, which picks `unpunctuated`, `legal` or `prose` for each text."""

import re

from laff_core.segmentation import legal, prose, unpunctuated
from laff_core.segmentation.context import Context
from laff_core.segmentation.stretches import Stretch

# The search stops at each letter that a cue may start with, so common letters are looked back at.
_LEGAL_CUE = re.compile(
    r"§|Article\s\d|Having regard|Whereas\s|Regulation\s[(N]|Directive\s\d|Court\b|U\.S\.C|"
    r"v(?<= v)\. |u(?<=[Pp]u)rsuant to|f(?:(?<=[Pp]laintif)f|(?<=[Dd]ef)endant|(?<=hereinaf)ter)|"
    r"p(?<=[Aa]p)pellant|b(?<=hereb)y"
)
_CUES_NEEDED = 3
_OPENING = 4000


def split(text: str, context: Context) -> list[Stretch]:
    """Segment a text of any kind."""
    if unpunctuated.lacks_punctuation(text):
        return unpunctuated.split(text, context)
    return split_punctuated(text, context)


def split_punctuated(text: str, context: Context) -> list[Stretch]:
    """Segment by rules alone."""
    return legal.split(text, context) if looks_legal(text) else prose.split(text, context)


def looks_legal(text: str) -> bool:
    """Whether the opening of the text reads like legislation or a judgment."""
    cues = _LEGAL_CUE.finditer(text, 0, _OPENING)
    return any(count == _CUES_NEEDED for count, _ in enumerate(cues, start=1))
