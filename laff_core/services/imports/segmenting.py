"""Segmenting during an import, which never waits for a segmenter to learn."""

from dataclasses import replace

from laff_core.corpus import spans
from laff_core.corpus.records import Document
from laff_core.services.imports.preview_cache import PreviewCache
from laff_core.services.segmenting.service import Segmenting
from laff_core.store.project_store import ProjectStore

_REMEDY = "To get sentences, run `laff resegment`."


class ImportSegmenter:
    """An import's segmenter. It uses the tagger that the project has, or cuts even runs."""

    def __init__(self, store: ProjectStore) -> None:
        self._name = store.settings().segmenter
        self._segmenter = Segmenting(store).segmenter(learn=False)

    def segment(
        self, document: Document, language: str, digest: bytes, cache: PreviewCache
    ) -> bytes:
        """The packed segments to stage."""
        guessed, name = self._segmenter.guessed, f"segments {self._name} {language}"
        found = cache.recall(digest, name)
        if found is None:
            found = spans.pack(self._segmenter.segment(replace(document, language=language)))
        # A guess is made again, so that it is counted, or bettered if a tagger is ready by then.
        if self._segmenter.guessed == guessed:
            cache.keep(digest, name, found)
        return found

    def notes(self) -> list[str]:
        warning = self._segmenter.warning(_REMEDY)
        return [warning] if warning else []
