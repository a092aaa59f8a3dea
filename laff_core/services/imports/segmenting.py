"""Segmenting during an import, whose own text may be all that there is to learn from."""

from collections.abc import Sequence

from laff_core.corpus import spans
from laff_core.corpus.records import Span
from laff_core.progress import Listener, Progress, ignore, portion
from laff_core.segmentation.document_segmenter import DocumentSegmenter
from laff_core.services.segmenting.service import Segmenting
from laff_core.store import segment_texts
from laff_core.store.paging import batches
from laff_core.store.project_store import ProjectStore

# The share of `finish` that learning takes.
_LEARNING = 0.8


class ImportSegmenter:
    """Text that needs the tagger waits for `finish`, so the order of a file does not matter."""

    def __init__(self, store: ProjectStore) -> None:
        self._store = store
        settings = store.settings()
        self._first = DocumentSegmenter(settings.segmenter, settings.language)
        self._waiting: set[int] = set()

    def segment(self, title: str, text: str) -> list[Span]:
        """The segments to stage. It never learns."""
        guessed = self._first.guessed
        found = self._first.segment(title, text)
        if self._first.guessed > guessed:
            self._waiting.add(hash((title, text)))
        return found

    def finish(self, keys: Sequence[int], listener: Listener = ignore) -> tuple[int, list[str]]:
        """Put right the staged texts that waited. Gives the segments gained, and notes."""
        if not self._waiting:
            return 0, []
        segmenter = Segmenting(self._store).segmenter(portion(listener, 0, _LEARNING))
        gained = done = 0
        for batch in batches(keys, 100):
            with self._store.read() as db:
                rows = segment_texts.load(db, batch)
            packed = {}
            for key, title, text, staged in rows:
                if hash((title, text)) in self._waiting:
                    found = segmenter.segment(title, text)
                    packed[key] = spans.pack(found)
                    gained += len(found) - spans.count(len(staged))
            if packed:
                with self._store.write() as db:
                    segment_texts.replace_spans(db, packed)
                done += len(packed)
                fraction = _LEARNING + (1 - _LEARNING) * done / self._first.guessed
                listener(Progress("Segmenting text without punctuation", min(fraction, 1)))
        warning = segmenter.warning()
        return gained, [f"{warning} Then run `laff resegment`."] if warning else []
