"""Sentence ends in languages other than English. Most abbreviations come from sentencex."""

# ruff: noqa: SIM905 (word lists read better as text)

import re
from functools import cache, lru_cache

from laff_core.segmentation.sentences import StopRule, stop_pattern

# Quotes close either way round in these languages, and French sets its own off by a space.
_CLOSER = r"(?:[\"'”’“‘«‹›)\]]|[ \xa0\u202f]?»)"
_OPENERS = "„‚»›‹”"
# The Greek question mark is typed as a semicolon.
_MORE_STOPS = {"el": ";\u037e"}

# Learned writing in any language has these, and they lead into the next word.
_LEADING = frozenset("dr prof cf vs e.g i.e ca resp vgl bzw".split())
# Common abbreviations that sentencex lacks, or that look like English ones.
_MORE_ABBREVIATIONS = {
    "de": "Abb ABl Abs allg Anm Aufl Az Bd Beschl BGBl bspw Dipl dt ebd ehem einschl engl entspr "
    "exkl geb gem gest Hrsg inkl insb insbes Jahrh Jh Jhd Kap lat lit max mind Nrn Rn Rz Tab Urt "
    "Verf Ziff zit zzgl",
    "fi": "ao em engl ko ks lat milj ml mm mrd ns nro os puh tri vrt",
    "fr": "janv Me Mlle Mme Pr St Ste",
}
# These lead into a number.
_COUNTING = frozenset("art kap nr pag pp vol".split())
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


@cache
def rules(language: str) -> tuple[StopRule, re.Pattern[str]]:
    """How to judge a full stop in this language, and how to find the marks that need judging."""
    return _Rule(language).ends_sentence, stop_pattern(_MORE_STOPS.get(language, ""), _CLOSER)


class _Rule:
    """One language's rule for whether a full stop ends a sentence."""

    def __init__(self, language: str) -> None:
        self._language = language
        self._first_words = frozenset(_FIRST_WORDS.get(language, "").split())
        self._abbreviations = frozenset(_MORE_ABBREVIATIONS.get(language, "").lower().split())

    def ends_sentence(self, word: str, following: str) -> bool:
        word, following = word.lstrip(_OPENERS), following.lstrip(_OPENERS) or following
        stem = word[:-1]
        lowered = stem.lower()
        if lowered in _LEADING and not stem.isupper():
            return False
        if following.rstrip(",") in self._first_words:
            return True
        if lowered in _TRAILING:
            return following[0].isupper() and self._language not in _CAPITALISE_NOUNS
        if self._language in _CAPITALISE_NOUNS and _ORDINAL.fullmatch(stem):
            return False
        if _INITIALS.fullmatch(stem) and _reads_as_initial(stem, following):
            return False
        return not (stem[-1:].isalpha() and self._is_abbreviation(word, following[0].isdigit()))

    def _is_abbreviation(self, word: str, before_number: bool) -> bool:
        lowered = word[:-1].lower()
        if lowered in self._abbreviations or (before_number and lowered in _COUNTING):
            return True
        if _sentencex_splits(self._language, word, before_number):
            return False
        # It falls back on English, whose short forms are words elsewhere: sen, mar, no.
        return before_number or not word.islower() or _sentencex_splits("en", word, False)


def _reads_as_initial(stem: str, following: str) -> bool:
    """A lone small letter is a unit or a word, unless it starts something like "z. B."."""
    return len(stem) > 1 or stem.isupper() or following[1:2] == "." or following[0].isdigit()


@lru_cache(maxsize=50_000)
def _sentencex_splits(language: str, word: str, before_number: bool) -> bool:
    """It is asked about one word at a time, so that lines and lists are treated as in English."""
    import sentencex

    following = "12" if before_number else "Xyzzy"
    # It takes only valid Unicode, which half a surrogate pair is not.
    word = word.encode(errors="replace").decode()
    return len(sentencex.segment(language, f"xyzzy {word} {following} xyzzy")) > 1
