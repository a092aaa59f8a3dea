"""Which encoding a file's bytes are in."""

import codecs
import re

# UTF-32 comes first because its mark begins with that of UTF-16.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)
_DECLARATION = re.compile(
    rb"""<(?:\?xml|meta)[^<>]*(?:encoding|charset)\s*=["'\s]*([\w-]+)""", re.I
)
_UTF8_ACCENT = re.compile(
    rb"(?<![\x80-\xff])(?:\xc3[\x80-\xbf]|\xe2\x80[\x80-\xbf])(?![\x80-\xff])"
)
# What Windows, Excel for Mac and older Unix systems save.
_CANDIDATES = (
    *(f"cp{page}" for page in (*range(1250, 1258), 850, 874, 932, 949)),
    *("mac-roman", "iso8859-2", "koi8-r", "euc-jp", "gb18030", "big5"),
)
# A few accents fit many encodings about equally, and then the commonest is the best guess.
_NEAR_TIE = 0.98


def evident(head: bytes) -> str | None:
    """The encoding that the first bytes leave in no doubt."""
    for mark, encoding in _MARKS:
        if head.startswith(mark):
            return encoding
    # Without a mark, UTF-16 shows as a zero in every other byte.
    even, odd = head[:40:2], head[1:40:2]
    if odd and 0 not in even and odd.count(0) > len(odd) // 2:
        return "utf-16-le"
    if odd and 0 not in odd and even.count(0) > len(even) // 2:
        return "utf-16-be"
    return None


def is_utf8(sample: bytes) -> bool:
    """Whether it is UTF-8, if perhaps with some damage, which decoding then points to."""
    text = sample.decode(errors="ignore")
    sound = len(text) - len(text.encode("ascii", "ignore"))
    return sound >= len(sample) - len(text.encode())


def declared(head: bytes) -> str | None:
    """The encoding that XML or a web page says it is in, unless that is UTF-8."""
    found = _DECLARATION.search(head[:4096]) if head.lstrip().startswith(b"<") else None
    try:
        name = codecs.lookup(found[1].decode()).name if found else "utf-8"
        "a".encode(name)
    except (LookupError, ValueError):
        return None
    # Browsers read these two so, and pages rely on it.
    return None if name.startswith("utf") else "cp1252" if name in ("iso8859-1", "ascii") else name


def guess(sample: bytes) -> str | None:
    """The encoding that reads best, if any does."""
    from chardet import detect_all

    lines = [line for line in sample.splitlines() if not line.isascii()][:500]
    found = detect_all(
        b"\n".join(lines),
        ignore_threshold=True,
        include_encodings=_CANDIDATES,
        prefer_superset=False,
        compat_names=False,
    )
    fits = {result["encoding"]: result["confidence"] for result in found}
    near_tie = fits.get("cp1252", -1) >= _NEAR_TIE * found[0]["confidence"]
    best = "cp1252" if near_tie else found[0]["encoding"]
    # It would make "Ã©" of the lines that are in UTF-8.
    mixed = any(_UTF8_ACCENT.search(line) and is_utf8(line) for line in lines)
    return None if mixed else best
