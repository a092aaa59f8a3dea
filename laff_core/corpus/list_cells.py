"""A list of ids or names in one cell of a table."""

import json
import re
from collections.abc import Iterable

_LOOKS_LIKE_SEVERAL = re.compile(r"[,;\t\r\n]|\d\S*\s+\S*\d|://.*\s")
_LOOKS_LIKE_SYNTAX = re.compile(r"""\||^[\[<"'“‘„]|^\w*[({].*[)}]$|^[^:]*\w#\w|^#\S+ #""")
_QUOTED = r"""'(?>(?:[^'\\]|\\.)*)'|"(?>(?:[^"\\]|\\.)*)\""""
_ITEM = re.compile(rf"{_QUOTED}|[\d.]++")
# As Python and NumPy print a list.
_PRINTED = re.compile(rf"\[\s*+(?>(?:(?:{_ITEM.pattern})[\s,]*+)*)\]")
_ESCAPE = re.compile(r"\\(x[0-9a-f]{2}|u(?!d[89a-f])[0-9a-f]{4}|.)")


def join_list(items: Iterable[object]) -> str:
    """The items joined by |, or as a JSON list where a reader could split that wrongly."""
    texts = [str(item) for item in items]
    alone = len(texts) == 1 and _LOOKS_LIKE_SEVERAL.search(texts[0])
    if alone or any(map(_LOOKS_LIKE_SYNTAX.search, texts)):
        return json.dumps(texts, ensure_ascii=False)
    return "|".join(texts)


def split_list(cell: str) -> list[str]:
    """The reverse of `join_list`."""
    items = written_list(cell.strip())
    texts = cell.split("|") if items is None else map(str, items)
    return [text.strip() for text in texts if text.strip()]


def written_list(cell: str) -> list[object] | None:
    """The items of a cell that is a list in JSON's or Python's notation."""
    if not (cell.startswith("[") and cell.endswith("]")):
        return None
    try:
        return json.loads(cell, parse_float=str)
    except (ValueError, RecursionError):
        if not _PRINTED.fullmatch(cell):
            return None
    return [
        _ESCAPE.sub(_unescaped, item[1:-1]) if item[0] in "'\"" else item
        for item in _ITEM.findall(cell)
    ]


def _unescaped(escape: re.Match[str]) -> str:
    code = escape[1]
    return chr(int(code[1:], 16)) if code[1:] else {"n": "\n", "t": "\t"}.get(code, code)
