"""Which language a text is in, by the library that Annif uses."""

from collections.abc import Sequence
from threading import Lock

from laff_core.errors import InputError

# Requests that come together must not each load the same word list.
_one_at_a_time = Lock()


def shares_of_languages(text: str, languages: Sequence[str]) -> list[tuple[str | None, float]]:
    """Best first. None has the share of words that none of the languages knows."""
    from simplemma import LanguageDetector
    from simplemma.strategies import DefaultStrategy
    from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES

    for code in languages:
        if code not in SUPPORTED_LANGUAGES:
            known = ", ".join(sorted(SUPPORTED_LANGUAGES))
            raise InputError(f"The language {code!r} cannot be detected. Choose from {known}.")
    # The usual word lists give the same shares, and take six times the memory.
    words = DefaultStrategy(low_memory=True)
    detector = LanguageDetector(tuple(dict.fromkeys(languages)), lemmatization_strategy=words)
    with _one_at_a_time:
        shares = detector.proportion_in_each_language(text)
    ranked = sorted(shares.items(), key=lambda item: -item[1])
    return [(None if code == "unk" else code, share) for code, share in ranked]
