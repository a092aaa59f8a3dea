"""The `unpunctuated` segmenter, for transcripts and other text that has lost its full stops."""

import re
from itertools import islice

from laff_core.segmentation import prose
from laff_core.segmentation.blocks import PLAIN_STOPS, finished
from laff_core.segmentation.context import Context
from laff_core.segmentation.stretches import Stretch, bounded, cut_at
from laff_core.segmentation.words import WORD, words_and_cuts

# A text lacks punctuation if it has fewer marks than one to this many characters.
_CHARACTERS_A_MARK = 600
# Anything shorter is likely to be one sentence, a query or a few keywords.
_SHORTEST_TEXT = 300
# An ASCII mark counts only at the end of a word, unlike the one in 3.5.
_MARK = re.compile(rf"[.!?…,;:{PLAIN_STOPS}，、．،](?:(?<![.!?…,;:])|(?![^\s\"”’»)]))")
_SAMPLE = 3000
# Lines of running text are longer than this on average, and those of lists and tables shorter.
_WORDS_A_LINE = 5
# A stretch with fewer words is left whole. So is a shorter one that is written as a sentence.
_FEWEST_WORDS, _LONGEST_SENTENCE = 6, 600
# The length of the pieces that are cut when there is no tagger.
RUN_WORDS = 30
# What parts the entries of a catalogue's contents note (ISBD, MARC 505). In speech, a dash is
# rarer, and a small letter follows it.
_ENTRY_DASH = re.compile(r"\s(?:--|[\u2013\u2014])\s+(?=(\S))")


def split(text: str, context: Context) -> list[Stretch]:
    """Segment text that lacks punctuation.

    Keep what line breaks and punctuation there are, and let the tagger find the other ends.
    """
    found = []
    for start, end in prose.sentences(text, context.language):
        piece = text[start:end]
        if _stands_alone(piece):
            found.append((start, end))
        elif cuts := _entry_cuts(piece):
            found += cut_at(text, start, end, cuts)
        else:
            tagger = context.tagger()
            found += cut_at(text, start, end, tagger.cuts(piece) if tagger else _even_cuts(piece))
    return bounded(text, found)


def lacks_punctuation(text: str) -> bool:
    """Whether this is running text with next to no punctuation."""
    sample = text[:_SAMPLE]
    # The opening is judged on its own too, since a long table may follow it.
    if len(text) < _SHORTEST_TEXT or _is_punctuated(sample) or _is_punctuated(text):
        return False
    words = WORD.findall(sample)
    lines = sum(bool(line.strip()) for line in sample.splitlines())
    spelled = sum(not word[0].isdigit() for word in words)
    return "\t" not in sample and spelled >= max(0.7 * len(words), _WORDS_A_LINE * lines, RUN_WORDS)


def _is_punctuated(text: str) -> bool:
    return (
        next(islice(_MARK.finditer(text), len(text) // _CHARACTERS_A_MARK, None), None) is not None
    )


def _stands_alone(piece: str) -> bool:
    if finished(piece) and not piece[0].islower() and len(piece) <= _LONGEST_SENTENCE:
        return True
    return next(islice(WORD.finditer(piece), _FEWEST_WORDS - 1, None), None) is None


def _entry_cuts(piece: str) -> list[int]:
    """Where the entries start, if this is a list with dashes between them."""
    cuts = [dash.end() for dash in _ENTRY_DASH.finditer(piece) if not dash[1].islower()]
    is_list = len(cuts) > 1 and len(WORD.findall(piece)) <= RUN_WORDS * (len(cuts) + 1)
    return cuts if is_list else []


def _even_cuts(piece: str) -> list[int]:
    places = [cut for cut in words_and_cuts(piece)[1] if cut is not None]
    runs = round(len(places) / RUN_WORDS)
    return [places[len(places) * run // runs] for run in range(1, runs)]
