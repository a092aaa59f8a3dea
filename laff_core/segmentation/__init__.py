"""From a document's text to its segments, with one segmenter per file."""

from collections.abc import Callable

from laff_core.corpus.records import Span
from laff_core.errors import InputError
from laff_core.segmentation import auto, legal, prose
from laff_core.segmentation.stretches import LONGEST, Stretch, trimmed

Segmenter = Callable[[str], list[Stretch]]

SEGMENTERS: dict[str, Segmenter] = {
    "auto": auto.split,
    "prose": prose.split,
    "legal": legal.split,
}


def segment(title: str, text: str, segmenter: str = "auto") -> list[Span]:
    """Segment a document, title first.

    Segments are in order, do not overlap, have no white space at either end, and together cover
    every other character. A title is one segment unless it is too long to be one.
    """
    if segmenter not in SEGMENTERS:
        names = ", ".join(SEGMENTERS)
        raise InputError(f"There is no segmenter called {segmenter!r}. Choose one of: {names}.")
    split = SEGMENTERS[segmenter]
    heading = trimmed(title) if len(title) <= LONGEST else split(title)
    spans = [Span("title", start, end) for start, end in heading]
    spans += [Span("text", start, end) for start, end in split(text)]
    return spans
