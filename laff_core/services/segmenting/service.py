"""Segmenting as a project does it: with its segmenter, its language and what it has learned."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict
from os import PathLike
from pathlib import Path
from typing import Any

from laff_core.corpus.records import Document, Span
from laff_core.progress import Listener, ignore
from laff_core.roles import allow
from laff_core.segmentation.catalogue import SegmenterInfo, check_ready, describe
from laff_core.segmentation.document_segmenter import DocumentSegmenter, SegmenterError
from laff_core.segmentation.tagger.record import Record
from laff_core.services.segmenting.tagger import ProjectTagger
from laff_core.store.project_store import ProjectStore

__all__ = ["SegmenterInfo", "Segmenting", "check_ready", "run_job"]


class Segmenting:
    """The service that segments text with a project's settings.

    The first text without punctuation makes it learn, which takes up to a minute or two.
    """

    def __init__(self, store: ProjectStore) -> None:
        self._store = store

    def segmenter(
        self,
        listener: Listener = ignore,
        name: str | None = None,
        language: str | None = None,
        learn: bool = True,
    ) -> DocumentSegmenter:
        """A segmenter for one run over documents. `listener` hears only of learning.

        With `learn` off it never waits, and makes do with the tagger that there is, or with none.
        """
        settings = self._store.settings()
        name, language = name or settings.segmenter, language or settings.language
        if language != settings.language:
            # The project's text teaches nothing about another language.
            return DocumentSegmenter(name, language, insist=learn and name == "unpunctuated")
        tagger = ProjectTagger(self._store, language)
        if not learn:
            return DocumentSegmenter(name, language, tagger.stored)
        insist = name == "unpunctuated"
        return DocumentSegmenter(name, language, lambda: tagger.ready(listener), insist)

    def documents(
        self,
        documents: Iterable[Document],
        listener: Listener = ignore,
        segmenter: str | None = None,
        learn: bool = True,
    ) -> Iterator[tuple[Document, list[Span]]]:
        """Stream each document with its segments."""
        chosen = self.segmenter(listener, segmenter, learn=learn)
        return ((x, chosen.segment(x)) for x in documents)

    @allow("viewer")
    def must_learn(self, text: str) -> bool:
        """Whether segmenting this text would first take the time to learn."""
        settings = self._store.settings()
        if settings.segmenter not in ("auto", "unpunctuated"):
            return False
        trial = DocumentSegmenter(settings.segmenter, settings.language)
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
