"""A column's name without its schema, language or qualifier. `names.py` has the bare names."""

import re
from collections.abc import Sequence
from functools import lru_cache

from laff_core.corpus.languages import LANGUAGES, base_language
from laff_core.corpus.readers.rows import names

_LONGEST_NAME = 100
_IN_BRACKETS = re.compile(r"\s*\[(?:[a-z]{2,3}(?:[-_ ][a-z]{2,4})?|\*?)\]$", re.I)
# R and pandas turn the dots and brackets of a name into dots or underscores.
_SCHEMA = re.compile(
    r"(?:dc|dcterms)[.:_ ]\s*|(?:dct|local|bibo|schema|dublin core|item type metadata)[.:]\s*", re.I
)
_ASIDE = re.compile(r"\([^()]*\)|\[[^\[\]]*\]")
_REGION = re.compile(r"(?<=[\W_][a-z]{2})[-_][A-Z]{2}\b")
_WORD_BREAK = re.compile(r"[\W_]+|(?<=[a-z])(?=[A-Z][a-z])")


def is_dublin_core(name: str) -> bool:
    return _SCHEMA.match(name) is not None


def standard_names(columns: Sequence[str]) -> dict[str, str]:
    """Each column's name less what a standard adds: dc.subject.lcsh[en] is subject, TI is title."""
    tags = {*columns} & names.TAGS.keys()
    tagged = len(tags) > 1 and not tags.isdisjoint(("TI", "T1"))
    # Elsewhere than in Web of Science, ID is what it seems.
    tags -= {"ID"} if tags.isdisjoint(("UT", "DE", "PT")) else set()
    return {x: names.TAGS[x] if tagged and x in tags else _without_schema(x) for x in columns}


@lru_cache(maxsize=4096)
def unqualified(name: str) -> str:
    """The name less its language and the usual qualifiers, as in "Title Primary" or abstract_en."""
    if _is_about_a_field(name):
        return name
    bare = _words(_ASIDE.sub(" ", _without_schema(name)[:_LONGEST_NAME]))
    if "abstract" in bare:
        return "abstract"
    kept = [word for word in bare if word not in names.QUALIFIERS and not _is_language(word)]
    return " ".join(kept) or name


def states_a_language(name: str) -> bool:
    return any(map(_is_language, _words(name)))


def may_hold_labels(name: str, surely: bool = False) -> bool:
    """Whether a word of the name speaks of labels. "Email subject" does, but not `surely`."""
    words = [] if _is_about_a_field(name) else _words(_without_schema(name))
    if words[-1:] == ["id"] and surely:
        return False
    if not names.LABEL_WORDS.isdisjoint(words) or words[:1] == ["subject"]:
        return True
    return not surely and not {*names.NAMES["documents"]["labels"]}.isdisjoint(words)


def has_an_everyday_sense(name: str) -> bool:
    """Whether all that speaks of labels is a word such as in "Payment terms" or "Subject line"."""
    return names.LABEL_WORDS.isdisjoint({*_words(name)} - {"terms"})


def may_hold_ids(name: str) -> bool:
    words = _words(name)
    return not names.ID_WORDS.isdisjoint(words) or name.lower().endswith("id")


def _is_about_a_field(name: str) -> bool:
    """Such as "Abstract length" and "predicted labels", or what LAFF has kept as a field."""
    return name.startswith("fields.") or not names.ABOUT_WORDS.isdisjoint(_words(name))


def _without_schema(name: str) -> str:
    name = _IN_BRACKETS.sub("", name[:_LONGEST_NAME])
    if not (schema := _SCHEMA.match(name)):
        return name
    element, *rest = _words(name[schema.end() :]) or [""]
    # Other qualifiers change the meaning, as in dc.description.provenance.
    if names.ABOUT_WORDS.isdisjoint(rest):
        if "abstract" in rest:
            return "abstract"
        if element in ("subject", "language"):
            return element
    return name[schema.end() :]


def _words(name: str) -> list[str]:
    return [x.lower() for x in _WORD_BREAK.split(_REGION.sub("", name[:_LONGEST_NAME])) if x]


def _is_language(word: str) -> bool:
    return word not in ("id", "no") and base_language(word) in LANGUAGES
