"""Punctuated text, turned into examples of where sentences end."""

import sys
from collections.abc import Iterable, Iterator

from laff_core.segmentation import auto
from laff_core.segmentation.blocks import finished
from laff_core.segmentation.context import Context
from laff_core.segmentation.words import words_of

# The sentences of one text, each as its words.
Lesson = list[list[str]]

# With fewer words than this, a tagger is hardly better than cutting at even intervals.
FEWEST_WORDS = 5_000
# More than this would take too long to learn.
MOST_WORDS = 2_500_000
_SENTENCE_WORDS = range(3, 121)
# A book is taken in parts, since lessons are what is held out and shuffled.
_MOST_SENTENCES = 40


def gather(texts: Iterable[str], language: str, most_words: int = MOST_WORDS) -> list[Lesson]:
    """Lessons from the first texts, which are read no further than is needed."""
    lessons, words = [], 0
    for lesson in _lessons(texts, Context(language)):
        lessons.append(lesson)
        if (words := words + sum(map(len, lesson))) >= most_words:
            break
    return lessons


def count_words(lessons: Iterable[Lesson]) -> int:
    return sum(len(sentence) for lesson in lessons for sentence in lesson)


def _lessons(texts: Iterable[str], context: Context) -> Iterator[Lesson]:
    for text in texts:
        pieces = (text[start:end] for start, end in auto.split_punctuated(text, context))
        # Headings and tables teach nothing about sentences.
        written = (words_of(piece) for piece in pieces if finished(piece))
        sentences = [list(map(sys.intern, x)) for x in written if len(x) in _SENTENCE_WORDS]
        for first in range(0, len(sentences) - 1, _MOST_SENTENCES):
            yield sentences[first : first + _MOST_SENTENCES]
