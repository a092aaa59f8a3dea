"""One segmenter with its language and tagger, for a run over many documents."""

from typing import TYPE_CHECKING

from laff_core.corpus.examples import Example
from laff_core.corpus.records import Document, Span
from laff_core.errors import InputError
from laff_core.segmentation import Context, segment, segmenter_named
from laff_core.segmentation.context import TaggerSource, no_tagger
from laff_core.segmentation.training_data import FEWEST_WORDS
from laff_core.segmentation.unpunctuated import RUN_WORDS

if TYPE_CHECKING:
    from laff_core.segmentation.tagger.model import Tagger

NOTHING_TO_LEARN = f"there are under {FEWEST_WORDS:,} words of punctuated text to learn from"
REMEDY = "Import some, or name a corpus with `laff segmenters learn PATH`"


class DocumentSegmenter:
    """`source` is asked once, when a text first needs the tagger.

    Without a tagger, such text is cut into even runs, unless `insist` makes that an error.
    """

    def __init__(
        self, name: str, language: str, source: TaggerSource = no_tagger, insist: bool = False
    ) -> None:
        segmenter_named(name)
        self._name, self._context = name, Context(language, self._tagger)
        self._source, self._insist = source, insist
        self._found: list[Tagger | None] = []
        self._went_without = False
        # How many documents needed a tagger and had none.
        self.guessed = 0

    def segment(self, title: str, text: str) -> list[Span]:
        self._went_without = False
        spans = segment(title, text, self._name, self._context)
        self.guessed += self._went_without
        return spans

    def example(self, document: Document) -> Example:
        """The document as a model reads it, without its labels."""
        spans = self.segment(document.title, document.text)
        return Example(document.id, document.title, document.text, spans)

    def warning(self) -> str | None:
        """What to tell a person about the documents that were guessed at."""
        if not self.guessed:
            return None
        subject = "1 document has" if self.guessed == 1 else f"{self.guessed:,} documents have"
        return (
            f"{subject} no punctuation, and {NOTHING_TO_LEARN}, so the segments are runs of about "
            f"{RUN_WORDS} words. {REMEDY}."
        )

    def _tagger(self) -> "Tagger | None":
        if not self._found:
            self._found.append(self._source())
        if self._found[0] is None:
            if self._insist:
                raise InputError(
                    f"The unpunctuated segmenter teaches itself, but {NOTHING_TO_LEARN}. {REMEDY}."
                )
            self._went_without = True
        return self._found[0]
