"""The README and the pages under docs/, taken apart."""

import re
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parents[2]
PAGES = {path.name: path for path in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))}
_FENCE = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)
_HEADING = re.compile(r"^#+ (.+)$", re.MULTILINE)


class Block(NamedTuple):
    section: str
    language: str
    code: str


def text(page):
    return PAGES[page].read_text(encoding="utf-8")


def prose(page):
    return _FENCE.sub("", text(page))


def anchor(heading):
    """As GitHub makes it."""
    return re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-")


def anchors(page):
    found = []
    for name in map(anchor, _HEADING.findall(prose(page))):
        repeats = (f"{name}-{n}" if n else name for n in range(len(found) + 1))
        found.append(next(x for x in repeats if x not in found))
    return found


def blocks(page):
    """Each block's section is written as a link to it, such as `api.md#access`."""
    whole = text(page)
    for match in _FENCE.finditer(whole):
        heading = _HEADING.findall(_FENCE.sub("", whole[: match.start()]))[-1]
        yield Block(f"{page}#{anchor(heading)}", match[1], match[2])


def code_spans(words):
    return re.findall(r"`([^`\n]+)`", words)
