"""Which columns hold which field, and whether a file's rows are documents or labels."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import lru_cache

from laff_core.corpus.readers.options import FIELDS, Kind, ReadOptions
from laff_core.corpus.readers.rows import qualifiers
from laff_core.corpus.readers.rows.names import BODIES, DEFINITIONS, NAMES, SUMMARIES
from laff_core.corpus.readers.source import Source
from laff_core.corpus.records import Layout

Columns = dict[str, tuple[str, ...]]

_LISTS = ("labels", "parents", "synonyms")
_LONGEST_NAME = 100
_LISTED = 20
_PREFIX = re.compile(r"^(?:dc|dct|dcterms|skos|owl|metadata)[.:]")
# Such as Annif's label_fi, or "prefLabel@de" and "Name (sv)".
_IN_LANGUAGE = re.compile(r"(.+?)[\s_@.(\[]+([a-z]{2,3}(?:-[a-z]{2,4})?)[)\]]?", re.I)
_NOT_LANGUAGES = frozenset(
    ("id", "ids", "ui", "uri", "url", "key", "nr", "num", "old", "new", "alt", "len", "raw", "src")
)
_VOCABULARY_FILE = re.compile(r"concepts|vocab|thesaur|descriptors|^(labels|subjects)$", re.I)


@lru_cache(maxsize=4096)
def plain(name: str) -> str:
    """A name without its case, accents, spaces and punctuation."""
    name = _PREFIX.sub("", name[:_LONGEST_NAME].strip().lower())
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKD", name))


@lru_cache(maxsize=256)
def recognised(names: tuple[str, ...], kind: Kind) -> Mapping[str, tuple[str, ...]]:
    """The columns whose names say which field they hold."""
    by_plain = {plain(name): name for name in reversed(names)}
    # Lists are also spread over columns, as in "Label 1" and "Label 2".
    by_stem: dict[str, list[str]] = {}
    for name in names:
        by_stem.setdefault(plain(name).rstrip("0123456789"), []).append(name)
    found: Columns = {}
    for field, known in NAMES[kind].items():
        spread = field in _LISTS
        if best := next((x for x in known if x in (by_stem if spread else by_plain)), None):
            found[field] = tuple(by_stem[best]) if spread else (by_plain[best],)
    summary = next((by_plain[name] for name in SUMMARIES if name in by_plain), None)
    if summary and "text" in found and "text" not in by_plain:
        found["text"] = tuple(dict.fromkeys((summary, *found["text"])))
    if "definition" in found and (notes := [by_plain[x] for x in DEFINITIONS if x in by_plain]):
        found["definition"] = tuple(notes)
    return found


def in_languages(names: Sequence[str], field: str) -> dict[str, str]:
    """The column of a label's field for each language."""
    matches = (_IN_LANGUAGE.fullmatch(name[:_LONGEST_NAME].strip()) for name in names)
    return {
        match[2].lower(): name
        for name, match in zip(names, matches, strict=True)
        if (
            match
            and plain(match[1]) in NAMES["labels"][field]
            and match[2].lower() not in _NOT_LANGUAGES
        )
        # An export calls its Indonesian columns so, while label_id is an id.
        or (match and name == f"{field}_id" and {"id", "name"} <= {*names})
    }


def header_strength(cells: Sequence[str], options: ReadOptions) -> int:
    """How many known columns a row names, or 0 if they are not enough for a header."""
    names = tuple(cell for cell in cells if cell and len(cell) <= _LONGEST_NAME)
    asked = {plain(x) for columns in options.columns.values() for x in columns if not x.isdecimal()}
    given = {name for name in names if plain(name) in asked}
    documents, labels = _of_documents(qualifiers.standard_names(names)), recognised(names, "labels")
    translated = in_languages(names, "name").values()
    if not (given or translated or {"title", "text", "name"} & {*documents, *labels}):
        return 0
    known = {name for found in (documents, labels) for each in found.values() for name in each}
    return len(known.union(translated)) + 2 * len(given)


def names_qualified_fields(names: Sequence[str]) -> bool:
    """Whether a header such as "Item title, Abstract (English)" names a document's fields."""
    found = _of_documents({name: qualifiers.unqualified(name) for name in names})
    brief = all(len(name.split()) < 5 for name in names)
    labelled = any(qualifiers.may_hold_labels(name, surely=True) for name in names)
    return brief and len(found) + labelled > 1 and not {"title", "text"}.isdisjoint(found)


def _of_documents(bare: Mapping[str, str]) -> Columns:
    """The recognised columns, given the bare name of each."""
    found = recognised(tuple(bare.values()), "documents")
    return {field: tuple(x for x in bare if bare[x] in names) for field, names in found.items()}


def names_a_text(names: Iterable[str]) -> bool:
    return not {*BODIES, *SUMMARIES}.isdisjoint(map(plain, names))


