"""The `legal` segmenter, for statutes and judgments, whose citations are full of full stops."""

import re
from functools import lru_cache

from laff_core.segmentation import prose
from laff_core.segmentation.context import Context
from laff_core.segmentation.sentences import split_sentences
from laff_core.segmentation.stretches import Stretch, bounded

# No lower-case abbreviation is longer, so such words need no second opinion.
_LONGEST_ABBREVIATION = 6
_YEAR_OF_CITATION = re.compile(r"\d{4}\)")


def split(text: str, context: Context) -> list[Stretch]:
    """Segment legal writing. The rules for citations are for English alone."""
    if context.language != "en":
        return prose.split(text, context)
    return bounded(text, split_sentences(text, ends_sentence))


def ends_sentence(word: str, following: str) -> bool:
    """Whether the full stop on `word` ends a sentence."""
    stem = word[:-1]
    if len(stem) > _LONGEST_ABBREVIATION and stem.isalpha() and stem.islower():
        return True
    if stem[:1].isupper() and _YEAR_OF_CITATION.match(following):
        return False
    if not stem[-1:].isalpha() or following.rstrip(",") in prose.FIRST_WORDS:
        return prose.ends_sentence(word, following)
    return _nupunkt_splits(word, following) and prose.ends_sentence(word, following)


@lru_cache(maxsize=50_000)
def _nupunkt_splits(word: str, following: str) -> bool:
    """nupunkt knows thousands of legal abbreviations, but is too slow to read whole documents."""
    import nupunkt

    return len(nupunkt.sent_tokenize(f"as in {word} {following} and so")) > 1
