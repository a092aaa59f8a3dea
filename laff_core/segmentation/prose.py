"""The `prose` segmenter, for articles, abstracts and reports."""

# ruff: noqa: SIM905 (word lists read better as text)

import re

from laff_core.segmentation import languages
from laff_core.segmentation.context import Context
from laff_core.segmentation.sentences import split_sentences
from laff_core.segmentation.stretches import Stretch, bounded

# These lead into the next word, whatever it is.
_LEADING = frozenset(
    "mr mrs ms messrs dr drs prof st mt sr jr rev gen col sgt capt lt gov sen rep hon "
    "e.g i.e eg ie cf vs viz approx ca resp incl var subsp bzw z.b vgl mme mlle".split()
)
# These lead into a number, and otherwise are ordinary words or end the sentence.
_COUNTING = frozenset(
    "no nos nr fig figs eq eqs ref refs vol vols p pp art sec sect ch chap para tab ed al "
    "jan feb mar apr jun jul aug sep sept oct nov dec sp spp mol wt biol chem biochem".split()
)
# These end a sentence only if a common first word follows.
_TRAILING = frozenset("al etc inc ltd co corp bros sp spp mol biol chem proc natl acad".split())
_INITIALS = re.compile(r"(?:[^\W\d_]{1,2}\.)+[^\W\d_]|[A-Z]")
FIRST_WORDS = frozenset(
    "A After All Also Although Among An And As At Because Before Both But By Despite During "
    "Each Finally For From Further Furthermore He Hence Here His However If In It Its Many "
    "Moreover Most No None Of On One Only Other Our She Since Some Such That The Their Then "
    "There Therefore These They This Those Three Thus To Two Under Using We What When Where "
    "Whereas While With".split()
)


def split(text: str, context: Context) -> list[Stretch]:
    """Segment ordinary writing."""
    return bounded(text, sentences(text, context.language))


def sentences(text: str, language: str) -> list[Stretch]:
    """Trimmed sentences that cover the text, however long they are."""
    if language == "en":
        return split_sentences(text, ends_sentence)
    return split_sentences(text, *languages.rules(language))


def ends_sentence(word: str, following: str) -> bool:
    """Whether the full stop on `word` ends a sentence."""
    stem = word[:-1]
    lowered = stem.lower()
    if lowered in _LEADING and not (stem.isupper() or stem in ("ms", "Ca")):
        return False
    if lowered in _COUNTING and following[0].isdigit():
        return False
    if (lowered in _TRAILING and not stem.isupper()) or _INITIALS.fullmatch(stem):
        label = following.isupper() and following.endswith(":")
        return label or following.rstrip(",") in FIRST_WORDS
    return True
