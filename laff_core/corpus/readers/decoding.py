"""Encoding detection, by chardet, which takes XML's and HTML's declarations first."""

import codecs
from typing import NamedTuple

# UTF-32 comes first because its mark begins with that of UTF-16.
_MARKS = {
    "utf-32": (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE),
    "utf-16": (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE),
    "utf-8-sig": (codecs.BOM_UTF8,),
}
# What Windows, Excel for Mac and Unix systems save. Each rare one would be mistaken for these.
_CANDIDATES = (
    *("ascii", "utf-8", *_MARKS, "utf-16-le", "utf-16-be"),
    *(f"cp{page}" for page in (*range(1250, 1259), 874, 932, 949)),
    *(f"iso8859-{part}" for part in (1, 2, 5, 6, 7, 8, 9, 13, 15)),
    *("mac-roman", "koi8-r", "koi8-u", "shift_jis", "euc-jp", "euc-kr", "gb18030", "big5"),
)


class Encoding(NamedTuple):
    name: str
    # Whether it rests on how the text reads, and on no mark, declaration or structure.
    guessed: bool = False


def marked(head: bytes) -> str | None:
    """The encoding that a byte order mark declares. It holds even if later bytes are damaged."""
    return next((name for name, marks in _MARKS.items() if head.startswith(marks)), None)


def detect(sample: bytes) -> Encoding:
    """The encoding of a file that starts with these bytes. Binary data counts as UTF-8."""
    import chardet

    found = chardet.detect(
        sample,
        max_bytes=len(sample) + 1,
        include_encodings=_CANDIDATES,
        prefer_superset=False,
        compat_names=False,
    )
    name = found["encoding"] or "utf-8"
    guessed = found["mime_type"] == "text/plain" and not name.startswith(("utf", "ascii"))
    # Browsers read Latin-1 so, and pages rely on it.
    return Encoding("cp1252" if name == "iso8859-1" else name, guessed)
