"""Punctuated text, turned into examples of where sentences end."""

import sys
from collections.abc import Iterable, Iterator

from laff_core.segmentation import auto
from laff_core.segmentation.blocks import finished
from laff_core.segmentation.context import Context
from laff_core.segmentation.words import words_of

# The sentences of one text, each as its words.
Passage = list[list[str]]

# With fewer words than this, a tagger is hardly better than cutting at even intervals.
FEWEST_WORDS = 5_000
# More than this would take too long to learn.
MOST_WORDS = 2_500_000
_SENTENCE_WORDS = range(3, 121)
# A book is taken in parts, since passages are what is held out and shuffled.
_MOST_SENTENCES = 40


def gather(texts: Iterable[str], language: str, most_words: int = MOST_WORDS) -> list[Passage]:
    """Passages from the first texts, which are read no further than is needed."""
    passages, words = [], 0
    for passage in _passages(texts, Context(language)):
        passages.append(passage)
        if (words := words + sum(map(len, passage))) >= most_words:
            break
    return passages


def count_words(passages: Iterable[Passage]) -> int:
    return sum(len(sentence) for passage in passages for sentence in passage)


def _passages(texts: Iterable[str], context: Context) -> Iterator[Passage]:
    for text in texts:
        pieces = (text[start:end] for start, end in auto.split_punctuated(text, context))
        # Headings and tables teach nothing about sentences.
        written = (words_of(piece) for piece in pieces if finished(piece))
        sentences = [list(map(sys.intern, x)) for x in written if len(x) in _SENTENCE_WORDS]
        for first in range(0, len(sentences) - 1, _MOST_SENTENCES):
            yield sentences[first : first + _MOST_SENTENCES]
