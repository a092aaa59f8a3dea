"""A project's tagger for text without punctuation: when it is learned, and from what."""

import random
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock, Timeout

from laff_core.errors import InputError
from laff_core.progress import Listener, Progress, portion
from laff_core.segmentation import corpora
from laff_core.segmentation.document_segmenter import NOTHING_TO_LEARN, REMEDY
from laff_core.segmentation.tagger.record import Record, read_record
from laff_core.segmentation.training_data import FEWEST_WORDS, MOST_WORDS, count_words, gather
from laff_core.store import contents
from laff_core.store.paging import batches
from laff_core.store.project_store import ProjectStore

if TYPE_CHECKING:
    from laff_core.segmentation.tagger.model import Tagger

# A tagger that had little to learn from is replaced once there is this many times as much.
GROWTH = 3
# The search for punctuated text gives up after this many texts.
_MOST_TEXTS = 100_000


class ProjectTagger:
    """The tagger that a project trains on its own text."""

    def __init__(self, store: ProjectStore, language: str) -> None:
        self._store, self._language = store, language
        self.file = store.folder / "unpunctuated.safetensors"

    def record(self) -> Record | None:
        """The metadata of the stored tagger, if there is one for this language."""
        record = read_record(self.file)
        return record if record and record.language == self._language else None

    def stored(self) -> "Tagger | None":
        if self.record() is None:
            return None
        from laff_core.segmentation.tagger.model import Tagger

        status = self.file.stat()
        version = status.st_ino, status.st_mtime_ns
        return self._store.cached("tagger", version, lambda: Tagger.load(self.file))

    def due(self) -> bool:
        """Whether there is enough text for a first tagger, or for a much better one."""
        with self._store.read() as db:
            texts = contents.count(db, self._store.id)
        needed = FEWEST_WORDS
        if (record := self.record()) and self.stored():
            needed = GROWTH * record.words
            if record.corpus or texts <= record.texts or needed > MOST_WORDS:
                return False

        def enough() -> bool:
            return count_words(gather(self._texts(), self._language, needed)) >= needed

        return self._store.cached("tagger due", (texts, needed, self._language), enough)

    def ready(self, listener: Listener) -> "Tagger | None":
        """The tagger, learned first if that is due. None if there is nothing to learn from."""
        if self.due():
            with self._alone(listener):
                if self.due():
                    self._learn((), listener)
            listener(Progress("Segmenting", 1))
        return self.stored()

    def learn(self, paths: Sequence[Path], listener: Listener) -> Record:
        """Learn afresh, from these files or else from the project's text."""
        with self._alone(listener):
            return self._learn(paths, listener)

    def _learn(self, paths: Sequence[Path], listener: Listener) -> Record:
        listener(Progress(corpora.READING, 0))
        with self._store.read() as db:
            texts = contents.count(db, self._store.id)
        if paths:
            passages = corpora.passages_in(paths, self._language)
        elif count_words(passages := gather(self._texts(), self._language)) < FEWEST_WORDS:
            raise InputError(f"In the project {self._store.name!r}, {NOTHING_TO_LEARN}. {REMEDY}.")
        from laff_core.segmentation.tagger.learning import learn

        tagger = learn(passages, self._language, portion(listener, 0.05, 1))
        corpus = ", ".join(path.name for path in paths) if paths else None
        record = replace(tagger.record, corpus=corpus, texts=texts)
        # In a transaction, so that a job that has lost its claim cannot replace the file.
        with self._store.write():
            replace(tagger, record=record).save(self.file)
        return record

    def _texts(self) -> Iterator[str]:
        """In random order, so that a sample is fair, and without holding the database."""
        with self._store.read() as db:
            keys = contents.untrashed(db, self._store.id)
        random.Random(0).shuffle(keys)
        for batch in batches(keys[:_MOST_TEXTS], 100):
            with self._store.read() as db:
                rows = contents.load(db, batch)
            yield from (text for _, text in rows)

    @contextmanager
    def _alone(self, listener: Listener) -> Iterator[None]:
        """Of several that need the tagger at once, one learns and the others wait for it."""
        self._store.folder.mkdir(parents=True, exist_ok=True)
        lock = FileLock(self.file.with_suffix(".lock"))
        while not lock.is_locked:
            try:
                lock.acquire(timeout=0.5)
            except Timeout:
                listener(Progress("Waiting for the segmenter to finish learning", 0))
        try:
            yield
        finally:
            lock.release()
