"""Languages: their codes and names, and which one a text is in."""

import re

from laff_core.errors import InputError

# ISO 639's code for a language that is not known.
UNDETERMINED = "und"
# With its codes for several languages, for one without a code and for no words, and empty cells.
_NO_LANGUAGE = (UNDETERMINED, "mul", "mis", "zxx", "nan", "na", "unk", "xx", "xxx")

# Those on offer by name, with the three-letter codes that catalogues use. Any other code will do.
_KNOWN = (
    "ar Arabic ara, hy Armenian arm hye, eu Basque baq eus, bg Bulgarian bul, ca Catalan cat, "
    "zh Chinese chi zho, hr Croatian hrv, cs Czech cze ces, da Danish dan, nl Dutch dut nld, "
    "en English eng, et Estonian est, fi Finnish fin, fr French fre fra, de German ger deu, "
    "el Greek gre ell, he Hebrew heb, hi Hindi hin, hu Hungarian hun, id Indonesian ind, "
    "ga Irish gle, it Italian ita, ja Japanese jpn, ko Korean kor, la Latin lat, lv Latvian lav, "
    "lt Lithuanian lit, mt Maltese mlt, ne Nepali nep, no Norwegian nor, fa Persian per fas, "
    "pl Polish pol, pt Portuguese por, ro Romanian rum ron, ru Russian rus, sr Serbian srp, "
    "sk Slovak slo slk, sl Slovenian slv, es Spanish spa, sv Swedish swe, ta Tamil tam, "
    "th Thai tha, tr Turkish tur, uk Ukrainian ukr"
)
_ROWS = [row.split() for row in _KNOWN.split(", ")]
LANGUAGES = {code: name for code, name, *_ in _ROWS}
_CODES = {other.casefold(): code for code, *others in _ROWS for other in others}

# The detector's codes that ISO 639 has since replaced.
_OUTDATED = {"iw": "he", "jw": "jv"}
# It reads this many characters at the start of a text, and as many in the middle.
_SAMPLE = 250
_FEWEST_CHARACTERS, _LEAST_PERCENT = 30, 65
# The detector refuses control characters and half characters.
_NOT_WORDS = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufdd0-\ufdef\ufffe-\U0010ffff]")


def language_code(given: str) -> str:
    """The language of a code such as de, DE or de-AT."""
    if not (match := re.fullmatch(r"([a-z]{2,3})(?:[-_][a-z0-9]+)*", given.strip().lower())):
        raise InputError(f"{given[:40]!r} is not a language code. Use one such as en, de or fi.")
    return match[1]


def language_named(given: str) -> str:
    """The code for de, de-AT, ger or German."""
    return _CODES.get(given.strip().casefold()) or base_language(language_code(given))


def stated_language(given: str) -> str | None:
    """The same for a record's own statement. None if it names no one language."""
    try:
        code = language_named(given)
    except InputError:
        return None
    return None if code in _NO_LANGUAGE else code


def base_language(tag: str) -> str:
    """The en of en-GB, or of eng."""
    code = tag.lower().replace("_", "-").partition("-")[0]
    return _CODES.get(code, code)


def catalogue_code(code: str | None) -> str:
    """The ger of de, as MARC has it."""
    return next((row[2] for row in _ROWS if row[0] == code), UNDETERMINED)


def language_name(code: str) -> str:
    return "Unknown language" if code == UNDETERMINED else LANGUAGES.get(code, code)


def detect_language(text: str, title: str = "") -> str | None:
    """A text's language by CLD2, or None if it is short, mixed or unclear."""
    import pycld2

    middle = max(len(text) // 2, _SAMPLE)
    sample = f"{title[:_SAMPLE]} {text[:_SAMPLE]} {text[middle : middle + _SAMPLE]}".strip()
    if len(sample) < _FEWEST_CHARACTERS:
        return None
    reliable, _, [(_, tag, percent, _), *_] = pycld2.detect(
        _NOT_WORDS.sub(" ", sample), isPlainText=True
    )
    code = base_language(tag)
    if not reliable or percent < _LEAST_PERCENT or code == "un" or code.startswith(("xx", "zz")):
        return None
    return _OUTDATED.get(code, code)
