"""Labels that documents make for want of a vocabulary: which are the same, and which are junk."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from laff_core.services.phrases import counted

_INVISIBLE = re.compile("[\xad\u200b\u2060\ufeff]")
# What a list, an object or markup leaves behind when it is cut in the wrong places.
_SYNTAX = re.compile(
    r"""^[\[{][^\]}]*$|^[^\[{]*[\]}]$|^\([^)]*$|^["'][^"']*,|^"[^"]*$|^[^"\d]*"$"""
    r"""|["']\s*[:,]\s*["'\[{]|</\w+>|\|\||^[,;|"'\\]+$|^[(\[{]\s*["']|\[object Object\]"""
)
_JOINED = re.compile(r"\s[/+·•]\s|\w[/+~^\\]\w")
_SENTENCE_WORDS = 12
_FEWEST_TO_TELL = 5
# With this share of the new labels, junk is no accident of a few cells.
_PREVAILING = 0.3
_NOTICEABLE = 0.1
_SHOWN = 3


class Junk(NamedTuple):
    note: str
    prevails: bool


def respellings(
    made: Sequence[str], uses: Mapping[str, int], standing: Iterable[str]
) -> dict[str, str]:
    """Each reference that is another label in other case, spacing or Unicode form, and that label.

    One that the project has wins, then one that is tidy, and then the most used.
    """
    chosen: dict[str, str] = {}
    ranked = sorted(made, key=lambda name: (name != _tidy(name), -uses[name]))
    for name in (*standing, *ranked) if made else ():
        chosen.setdefault(_key(name), name)
    return {name: same for name in made if (same := chosen[_key(name)]) != name}


def respelling_notes(respelled: Mapping[str, str]) -> list[str]:
    return [
        f"United {counted(len(respelled), 'spelling')} with a label that differs only in case, "
        f"spacing or Unicode form, such as {given!r} with {label!r}. A vocabulary keeps such "
        "labels apart."
        for given, label in list(respelled.items())[:1]
    ]


def junk(made: Sequence[str], uses: Mapping[str, int], places: Mapping[str, str]) -> Junk | None:
    """A note, if some new labels look like pieces of lists, like several, or like a text."""
    found = [name for name in made if _SYNTAX.search(name)]
    prevails = len(found) >= _PREVAILING * len(made) and sum(uses[x] for x in found) > 1
    like, remedy = "pieces of a list", "Mend the cells, or name the separator (--separator TEXT)."
    if not found:
        # In a path such as "plants/moss", what comes later never comes first.
        firsts = {_parts(x)[0] for x in made}
        found = [x for x in made if _JOINED.search(x) and not firsts.isdisjoint(_parts(x)[1:])]
        found = found if len(found) >= _NOTICEABLE * len(made) else []
        like, prevails = "several labels", False
    if not found:
        found = [x for x in made if uses[x] == 1 and len(x.split()) > _SENTENCE_WORDS]
        prevails = 2 * len(found) > len(made) >= _FEWEST_TO_TELL
        like, remedy = "sentences", "Choose the column of labels (--column labels=NAME)."
    if not found:
        return None
    shown = ", ".join(repr(name[:60]) for name in found[:_SHOWN])
    return Junk(
        f"{places[found[0]]}: {len(found):,} of the {counted(len(made), 'new label')} "
        f"{'look' if found[1:] else 'looks'} like {like}, such as {shown}. {remedy}",
        prevails,
    )


def _parts(name: str) -> list[str]:
    return [part.strip() for part in re.split(r"[/+·•~^\\]", name)]


def _tidy(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", _INVISIBLE.sub("", name)).split())


def _key(name: str) -> str:
    """Case is kept where it tells things apart: in URIs, and in symbols such as Na beside NA."""
    name = _tidy(name)
    return name if "://" in name or re.fullmatch("[A-Z][a-z]", name) else name.casefold()
