"""The fields of a project's documents, and whether one would give a model the answer."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence, Set
from contextlib import closing
from itertools import islice

from laff_core.corpus.record_fields import values_of
from laff_core.corpus.records import Fields
from laff_core.corpus.translations import all_names
from laff_core.roles import allow
from laff_core.services.state.edition import Edition, current_edition
from laff_core.store import document_fields, document_streams
from laff_core.store.project_store import ProjectStore

# How many training documents a check reads, and how many with the field it needs.
SAMPLE, _FEWEST = 5_000, 5
# From this share, a field is taken to be the labels in another form.
_NEARLY_ALL = 0.9

# A document's fields and its labels.
Record = tuple[Fields, Set[str]]
# One field's values, and the labels.
_Filled = tuple[list[str], Set[str]]


class RecordFields:
    def __init__(self, store: ProjectStore) -> None:
        self._store = store

    @allow("viewer")
    def names(self) -> list[str]:
        with self._store.read() as db:
            return document_fields.names(db, self._store.id)

    @allow("viewer")
    def values(self, name: str, part: str = "", limit: int = 10) -> list[tuple[str, int]]:
        """A field's commonest values that contain `part`, and how many documents have each."""
        with self._store.read() as db:
            return document_fields.values(db, self._store.id, name, part.strip(), limit)

    @allow("viewer")
    def languages(self) -> list[tuple[str, int]]:
        """The documents' languages, commonest first, and how many are in each."""
        with self._store.read() as db:
            return document_fields.languages(db, self._store.id)

    @allow("viewer")
    def warnings(self, names: Sequence[str]) -> list[str]:
        """A sentence for each of these fields that gives the training documents' labels away."""
        store = self._store

        def check() -> list[str]:
            with (
                store.read() as db,
                closing(document_streams.headers(db, store.id, ["train"])) as rows,
            ):
                records = [(x.fields or {}, {*x.labels}) for x in islice(rows, SAMPLE)]
            return leakage_warnings(records, names, current_edition(store))

        version = tuple(names), store.settings().revision
        return store.cached("field warnings", version, check) if names else []


def leakage_warnings(
    records: Sequence[Record], names: Iterable[str], edition: Edition
) -> list[str]:
    """Checks for target leakage: fields that were most likely filled in from the labels."""

    def spellings(id: str) -> set[str]:
        label = edition.by_id.get(id)
        given = (
            id,
            re.split("[/#]", id)[-1],
            *((label.notation, *all_names(label)) if label else ()),
        )
        return set(filter(None, map(_words, given)))

    known = {id: spellings(id) for id in set().union(*(labels for _, labels in records))}
    warnings = []
    for name in names:
        filled = [(values_of(x[name]), labels) for x, labels in records if name in x and labels]
        if len(filled) >= _FEWEST and (sign := _sign_of_leakage(filled, known.__getitem__)):
            warnings.append(
                f"The field {name!r} gives the answer away: {sign}. If it is filled in during or "
                "after indexing, a model's scores will not hold for new documents."
            )
    return warnings


def _sign_of_leakage(filled: Sequence[_Filled], spellings: Callable[[str], set[str]]) -> str | None:
    named = labels_in_all = naming = values_in_all = 0
    for values, labels in filled:
        folded, wanted = list(map(_words, values)), list(map(spellings, labels))
        whole = f" {' '.join(folded)} "
        named += sum(any(f" {x} " in whole for x in each) for each in wanted)
        naming += sum(any(value in each for each in wanted) for value in folded)
        labels_in_all, values_in_all = labels_in_all + len(labels), values_in_all + len(values)
    if named >= _NEARLY_ALL * labels_in_all:
        return f"it names {named / labels_in_all:.0%} of its documents' labels"
    if naming and naming >= _NEARLY_ALL * values_in_all:
        return f"{naming / values_in_all:.0%} of its values are labels of their documents"
    # Where most documents have the same labels, any field at all foretells them.
    found, without = _leave_one_out_f1(filled), _leave_one_out_f1([([""], x) for _, x in filled])
    if found >= _NEARLY_ALL > without:
        return f"its values alone tell the labels, with an F1 of {found:.0%}"
    return None


def _leave_one_out_f1(filled: Sequence[_Filled]) -> float:
    """Micro-F1 of giving each document the labels of most others that share a value with it."""
    totals = Counter(value for values, _ in filled for value in values)
    counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for values, labels in filled:
        for value in values:
            counts[value].update(labels)
    likely = {x: [y for y, n in counts[x].items() if 2 * n >= totals[x]] for x in totals}
    right = size = 0
    for values, labels in filled:
        guessed = {
            label
            for x in values
            for label in likely[x]
            if 2 * (counts[x][label] - (label in labels)) > totals[x] - 1
        }
        right, size = right + len(guessed & labels), size + len(guessed) + len(labels)
    return 2 * right / size


def _words(text: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", text.casefold()))
