"""One segmenter with its language and tagger, for a run over many documents."""

from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING

from laff_core.corpus.examples import Example
from laff_core.corpus.languages import detect_language
from laff_core.corpus.records import Document, Span
from laff_core.errors import InputError, LaffError
from laff_core.segmentation import Context, segment, segmenter_named
from laff_core.segmentation.context import TaggerSource, no_tagger
from laff_core.segmentation.training_data import FEWEST_WORDS
from laff_core.segmentation.unpunctuated import RUN_WORDS

if TYPE_CHECKING:
    from laff_core.segmentation.tagger.model import Tagger

NOTHING_TO_LEARN = f"there are under {FEWEST_WORDS:,} words of punctuated text to learn from"
REMEDY = "Import some, or name a corpus with `laff segmenters learn PATH`"
TEACH = "To get sentences, run `laff segmenters learn` once."
_WITHOUT_TEXT = f"The segmenter would teach itself, but {NOTHING_TO_LEARN}. {REMEDY}."


class SegmenterError(InputError):
    """A segmenter failed on one document. `reason` is the message as it follows a place."""

    @property
    def reason(self) -> str:
        return str(self)[0].lower() + str(self)[1:]


class DocumentSegmenter:
    """A segmenter that names the document that it fails on, and counts those that it guessed at.

    `source` is asked once, when a text first needs the tagger. Without a tagger, such text is cut
    into even runs, unless `insist` makes that an error. `language` is for documents that have none
    of their own, or for all of them unless it goes `by_document`.
    """

    def __init__(
        self,
        name: str,
        language: str,
        source: TaggerSource = no_tagger,
        insist: bool = False,
        by_document: bool = True,
    ) -> None:
        segmenter_named(name)
        self._name, self._language, self.by_document = name, language, by_document
        self._source, self._insist = source, insist
        self._found: list[Tagger | None] = []
        self._went_without = self._loading = False
        # How many documents needed a tagger and had none.
        self.guessed = 0

    def segment(self, document: Document) -> list[Span]:
        """Its segments, by the rules of the language that it states."""
        self._went_without = self._loading = False
        # DeepSegment has a model only for the language that it was set up with.
        own = document.language if self.by_document and self._name != "deepsegment" else None
        context = Context(own or self._language, self._tagger)
        try:
            spans = segment(document.title, document.text, self._name, context)
        except Exception as error:
            if self._loading or isinstance(error, InputError | MemoryError):
                raise
            if isinstance(error, LaffError):
                # A side interpreter has failed, and would do so on every document if it is broken.
                raise LaffError(f"{error} It was reading the document {document.id!r}.") from error
            raise SegmenterError(
                f"The {self._name} segmenter failed on the document {document.id!r} "
                f"({type(error).__name__}: {str(error)[:200]}). Another segmenter may read it."
            ) from error
        self.guessed += self._went_without
        return spans

    def example(self, document: Document) -> Example:
        """The document as a model reads it, without its labels. A missing language is detected."""
        title, text, language = document.title, document.text, None
        if self.by_document:
            language = document.language or detect_language(text, title)
        spans = self.segment(Document(document.id, title, text, language=language))
        return Example(
            document.id, title, text, spans, language=language or "", fields=document.fields
        )

    def examples(
        self, documents: Iterable[Document], skipped: Callable[[str], None] | None = None
    ) -> Iterator[Example]:
        """Stream examples. A document that fails is an error, unless `skipped` is told of it."""
        for document in documents:
            try:
                yield self.example(document)
            except SegmenterError as error:
                if skipped is None:
                    raise SegmenterError(
                        f"{error} To leave it out, use --skip-rejected."
                    ) from error
                skipped(str(error))

    def warning(self, remedy: str = _WITHOUT_TEXT) -> str | None:
        """What to tell a person about the documents that were guessed at."""
        return guess_warning(self.guessed, remedy)

    def _tagger(self) -> "Tagger | None":
        if not self._found:
            # What goes wrong in here is no fault of the document.
            self._loading = True
            self._found.append(self._source())
            self._loading = False
        if self._found[0] is None:
            if self._insist:
                raise InputError(
                    f"The unpunctuated segmenter teaches itself, but {NOTHING_TO_LEARN}. {REMEDY}."
                )
            self._went_without = True
        return self._found[0]


def guess_warning(documents: int, remedy: str = TEACH) -> str | None:
    """The warning that so many documents needed a tagger and had none, if any did."""
    if not documents:
        return None
    subject = "1 document has" if documents == 1 else f"{documents:,} documents have"
    return (
        f"{subject} no punctuation, so the segments are runs of about {RUN_WORDS} words. {remedy}"
    )
