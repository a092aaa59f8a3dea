"""What pymarc lacks of MARC-8: writing it, character references, and MARCMaker's mnemonics."""

import re
import unicodedata
from functools import cache
from html.entities import html5

ENCODING = "MARC-8"

_ANSEL, _FIRST_COMBINING = 0x45, 0xE0
_REFERENCE = re.compile(r"&#x([0-9A-Fa-f]{4,5});")
# Runs of MARCMaker's names for consecutive bytes, by the first byte.
_RUNS = {
    0x1B: "esc",
    0x24: "dollar",
    0x5C: "bsol",
    0x7B: "lcub",
    0x7D: "rcub",
    0xA1: "Lstrok Ostrok Dstrok THORN AElig OElig softsign middot flat reg plusmn Ohorn Uhorn "
    "mlrhring",
    0xB0: "mllhring lstrok ostrok dstrok thorn aelig oelig hardsign inodot pound eth",
    0xBC: "ohorn uhorn",
    0xC0: "deg scriptl phono copy sharp iquest iexcl",
    0xE0: "hooka grave acute circ tilde macr breve dot uml caron ring llig rlig rcommaa dblac "
    "candra cedil ogon dotb dbldotb ringb dblunder under commab rcedil breveb ldbltil rdbltil",
    0xFE: "commaa",
}
_MNEMONICS = {byte: x for first, run in _RUNS.items() for byte, x in enumerate(run.split(), first)}
_BYTES = {name: byte for byte, name in _MNEMONICS.items()} | {"diaer": 0xE8}


def is_marc8(data: bytes) -> bool:
    """False if there are bytes that pymarc would turn into spaces without a word."""
    # 0x88 and 0x89 enclose what is not sorted by. An escape brings in another set of characters.
    return b"\x1b" in data or {x for x in data if x > 0x7F} <= {*_ansel().values(), 0x88, 0x89}


def encode(text: str) -> bytes:
    """Accents go before their letter. What the Latin sets lack becomes a character reference."""
    ansel, encoded = _ansel(), bytearray()
    for character in unicodedata.normalize("NFC", text):
        parts = character if character in ansel else unicodedata.normalize("NFD", character)
        base, marks = parts[0], parts[1:]
        byte = ord(base) if base.isascii() else ansel.get(base, _FIRST_COMBINING)
        if byte < _FIRST_COMBINING and all(mark in ansel for mark in marks):
            encoded += bytes([*map(ansel.__getitem__, marks), byte])
        else:
            encoded += b"&#x%04X;" % ord(character)
    return bytes(encoded)


def without_references(text: str) -> str:
    def character(match: re.Match[str]) -> str:
        return match[0] if 0xD800 <= (code := int(match[1], 16)) < 0xE000 else chr(code)

    return _REFERENCE.sub(character, text)


def with_mnemonics(text: str, is_unicode: bool) -> str:
    """A value as MARCMaker writes it."""
    if is_unicode:
        return re.sub(r"[$\\{}]", lambda match: f"{{{_MNEMONICS[ord(match[0])]}}}", text)
    return "".join(
        f"{{{_MNEMONICS.get(x, f'{x:02X}')}}}" if x in _MNEMONICS or x > 0x7F else chr(x)
        for x in encode(text)
    )


def without_mnemonics(text: str) -> str:
    """A value in which {acute}e, {eacute} and {E2}e have all become é."""
    from pymarc import marc8_to_unicode

    def as_bytes(part: str) -> bytes:
        name = part[1:-1] if re.fullmatch(r"\{\w+\}", part) else ""
        if name in _BYTES:
            return bytes([_BYTES[name]])
        if re.fullmatch("[0-9A-F]{2}", name):
            return bytes.fromhex(name)
        return encode(html5.get(f"{name};", part))

    if len(parts := re.split(r"(\{\w+\})", text)) == 1:
        return text
    return without_references(marc8_to_unicode(b"".join(map(as_bytes, parts)), True))


@cache
def _ansel() -> dict[str, int]:
    from pymarc.marc8_mapping import CODESETS

    return {chr(code): byte for byte, (code, _) in CODESETS[_ANSEL].items()}
