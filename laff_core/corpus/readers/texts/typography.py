"""Characters that formatting carries: superscripts, and the letters of the Symbol font."""

import re

# Readers put these noncharacters around raised text, which may come in several runs.
RAISE, LOWER = "\ufdd0", "\ufdd1"
SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻"

_RAISED = re.compile(f"{RAISE}([^{RAISE}{LOWER}]*){LOWER}")
_AS_SUPERSCRIPT = str.maketrans("0123456789+-−–", f"{SUPERSCRIPTS}⁻⁻")
_NUMBER = re.compile(r"[-+−–]?[0-9]+[-+−–]?")
_ORDINAL = re.compile(r"st|nd|rd|th|e|er|re|ère|ème|es|o|a|de|ste", re.I)
_EXPONENT = re.compile(r"[-+−–(]*[^\W_ªº][\w.+−–()/-]*")

# Adobe's Symbol encoding. 0x6D is both mu and the micro sign, and mostly stands in units.
_SYMBOL_RUNS = {
    0x20: " !∀#∃%&∋()∗+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_"
    "‾αβχδεφγηιϕκλµνοπθρστυϖωξψζ{|}∼",
    0xA0: "€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…⏐⎯↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊⟨®©™∑",
    0xF1: "⟩∫",
}
# Windows moves a symbol font's codes into the private use area, by this much.
PRIVATE = 0xF000
_SYMBOLS = {
    offset + code: character
    for first, run in _SYMBOL_RUNS.items()
    for code, character in enumerate(run, first)
    for offset in (0, PRIVATE)
    # Programs that know the font write these as themselves.
    if offset or chr(code) not in "\xa0°±µ·×®©"
}


def raised(text: str) -> str:
    return f"{RAISE}{text}{LOWER}"


def with_superscripts(text: str) -> str:
    """Raised numbers become superscripts, and any other power of a number follows a caret."""

    def written(match: re.Match[str]) -> str:
        inner, base = match[1].strip(), match.string[max(match.start() - 1, 0) : match.start()]
        if _NUMBER.fullmatch(inner):
            return match[1].translate(_AS_SUPERSCRIPT)
        is_power = base.isdecimal() and _EXPONENT.fullmatch(inner) and not _ORDINAL.fullmatch(inner)
        # Citations such as 1,2 are no power, and must not run on from a number either.
        return "^" * bool(is_power or (base.isdecimal() and inner[:1].isdecimal())) + match[1]

    if RAISE not in text and LOWER not in text:
        return text
    text = _RAISED.sub(written, text.replace(LOWER + RAISE, ""))
    return text.replace(RAISE, "").replace(LOWER, "")


def is_symbol_font(name: str) -> bool:
    """By its name in Word, in CSS or in a PDF, such as ABCDEF+SymbolMT."""
    return bool(re.fullmatch(r"(?:[A-Z]{6}\+)?Symbol(?:MT)?(?:[-,]\w+)?", name.strip("'\" "), re.I))


def from_symbol_font(text: str) -> str:
    return text.translate(_SYMBOLS)
