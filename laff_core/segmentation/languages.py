"""Sentence ends in languages other than English. Most abbreviations come from sentencex."""

# ruff: noqa: SIM905 (word lists read better as text)

import re
from functools import cache, lru_cache, partial

from laff_core.errors import InputError
from laff_core.segmentation.sentences import StopRule, stop_pattern

# Quotes close either way round in these languages, and French sets its own off by a space.
_CLOSER = r"(?:[\"'”’“‘«‹›)\]]|[ \xa0\u202f]?»)"
# The Greek question mark is typed as a semicolon.
_MORE_STOPS = {"el": ";\u037e"}

# Learned writing in any language has these, and they lead into the next word.
_LEADING = frozenset("dr prof cf vs e.g i.e".split())
# These close a list, and often the sentence with it.
_TRAILING = frozenset("al etc usw usf jne ym yms tms enz ecc osv".split())
_INITIALS = re.compile(r"(?:[^\W\d_]{1,2}\.)+[^\W\d_]{1,2}|[^\W\d_]")
_ORDINAL = re.compile(r"(?:\d{1,3}\.?[-–/]?)?\d{1,3}|[IVX]{1,5}")
# Other languages write ordinals with a full stop too, but the noun after it has no capital.
_CAPITALISE_NOUNS = frozenset(["de", "lb", "gsw", "nds"])
# Words that have a capital only when they open a sentence. They settle the doubtful cases.
_FIRST_WORDS = {
    "de": "Aber Alle Allerdings Als Am An Auch Auf Aus Außerdem Bei Beim Bis Da Dabei Dadurch "
    "Dafür Daher Damit Danach Dann Darauf Das Dazu Dem Den Denn Der Deshalb Die Dies Diese Dieser "
    "Dieses Doch Dort Durch Ein Eine Einem Einen Einer Er Es Für Heute Hier Ich Ihr Ihre Im In "
    "Insgesamt Jedoch Man Mit Nach Nicht Noch Nun Nur Obwohl Seine Seit Sie So Trotzdem Um Und "
    "Unter Viele Vom Von Vor Was Weil Wenn Wer Wie Wir Während Zu Zudem Zum Zur Über",
    "fi": "Ei He Hän Ja Jos Kaikki Koska Kuitenkin Kun Lisäksi Me Mutta Myös Ne Niiden Nyt Näiden "
    "Nämä Se Sen Siellä Siitä Siksi Silloin Sitten Sitä Tämä Tämän Tässä Tätä Vaikka Vuonna",
    "fr": "Ainsi Après Au Avec Ce Cela Cependant Ces Cet Cette Dans Depuis Elle Elles En Enfin Et "
    "Il Ils Je La Le Les Mais Nous On Par Pour Puis Sa Selon Ses Si Son Sur Toutefois Un Une",
}


def language_code(given: str) -> str:
    """The language of a code such as de, DE or de-AT."""
    if not (match := re.fullmatch(r"([a-z]{2,3})(?:[-_][a-z0-9]+)*", given.strip().lower())):
        raise InputError(f"{given!r} is not a language code. Use one such as en, de or fi.")
    return match[1]


@cache
def rules(language: str) -> tuple[StopRule, re.Pattern[str]]:
    """How to judge a full stop in this language, and how to find the marks that need judging."""
    first_words = frozenset(_FIRST_WORDS.get(language, "").split())
    stops = stop_pattern(_MORE_STOPS.get(language, ""), _CLOSER)
    return partial(_ends_sentence, language, first_words), stops


def _ends_sentence(language: str, first_words: frozenset[str], word: str, following: str) -> bool:
    stem = word[:-1]
    lowered = stem.lower()
    if lowered in _LEADING and not stem.isupper():
        return False
    doubtful = (
        lowered in _TRAILING
        or (language in _CAPITALISE_NOUNS and _ORDINAL.fullmatch(stem))
        or (_INITIALS.fullmatch(stem) and _reads_as_initial(stem, following))
    )
    if doubtful and first_words:
        return following.rstrip(",") in first_words
    if doubtful:
        return lowered in _TRAILING and following[0].isupper()
    return not stem[-1:].isalpha() or _sentencex_splits(language, word, following[0].isdigit())


def _reads_as_initial(stem: str, following: str) -> bool:
    """A lone small letter is a unit or a word, unless it starts something like "z. B."."""
    return len(stem) > 1 or stem.isupper() or following[1:2] == "." or following[0].isdigit()


@lru_cache(maxsize=50_000)
def _sentencex_splits(language: str, word: str, before_number: bool) -> bool:
    """It is asked about one word at a time, so that lines and lists are treated as in English."""
    import sentencex

    following = "12" if before_number else "Xyzzy"
    return len(sentencex.segment(language, f"xyzzy {word} {following} xyzzy")) > 1