def kind_of(source: Source, names: tuple[str, ...]) -> Kind:
    """Names such as title and label fit both, so the other columns decide."""
    documents, labels = recognised(names, "documents"), recognised(names, "labels")
    asked = {field for field, columns in source.options.columns.items() if _has(names, columns)}
    if asked & {*FIELDS["labels"]} - {"id"}:
        return "labels"
    if asked & {*FIELDS["documents"]} - {"id"} and source.wanted != "labels":
        return "documents"
    titled = "title" in documents and "labels" in map(plain, names)
    if titled or names_a_text(names):
        return "documents"
    if _describe_documents(source, names, labels):
        return "documents"
    translated = in_languages(names, "name")
    if source.wanted == "labels":
        return "labels"
    if "name" not in labels and not translated:
        return "documents"
    # Documents have descriptions and collections too.
    shared = {"id", "name", "definition", "related", "collections"}
    if labels.keys() - shared or (translated and "text" not in documents):
        return "labels"
    if documents.get("labels", labels.get("name")) != labels.get("name"):
        return "documents"
    if is_named_a_vocabulary(source) and source.wanted != "text":
        return "labels"
    described = "text" in documents and plain(labels.get("name", ("",))[0]) not in ("name", "term")
    return "documents" if described or "title" in documents else "labels"


def _describe_documents(
    source: Source, names: tuple[str, ...], labels: Mapping[str, tuple[str, ...]]
) -> bool:
    """What the names show without their languages and qualifiers."""
    standard = qualifiers.standard_names(names)
    bare = {name: qualifiers.unqualified(x) for name, x in standard.items()}
    documents = _of_documents(bare)
    terms = {x for x in bare if plain(bare[x]) in NAMES["labels"]["name"]}
    terms -= {*documents.get("title", ())}
    if names_a_text(bare.values()):
        # A vocabulary may have an "Abstract (en)" or a content_de beside its terms.
        named = any(plain(bare[x]) in ("name", "term", "preflabel") for x in terms)
        return not (named or (terms and (source.wanted == "labels" or "parents" in labels)))
    if "title" not in documents or source.wanted == "labels" or is_named_a_vocabulary(source):
        return False
    listing = (qualifiers.may_hold_labels(standard[x], surely=True) for x in names)
    of_terms = {x for field, found in labels.items() if field != "name" for x in found}
    subjects = {x for x, sure in zip(names, listing, strict=True) if sure} - of_terms
    catalogued = "parents" not in labels and any(map(qualifiers.is_dublin_core, documents["title"]))
    return bool(subjects) or catalogued


def is_named_a_vocabulary(source: Source) -> bool:
    return _VOCABULARY_FILE.search(source.key.stem) is not None


def mapped(source: Source, layout: Layout, kind: Kind) -> Columns:
    """The columns of each field: those that the user named, and else those that are recognised."""
    chosen = asked_for(source, layout, kind)
    taken = {name for names in chosen.values() for name in names}
    free = tuple(name for name in layout.columns if name not in taken)
    return in_order({**recognised(free, kind), **chosen}, kind)


def in_order(columns: Columns, kind: Kind) -> Columns:
    """The fields that have columns."""
    return {field: columns[field] for field in FIELDS[kind] if columns.get(field)}


def asked_for(source: Source, layout: Layout, kind: Kind) -> Columns:
    """The columns that the user named. A field that is switched off has none."""
    asked = {field: x for field, x in source.options.columns.items() if field in FIELDS[kind]}
    others = source.options.columns.keys() - asked.keys()
    # The columns of a corpus say nothing of the vocabulary that comes with it, nor the reverse.
    if others and asked.keys() == {"id"} and not _has(layout.columns, asked["id"]):
        asked = {}
    chosen: Columns = {}
    for field, names in asked.items():
        for name in names:
            if _column(layout.columns, name) is None:
                raise source.question(
                    f"it has no column called {name!r}, only: {listed(layout.columns)}. "
                    f"Choose one of them (--column {field}=NAME).",
                    layout,
                )
        chosen[field] = tuple(filter(None, (_column(layout.columns, name) for name in names)))
    return chosen


def respelled(
    columns: Columns, names: Collection[str], kind: Kind, asked: Collection[str]
) -> Columns:
    """The columns in one row of JSON, whose keys may differ from those of the other rows."""
    by_plain = {plain(name): name for name in names}
    taken = {plain(name) for each in columns.values() for name in each}
    own = recognised(tuple(name for name in names if plain(name) not in taken), kind)
    found = {field: each for field, each in own.items() if field not in asked}
    for field, each in columns.items():
        present = (name if name in names else by_plain.get(plain(name)) for name in each)
        if kept := tuple(filter(None, present)):
            found[field] = kept
    return found


def listed(names: Sequence[str]) -> str:
    shown = ", ".join(name[:40] for name in names[:_LISTED])
    return (shown or "nothing") + (", ..." if len(names) > _LISTED else "")


def _has(names: Sequence[str], asked: Sequence[str]) -> bool:
    return any(_column(names, name) for name in asked)


def _column(names: Sequence[str], asked: str) -> str | None:
    if asked in names:
        return asked
    alike = (name for name in names if plain(name) == plain(asked) != "")
    numbered = asked.isdecimal() and len(asked) < 6 and 0 < int(asked) <= len(names)
    return next(alike, names[int(asked) - 1] if numbered else None)
