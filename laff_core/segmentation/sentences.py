"""Sentence ends inside blocks. Segmenters differ only in what they take for an abbreviation."""

import re
from collections.abc import Callable

from laff_core.segmentation.blocks import BULLET, MARKER, PLAIN_STOPS, blocks
from laff_core.segmentation.stretches import Stretch

# Given the word that holds a full stop and the word after it, whether a sentence ends there.
StopRule = Callable[[str, str], bool]


def stop_pattern(more_stops: str = "", closer: str = r"[\"'”’»)\]]") -> re.Pattern[str]:
    """Finds each mark that may end a sentence, with its closing quotes, and the word after it."""
    plain = rf"(?<=[{PLAIN_STOPS}])[」』”）]*(?=\s*\S)"
    spaced = rf"{closer}{{0,4}}(?=\s)"
    return re.compile(rf"([.!?…{PLAIN_STOPS}{more_stops}](?:{plain}|{spaced}))\s*(?=(\S{{1,30}}))")


_ENGLISH_STOPS = stop_pattern()
_ONLY_MARKER = re.compile(rf"(?:{MARKER}\s*){{1,3}}")
# The day or month of a date such as 25. 3. 1982, or the mark for a page.
_BEFORE_NUMBER = re.compile(r"\s(?:\d{1,2}|\d{1,2}\.\d{1,2}|[Pp]) ?\.$")
_OPENERS = "\"'“‘«([¿¡"
_NEVER_FIRST = frozenset(".,;:!?)]}%=…" + PLAIN_STOPS)
_WORD = 30


def split_sentences(
    text: str, ends_sentence: StopRule, stops: re.Pattern[str] = _ENGLISH_STOPS
) -> list[Stretch]:
    """Trimmed sentences that cover the text, however long they are."""
    found = []
    for start, end in blocks(text):
        for candidate in stops.finditer(text, start, end):
            if _is_boundary(text, start, candidate, ends_sentence):
                found.append((start, candidate.end(1)))
                start = candidate.end()
        found.append((start, end))
    return found


def _is_boundary(text: str, start: int, candidate: re.Match[str], ends_sentence: StopRule) -> bool:
    stop = candidate.start()
    following = candidate[2]
    if following[0] in _NEVER_FIRST or stop == start:
        return False
    if text[stop] in PLAIN_STOPS:
        return True
    if "\n" in candidate[0] and BULLET.match(text, candidate.end()):
        # Only short points share a block, and they were grouped on purpose.
        return False
    before = text[max(start, stop - _WORD) : stop + 1]
    words = before.split()
    if stop - start < _WORD and _ONLY_MARKER.fullmatch(before):
        return False
    if "\n" in before and _ONLY_MARKER.fullmatch(before.rpartition("\n")[2].lstrip()):
        return False
    word = words[-1].lstrip(_OPENERS)
    following = following.lstrip(_OPENERS) or following
    if following[0].isdigit() and _BEFORE_NUMBER.search(before):
        return False
    if word == "." and len(words) == 1:
        # After a long gap it ends its sentence. With nothing before it, it joins the next one.
        return stop - start > _WORD
    if word == ".":
        # Tokenised text sets sentence ends apart, and leaves abbreviations their full stop.
        return not words[-2].endswith(".") or following[0].isupper()
    if following[0].islower() and _is_plain_word(following):
        return False
    return text[stop] != "." or ends_sentence(word, following)


def _is_plain_word(word: str) -> bool:
    """Names such as mRNA and p53 open sentences without a capital. So do all Georgian words."""
    if "ა" <= word[0] <= "ჿ":
        return False
    return word.islower() and not word[1:4].strip("abcdefghijklmnopqrstuvwxyz")[:1].isdigit()
