"""Escaping users' text for Streamlit and Plotly."""

import html
import re
import string
import textwrap
from collections.abc import Sequence

_PUNCTUATION = re.compile(f"[{re.escape(string.punctuation)}]")
# Links, emoji, icons and arrows are found after backslashes are gone, so escaping does not stop
# them. An invisible joiner inside each does.
_FOUND_LATER = re.compile(
    r"(?<=:)(?=//|[\w+/-]+:)|(?<=www)(?=\.)|(?<=\w)(?=@\w)|(?<=[<>~-])(?=[->=])", re.IGNORECASE
)
_JOINER = "\u2060"
_MOST_BADGES = 6


def plain(text: str, limit: int | None = None) -> str:
    """One line of Markdown that shows `text` as it is, cut to `limit` characters."""
    line = _FOUND_LATER.sub(_JOINER, shorten(text, limit))
    return _PUNCTUATION.sub(r"\\\g<0>", line)


def marked(text: str, marks: Sequence[tuple[int, int]], limit: int) -> str:
    """Like `plain`, with these stretches highlighted. A long text is cut around the first."""
    done = max(marks[0][0] - limit // 3, 0) if marks and len(text) > limit else 0
    last, parts = min(done + limit, len(text)), ["…"] if done else []
    for start, end in (mark for mark in marks if mark[1] <= last):
        parts += [_piece(text[done:start]), f":orange-background[{plain(text[start:end])}]"]
        done = end
    return "".join([*parts, _piece(text[done:last]), "…" * (last < len(text))])


def _piece(text: str) -> str:
    """Part of a line, with the space at its ends. The joiner keeps it apart from a directive."""
    before, after = " " * text[:1].isspace(), " " * text[-1:].isspace()
    return f"{before or _JOINER}{plain(text)}{after or _JOINER}"


def hover(text: str, limit: int | None = None, width: int | None = None) -> str:
    """Text for a Plotly hover, tick or legend, cut to `limit` and wrapped at `width`."""
    line = shorten(text, limit)
    lines = textwrap.wrap(line, width) if width else [line]
    # A trace's name can end up inside a hover template, where %{ starts a variable.
    return "<br>".join(html.escape(part, quote=False).replace("%{", "%&#123;") for part in lines)


def shorten(text: str, limit: int | None = None) -> str:
    """`text` on one line, ending in an ellipsis if it had more than `limit` characters."""
    line = " ".join(text.split())
    if limit is None or len(line) <= limit:
        return line
    return line[: limit - 1].rstrip() + "…"


def badges(names: Sequence[str], colour: str, limit: int) -> str:
    """Markdown for the first few names, each cut to `limit` characters, and a count of the rest."""
    shown = [f":{colour}-badge[{plain(name, limit)}]" for name in names[:_MOST_BADGES]]
    if rest := names[_MOST_BADGES:]:
        shown.append(f":small[:gray[and {len(rest)} more]]")
    return " ".join(shown)
