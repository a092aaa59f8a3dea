"""Training a tagger on files that a person names."""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from laff_core.cache import cache_folder
from laff_core.corpus.readers import read_documents
from laff_core.errors import InputError
from laff_core.progress import Listener, Progress
from laff_core.segmentation.training_data import (
    FEWEST_WORDS,
    MOST_WORDS,
    Passage,
    count_words,
    gather,
)

if TYPE_CHECKING:
    from laff_core.segmentation.tagger.model import Tagger

READING = "Reading punctuated text"


def passages_in(
    paths: Sequence[Path], language: str, most_words: int = MOST_WORDS
) -> list[Passage]:
    texts = (document.text for path in paths for document in read_documents(path, text_only=True))
    passages = gather(texts, language, most_words)
    if (words := count_words(passages)) < FEWEST_WORDS:
        raise InputError(
            f"There are {words:,} words of punctuated text in {', '.join(map(str, paths))}, and "
            f"learning where sentences end takes at least {FEWEST_WORDS:,}. Name a larger corpus."
        )
    return passages


def tagger_for(paths: Sequence[Path], language: str, listener: Listener) -> "Tagger":
    """A tagger trained on these files, cached under a digest of their text."""
    from laff_core.segmentation.tagger.learning import learn
    from laff_core.segmentation.tagger.model import Tagger

    listener(Progress(READING, 0))
    passages = passages_in(paths, language)
    digest = hashlib.sha256(language.encode())
    for passage in passages:
        digest.update(".".join(map(" ".join, passage)).encode() + b"\n")
    file = cache_folder() / "unpunctuated" / f"{digest.hexdigest()[:24]}.safetensors"
    if (tagger := Tagger.load(file)) is None:
        tagger = learn(passages, language, listener)
        tagger.save(file)
    listener(Progress(READING, 1))
    return tagger
