"""A vocabulary that is only its terms: one on each line, or a list of them in JSON."""

import re
from collections.abc import Iterator

from laff_core.corpus.formulas import unguarded
from laff_core.corpus.list_cells import written_list
from laff_core.corpus.readers import limits
from laff_core.corpus.readers.rows import fields
from laff_core.corpus.readers.source import Entry, Source
from laff_core.corpus.readers.texts import plain
from laff_core.corpus.records import Label, Layout, Note

_JSON_LIST = re.compile(r'\[\s*"')
# A comma in a name has a space after it, or is between digits, as in 2,4-D.
_CELLS = re.compile(r"\S *\t\s*\S|[;|]|(?<!\d),(?! )|,(?![ \d])|^\S*\d, ")
_QUOTED = re.compile(r'"((?:[^"]|"")*)"[,;]*')
_CODE = re.compile(r'[{}\[:]$|": | = |</|^```|://')
_BULLET = re.compile(r"[-*•–]\s+")
_SAMPLE, _MOST_WORDS = 200, 12


def recognises(source: Source) -> bool:
    options = source.options
    if source.wanted != "labels" or options.delimiter or options.columns.keys() - {"name"}:
        return False
    if _JSON_LIST.match(source.opening):
        return True
    if source.binary or not (plain.recognises(source) or source.suffix in (".csv", ".tsv")):
        return False
    lines = [x.strip() for x in source.opening.splitlines() if x.strip()][:_SAMPLE]
    bare = [x for x in lines if not _QUOTED.fullmatch(x)]
    is_table = any("\t" in x for x in bare) or 2 * sum(map(_has_cells, bare)) > len(lines)
    is_prose = 2 * sum(len(x.split()) > _MOST_WORDS for x in lines) > len(lines)
    is_code = 5 * sum(bool(_CODE.search(x)) for x in lines) > len(lines)
    if not lines or is_table or is_prose or is_code or lines[0].startswith(("{", "[", "<")):
        return False
    first = tuple(x.strip('" ') for x in re.split("[,;|]", lines[0]))
    has_header = "name" in fields.recognised(first, "labels") or fields.in_languages(first, "name")
    return not has_header and options.columns.get("name", ("1",)) == ("1",)


def read(source: Source) -> Iterator[Entry]:
    """A term that is indented further than the one above it is narrower than that."""
    yield source.entry(Layout("list of terms"))
    parents: dict[str, dict[str, None]] = {}
    above: list[tuple[int, str]] = []
    for where, line in _lines(source):
        depth, term = len(line.expandtabs(4)) - len(line.expandtabs(4).lstrip()), _term(line)
        if limits.is_long_name(term):
            yield source.reject("it is too long for a label's name. Remove it.", where, term)
        elif term:
            above = [x for x in above if x[0] < depth]
            # One space is a slip.
            broader = [x for at, x in above if depth - at > 1 and x != term][-1:]
            parents.setdefault(term, {}).update(dict.fromkeys(broader))
            above.append((depth, term))
    if parents:
        text = f"It was read as a list of terms, starting with {next(iter(parents))[:60]!r}."
        yield source.entry(Note(f"{text} If that is a heading, change it to the word name."))
    for term, broader_terms in parents.items():
        yield source.entry(Label(term, term, tuple(broader_terms)))


def _has_cells(line: str) -> bool:
    return bool(_CELLS.search(line.rstrip(",;")))


def _lines(source: Source) -> Iterator[tuple[str, str]]:
    if not _JSON_LIST.match(source.opening):
        return ((f"line {number}", line) for number, line in source.lines())
    items = written_list(source.text(limits.LONGEST_RECORD).strip())
    if items is None or not all(isinstance(x, str) for x in items):
        raise source.error("it is not a whole list of names in JSON. Repair it.")
    texts = (str(x).strip().encode(errors="replace").decode() for x in items)
    return ((f"item {number}", x) for number, x in enumerate(texts, 1))


def _term(line: str) -> str:
    term = " ".join(line.replace("\ufeff", "").split())
    if quoted := _QUOTED.fullmatch(term):
        return quoted[1].replace('""', '"').strip()
    bullet = _BULLET.match(term)
    return (
        ""
        if term.startswith("# ")
        else str(unguarded(term[bullet.end() if bullet else 0 :].rstrip(",; ")))
    )
