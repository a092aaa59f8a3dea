"""What a segmenter may know besides the text."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from laff_core.segmentation.tagger.model import Tagger

# It is called only when a text needs the tagger, since the first call may have to train one.
TaggerSource = Callable[[], "Tagger | None"]


def no_tagger() -> None:
    """The source for callers that have nothing to learn from."""


@dataclass(frozen=True, slots=True)
class Context:
    """The language and the tagger that a segmenter may use."""

    language: str = "en"
    tagger: TaggerSource = no_tagger
