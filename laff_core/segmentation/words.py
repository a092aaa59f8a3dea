"""Words as the learning segmenters see them: without capitals or punctuation."""

import re

# Chinese and Japanese have no spaces, so each of their characters counts as a word.
_UNSPACED = r"\u3040-\u30ff\u3400-\u9fff"
# Python does not count accents and the vowel signs of Indic scripts as letters.
_MARKS = r"\u0300-\u036f\u0900-\u0963\u0966-\u0dff"
WORD = re.compile(rf"[{_UNSPACED}]|(?:[^\W_{_UNSPACED}]+|[{_MARKS}])+")
_IS_UNSPACED = re.compile(rf"[{_UNSPACED}]")
_LAST_SPACE = re.compile(r"\s(?=\S*$)")


def words_of(text: str) -> list[str]:
    return WORD.findall(text.lower())


def words_and_cuts(text: str) -> tuple[list[str], list[int | None]]:
    """The words, and where a sentence that opens with each would start.

    That is None inside something like "well-known" or "3.5".
    """
    words: list[str] = []
    cuts: list[int | None] = []
    end = 0
    for match in WORD.finditer(text):
        if space := _LAST_SPACE.search(text, end, match.start()):
            cuts.append(space.end())
        else:
            cuts.append(match.start() if _IS_UNSPACED.match(match[0]) else None)
        words.append(match[0].lower())
        end = match.end()
    return words, cuts
