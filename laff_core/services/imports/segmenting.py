"""Segmenting during an import, whose own text may be all that there is to learn from."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from laff_core.corpus import spans
from laff_core.corpus.records import Document
from laff_core.progress import Listener, Progress, ignore, portion
from laff_core.segmentation.document_segmenter import DocumentSegmenter, SegmenterError
from laff_core.services.imports.plan import Plan
from laff_core.services.segmenting.tagger import ProjectTagger
from laff_core.store import segment_texts
from laff_core.store.paging import batches
from laff_core.store.project_store import ProjectStore

# The share of `finish` that learning takes.
_LEARNING = 0.8


class ImportSegmenter:
    """An import's segmenter, which works in two passes.

    Text that needs the tagger waits for `finish`, so the order of a file does not matter.
    """

    def __init__(self, store: ProjectStore) -> None:
        self._store = store
        settings = store.settings()
        self._name = settings.segmenter
        self._first = DocumentSegmenter(settings.segmenter, settings.language)
        # Ids and languages, by the hash of their title and text.
        self._waiting: dict[int, tuple[str, str]] = {}

    def segment(self, document: Document, language: str, digest: bytes, plan: Plan) -> bytes:
        """The packed segments to stage. It never learns."""
        guessed, name = self._first.guessed, f"segments {self._name} {language}"
        found = plan.recall(digest, name)
        if found is None:
            found = spans.pack(self._first.segment(replace(document, language=language)))
        if self._first.guessed > guessed:
            self._waiting[hash((document.title, document.text))] = document.id, language
        else:
            plan.keep(digest, name, found)
        return found

    def finish(
        self, keys: Sequence[int], language: str, listener: Listener = ignore
    ) -> tuple[int, list[str]]:
        """Put right the staged texts that waited. Gives the segments gained, and notes.

        `language` is the project's once this import is over.
        """
        if not self._waiting:
            return 0, []
        source = partial(
            ProjectTagger(self._store, language).ready, portion(listener, 0, _LEARNING)
        )
        segmenter = DocumentSegmenter(self._name, language, source, self._name == "unpunctuated")
        gained = done = 0
        notes = []
        for batch in batches(keys, 100):
            with self._store.read() as db:
                rows = segment_texts.load(db, batch)
            packed = {}
            for key, title, text, staged in rows:
                if (waited := self._waiting.get(hash((title, text)))) is None:
                    continue
                try:
                    found = segmenter.segment(Document(waited[0], title, text, language=waited[1]))
                except SegmenterError as error:
                    notes.append(f"{error} It was cut into even runs of words.")
                    continue
                packed[key] = spans.pack(found)
                gained += len(found) - spans.count(len(staged))
            if packed:
                with self._store.write() as db:
                    segment_texts.replace_spans(db, packed)
                done += len(packed)
                fraction = _LEARNING + (1 - _LEARNING) * done / self._first.guessed
                listener(Progress("Segmenting text without punctuation", min(fraction, 1)))
        if warning := segmenter.warning():
            notes.append(f"{warning} Then run `laff resegment`.")
        return gained, notes
