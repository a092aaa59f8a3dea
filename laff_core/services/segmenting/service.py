"""Segmenting as a project does it: with its segmenter, its language and what it has learned."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

from laff_core.corpus.records import Document
from laff_core.progress import Listener, ignore
from laff_core.roles import allow
from laff_core.segmentation.availability import SegmenterInfo, check_ready, describe
from laff_core.segmentation.context import no_tagger
from laff_core.segmentation.document_segmenter import DocumentSegmenter, SegmenterError
from laff_core.segmentation.tagger.record import Record
from laff_core.segmentation.unpunctuated import lacks_punctuation
from laff_core.services.segmenting.tagger import ProjectTagger
from laff_core.store.project_store import ProjectStore

__all__ = ["SegmenterInfo", "Segmenting", "check_ready", "run_job"]


class Segmenting:
    """The service that segments text with a project's settings.

    Text without punctuation makes it learn, which can take minutes, unless `learn` is off.
    """

    def __init__(self, store: ProjectStore) -> None:
        self._store = store

    def segmenter(
        self,
        listener: Listener = ignore,
        name: str | None = None,
        language: str | None = None,
        learn: bool = True,
        by_document: bool = True,
    ) -> DocumentSegmenter:
        """A segmenter for one run over documents. `listener` hears only of learning.

        With `learn` off it never waits, and makes do with the tagger that there is, or with none.
        A `language` holds for every document, as the project's does unless it goes `by_document`.
        """
        settings = self._store.settings()
        name, by_document = name or settings.segmenter, by_document and not language
        language, insist = language or settings.language, learn and name == "unpunctuated"
        if language != settings.language:
            # The project's text teaches nothing about another language.
            return DocumentSegmenter(name, language, no_tagger, insist, by_document)
        tagger = ProjectTagger(self._store, language)
        source = partial(tagger.ready, listener) if learn else tagger.stored
        return DocumentSegmenter(name, language, source, insist, by_document)

    @allow("viewer")
    def must_learn(self, *texts: str) -> bool:
        """Whether segmenting these texts would first take the time to learn."""
        settings = self._store.settings()
        if settings.segmenter not in ("auto", "unpunctuated"):
            return False
        trial = DocumentSegmenter(settings.segmenter, settings.language)
        for text in filter(lacks_punctuation, texts) if settings.segmenter == "auto" else texts:
            # Segmenting it in earnest will report the failure, with the document's id.
            with suppress(SegmenterError):
                trial.segment(Document("", "", text))
        return trial.guessed > 0 and self._tagger().due()

    def learn(
        self, paths: Sequence[str | PathLike[str]] = (), listener: Listener = ignore
    ) -> Record:
        """Learn now, from the project's text or from these files, which are not imported."""
        return self._tagger().learn([Path(path) for path in paths], listener)

    @allow("viewer")
    def describe(self) -> list[SegmenterInfo]:
        return describe(self._store.settings().language, self._tagger().record())

    def _tagger(self) -> ProjectTagger:
        return ProjectTagger(self._store, self._store.settings().language)


def run_job(store: ProjectStore, params: dict[str, Any], listener: Listener) -> dict[str, Any]:
    """Learn in the background, unless that has been done in the meantime."""
    tagger = ProjectTagger(store, store.settings().language).ready(listener)
    return asdict(tagger.record) if tagger else {}
