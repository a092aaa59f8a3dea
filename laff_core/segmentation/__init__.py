"""From a document's text to its segments, with one segmenter per file."""

from collections.abc import Callable
from typing import NamedTuple

from laff_core.corpus.records import Span
from laff_core.errors import InputError
from laff_core.segmentation import auto, blackstone, deepsegment, legal, lines, prose, unpunctuated
from laff_core.segmentation.context import Context
from laff_core.segmentation.stretches import LONGEST, Stretch, trimmed

__all__ = ["SEGMENTERS", "Context", "segment", "segmenter_named"]


class Segmenter(NamedTuple):
    """A registry entry: a segmenter's function, and what it is for."""

    split: Callable[[str, Context], list[Stretch]]
    purpose: str


SEGMENTERS = {
    "auto": Segmenter(auto.split, "Picks prose, legal or unpunctuated for each text"),
    "prose": Segmenter(prose.split, "Articles, abstracts and reports"),
    "legal": Segmenter(legal.split, "Statutes and judgments"),
    "unpunctuated": Segmenter(unpunctuated.split, "Transcripts and other text without punctuation"),
    "lines": Segmenter(lines.split, "Text with one sentence or entry on each line"),
    "blackstone": Segmenter(blackstone.split, "The Blackstone library, for English case law"),
    "deepsegment": Segmenter(
        deepsegment.split, "The DeepSegment library, for text without punctuation"
    ),
}
_ENGLISH = Context()


def segmenter_named(name: str) -> Segmenter:
    if name not in SEGMENTERS:
        names = ", ".join(SEGMENTERS)
        raise InputError(f"There is no segmenter called {name!r}. Choose one of: {names}.")
    return SEGMENTERS[name]


def segment(
    title: str, text: str, segmenter: str = "auto", context: Context = _ENGLISH
) -> list[Span]:
    """Segment a document, title first.

    Segments are in order, do not overlap, have no white space at either end, and together cover
    every other character. A title is one segment unless it is too long to be one.
    """
    split = segmenter_named(segmenter).split
    # Titles often lack punctuation, which is no reason to train a tagger.
    heading = trimmed(title) if len(title) <= LONGEST else auto.split_punctuated(title, context)
    spans = [Span("title", start, end) for start, end in heading]
    spans += [Span("text", start, end) for start, end in split(text, context)]
    return spans
