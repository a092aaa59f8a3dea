"""The `auto` segmenter, which picks `legal` or `prose` for each text by its wording."""

import re

from laff_core.segmentation import legal, prose
from laff_core.segmentation.stretches import Stretch

_LEGAL_CUE = re.compile(
    r"§|Article\s\d|Having regard|Whereas\s|Regulation\s[(N]|Directive\s\d|Court\b|U\.S\.C|"
    r" v\. |[Pp]ursuant to|[Pp]laintiff|[Dd]efendant|[Aa]ppellant|here(?:by|inafter)"
)
_CUES_NEEDED = 3
_OPENING = 4000


def split(text: str) -> list[Stretch]:
    """Segment a text of any kind."""
    return legal.split(text) if looks_legal(text) else prose.split(text)


def looks_legal(text: str) -> bool:
    """Whether the opening of the text reads like legislation or a judgment."""
    cues = _LEGAL_CUE.finditer(text, 0, _OPENING)
    return any(count == _CUES_NEEDED for count, _ in enumerate(cues, start=1))
