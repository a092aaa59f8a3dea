"""The shape in which a vocabulary is exported: a label a row, with columns for each language."""

from collections.abc import Iterator, Sequence

from laff_core.corpus.records import LABEL_ATTRIBUTES, Label, Translation
from laff_core.corpus.translations import wordings
from laff_core.corpus.writers import Columns, Row

COLUMNS = {x: kind for x, kind in LABEL_ATTRIBUTES.items() if x not in ("language", "translations")}
_TRANSLATED = Translation._fields[1:]


def columns(labels: Sequence[Label]) -> Columns:
    """COLUMNS and, if there are translations, those such as name_en that hold anything."""
    if not any(x.translations for x in labels):
        return COLUMNS
    filled = {
        (wording.language, at)
        for label in labels
        for wording in wordings(label)
        for at, value in enumerate(wording[1:])
        if value
    }
    return COLUMNS | {
        f"{_TRANSLATED[at]}_{x}": COLUMNS[_TRANSLATED[at]] for x, at in sorted(filled)
    }


def rows(labels: Sequence[Label]) -> Iterator[Row]:
    empty = {name: kind() for name, kind in columns(labels).items()}
    for label in labels:
        row = empty | {name: getattr(label, name) for name in COLUMNS}
        for wording in wordings(label):
            cells = ((f"{x}_{wording.language}", getattr(wording, x)) for x in _TRANSLATED)
            row.update((name, value) for name, value in cells if name in empty)
        yield row
