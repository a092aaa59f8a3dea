"""The characters of a PDF's page, mended by where their glyphs are drawn."""

import ctypes
import re
import unicodedata
from functools import cache
from itertools import groupby
from typing import Any, NamedTuple

from pypdfium2 import raw

from laff_core.corpus.readers.texts import typography

# TeX draws an accent as a glyph of its own, over or under its letter.
_ACCENTS = dict(
    zip(
        "`´^ˆ~˜¯ˉ˘˙¨˚˝ˇ¸˛",
        "\u0300\u0301\u0302\u0302\u0303\u0303\u0304\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327\u0328",
        strict=True,
    )
)
_ACCENT = re.compile(f"[{re.escape(''.join(_ACCENTS))}]")
_DOTTED = {"ı": "i", "ȷ": "j"}
_ARABIC = re.compile("[\u0621-\u064a\u0671-\u06d3]{2,}")
_ALEF_AND_LAM = re.compile("[اآأإ]ل")
_PRIVATE = re.compile("[\uf020-\uf0ff]")
# What may be raised, and the white space that PDFium puts where the baseline moves.
_NUMBER = re.compile(r"(?<=\S)(?=(\s{0,5})([-+−–0-9]))")
_IN_NUMBER = frozenset("-+−–0123456789")
# In font sizes.
_SMALLER, _LEAST_RISE, _MOST_RISE, _ADJOINING = 0.87, 0.2, 0.7, 0.15
_LONGEST_RUN = 150


class _Glyph(NamedTuple):
    left: float
    right: float
    baseline: float
    size: float


class Characters:
    """`texts` has what each of PDFium's characters reads as, which may be nothing."""

    def __init__(self, page: Any) -> None:
        self._handle = page.raw
        # Asking for each character keeps its index, which the page's text as a whole does not.
        codes = (raw.FPDFText_GetUnicode(page.raw, index) for index in range(page.count_chars()))
        self.texts = [chr(code) if code < 0x110000 else "\ufffd" for code in codes]
        self._text = "".join(self.texts)
        self._glyph = cache(self._measured)
        self._read_symbols()
        self._join_accents()
        self._turn_ligatures()
        self._raise_numbers()

    def _read_symbols(self) -> None:
        name = ctypes.create_string_buffer(128)
        for match in _PRIVATE.finditer(self._text):
            length = raw.FPDFText_GetFontInfo(self._handle, match.start(), name, len(name), None)
            if 0 < length <= len(name) and typography.is_symbol_font(name.value.decode("latin-1")):
                self.texts[match.start()] = typography.from_symbol_font(match[0])

    def _join_accents(self) -> None:
        for match in _ACCENT.finditer(self._text):
            if (letter := self._letter_under(at := match.start())) is None:
                continue
            whole = _DOTTED.get(self.texts[letter], self.texts[letter]) + _ACCENTS[match[0]]
            self.texts[at], self.texts[letter] = "", unicodedata.normalize("NFC", whole)
            before, after = self._neighbour(at, -1), self._neighbour(at, 1)
            if before is not None and after is not None and self._adjoin(before, after):
                self._drop(range(before + 1, after))

    def _letter_under(self, index: int) -> int | None:
        """PDFium sorts whole runs of text, so an accent may come after the run that it is in."""
        accent = self._glyph(index)
        middle = (accent.left + accent.right) / 2
        for other in range(min(index + 3, len(self.texts) - 1), max(index - _LONGEST_RUN, -1), -1):
            if self.texts[other][:1].isalpha() and self._text[other] not in _ACCENTS:
                letter = self._glyph(other)
                if _is_level(letter, accent) and letter.left < middle < letter.right:
                    return other
        return None

    def _adjoin(self, first: int, second: int) -> bool:
        one, other = self._glyph(first), self._glyph(second)
        return _is_level(one, other) and abs(other.left - one.right) < _ADJOINING * one.size

    def _turn_ligatures(self) -> None:
        """PDFium reverses right-to-left text letter by letter, even within one glyph.

        No glyph is alef and then lam, so that pair shows whether it has done so on this page.
        """
        ligatures = [
            indexes
            for word in _ARABIC.finditer(self._text)
            for _, group in groupby(range(*word.span()), self._glyph)
            if len(indexes := list(group)) > 1
        ]
        if any(_ALEF_AND_LAM.fullmatch(self._text, x[0], x[-1] + 1) for x in ligatures):
            for indexes in ligatures:
                self.texts[indexes[0] : indexes[-1] + 1] = [self.texts[x] for x in indexes[::-1]]

    def _raise_numbers(self) -> None:
        done = 0
        for match in _NUMBER.finditer("".join(x[:1] or " " for x in self.texts)):
            start = end = match.start(2)
            if start <= done:
                continue
            base = self._glyph(match.start() - 1)
            while self._text[end : end + 1] in _IN_NUMBER and self._is_raised(end, base):
                end += 1
            if end > start and self._adjoin(match.start() - 1, start):
                number = typography.with_superscripts(typography.raised(self._text[start:end]))
                self._drop(range(match.start(), start))
                self.texts[start:end], done = list(number), end

    def _is_raised(self, index: int, base: _Glyph) -> bool:
        glyph = self._glyph(index)
        rise = glyph.baseline - base.baseline
        return glyph.size < _SMALLER * base.size and _LEAST_RISE < rise / base.size < _MOST_RISE

    def _neighbour(self, index: int, step: int) -> int | None:
        nearby = (
            x for x in range(index + step, index + 4 * step, step) if 0 <= x < len(self.texts)
        )
        return next((x for x in nearby if self.texts[x].strip()), None)

    def _drop(self, indexes: range) -> None:
        for index in indexes:
            self.texts[index] = ""

    def _measured(self, index: int) -> _Glyph:
        x, y, box, matrix = ctypes.c_double(), ctypes.c_double(), raw.FS_RECTF(), raw.FS_MATRIX()
        raw.FPDFText_GetCharOrigin(self._handle, index, x, y)
        raw.FPDFText_GetLooseCharBox(self._handle, index, box)
        raw.FPDFText_GetMatrix(self._handle, index, matrix)
        size = abs(raw.FPDFText_GetFontSize(self._handle, index) * matrix.d)
        return _Glyph(box.left, box.right, y.value, size)


def _is_level(one: _Glyph, other: _Glyph) -> bool:
    return abs(one.baseline - other.baseline) < _MOST_RISE * one.size
