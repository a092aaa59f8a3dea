"""Findings: the labels that each document has or is suggested, and the sentences behind them."""

import time
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import tee
from typing import Literal, NamedTuple

from laff_core.corpus.records import Span, Split
from laff_core.engine.results import Prediction
from laff_core.roles import allow
from laff_core.services.documents import EVERY, DocumentFilter, Documents, current_states
from laff_core.services.models.predictions import Predictions
from laff_core.services.models.service import ModelName
from laff_core.services.state.document import DocumentState
from laff_core.services.state.verdicts import UNKNOWN, rules_out
from laff_core.store import freshness
from laff_core.store.paging import batches
from laff_core.store.project_store import ProjectSettings, ProjectStore

# Who says that a document has a label: a person, the imported file, or only the model.
Status = Literal["checked", "imported", "suggested"]
# Who says so of a segment. A derived label is the document's, which the model has placed there.
Origin = Literal["checked", "derived", "suggested"]

_BATCH = 50


class Quote(NamedTuple):
    """A segment that supports a label. `score` is the model's, if it lists the label there."""

    position: int
    span: Span
    text: str
    origin: Origin
    score: float | None


class Finding(NamedTuple):
    """One label of one document. `score` is the model's for the document, if it lists the label."""

    label: str
    status: Status
    score: float | None
    quotes: list[Quote]


class Cell(NamedTuple):
    """A finding in brief: how many of its quotes a person has checked, and how many not."""

    status: Status
    checked: int
    unchecked: int


class TableRow(NamedTuple):
    """A document, with a cell for each of its labels."""

    id: str
    title: str
    split: Split
    cells: dict[str, Cell]


@dataclass(frozen=True)
class FindingsTable:
    """Documents by labels, as far as they have been read. Rows are those that have a finding."""

    checked: bool
    # The project as it was when the reading began.
    settings: ProjectSettings
    documents: Sequence[str]
    read: int = 0
    rows: Sequence[TableRow] = ()

    @property
    def is_whole(self) -> bool:
        return self.read == len(self.documents)

    def having(self, labels: Collection[str]) -> Sequence[TableRow]:
        """The rows that have any of these labels, without their other cells. None means all."""
        if not labels:
            return self.rows
        return [
            row._replace(cells=cells)
            for row in self.rows
            if (cells := {id: row.cells[id] for id in labels if id in row.cells})
        ]


def tally(rows: Iterable[TableRow]) -> dict[str, Counter[Status]]:
    """Each label's documents by status, in the order of `precedence`."""
    counts: defaultdict[str, Counter[Status]] = defaultdict(Counter)
    for row in rows:
        for id, cell in row.cells.items():
            counts[id][cell.status] += 1
    return dict(sorted(counts.items(), key=lambda item: (precedence(item[1]), item[0])))


def precedence(documents: Counter[Status]) -> tuple[int, int]:
    """A sort key for labels: those on most documents first, and suggestions only break ties."""
    return -documents["checked"] - documents["imported"], -documents["suggested"]


class Findings:
    """A project's findings. Nothing is stored, so suggestions follow every correction."""

    def __init__(self, store: ProjectStore) -> None:
        self._store = store

    @allow("viewer")
    def of(self, document: str, checked: bool = False) -> list[Finding]:
        """One document's findings. `checked` keeps only what a person said."""
        [(_, findings)] = self.stream([Documents(self._store).get(document)], checked)
        return findings

    def stream(
        self, states: Iterable[DocumentState], checked: bool = False, model: ModelName = None
    ) -> Iterator[tuple[DocumentState, list[Finding]]]:
        """Each document with its findings. A blind one gets no suggestions."""
        if checked or (model is None and self._store.settings().active_model is None):
            return ((state, _findings(state, None, checked)) for state in states)
        states, ahead = tee(states)
        found = Predictions(self._store).examples((x.example for x in ahead), model, assign=True)
        pairs = zip(states, found, strict=True)
        return ((x, _findings(x, None if x.header.blind else y, checked)) for x, y in pairs)

    @allow("viewer")
    def table(self, within: DocumentFilter = EVERY, checked: bool = False) -> FindingsTable:
        """A table of these documents, none of which is read yet."""
        store = self._store
        settings, ids = store.settings(), Documents(store).ids(within)
        if checked:
            with store.read() as db:
                corrected = freshness.corrected_ids(db, store.id)
            ids = [id for id in ids if id in corrected]
        return FindingsTable(checked, settings, ids)

    @allow("viewer")
    def read(self, table: FindingsTable, seconds: float) -> FindingsTable:
        """The table with as many more documents as can be read in about this time."""
        rows, read, deadline = list(table.rows), table.read, None
        for ids in batches(table.documents[read:], _BATCH):
            states = current_states(self._store, ids)
            in_order = (states[id] for id in ids if id in states)
            rows += [_row(*found) for found in self.stream(in_order, table.checked) if found[1]]
            read += len(ids)
            # The first batch may have had to load the model.
            deadline = deadline or time.monotonic() + seconds
            if time.monotonic() >= deadline:
                break
        return replace(table, read=read, rows=rows)


def _row(state: DocumentState, findings: Iterable[Finding]) -> TableRow:
    cells = {}
    for label, status, _, quotes in findings:
        checked = sum(quote.origin == "checked" for quote in quotes)
        cells[label] = Cell(status, checked, len(quotes) - checked)
    return TableRow(state.example.id, state.example.title, state.split, cells)


def _findings(state: DocumentState, prediction: Prediction | None, checked: bool) -> list[Finding]:
    """The document's own labels, and then those that are selected for it or for a segment."""
    quotes = _quotes(state, prediction)
    listed = {x.id: x for x in (*prediction.labels, *prediction.missed)} if prediction else {}
    statuses: dict[str, Status] = {
        id: "checked" if id in state.checked else "imported"
        for id in state.label_ids
        if id in state.checked or not checked
    }
    for id in (*(x.id for x in listed.values() if x.selected), *quotes):
        if not rules_out(state.example.labels, id):
            statuses.setdefault(id, "suggested")
    findings = []
    for id, status in statuses.items():
        label, own = listed.get(id), quotes.get(id, [])
        if status == "suggested" and not own and prediction and label and label.evidence:
            # No segment reaches the threshold by itself, so the strongest stands for them.
            verdicts = state.example.corrections
            open_ = (
                x for x in label.evidence.segments if not rules_out(verdicts.get(x, UNKNOWN), id)
            )
            own = [_quote(state, prediction, at, id, "suggested") for at in list(open_)[:1]]
        findings.append(Finding(id, status, round(label.score, 4) if label else None, own))
    return findings


def _quotes(state: DocumentState, prediction: Prediction | None) -> dict[str, list[Quote]]:
    """By label, in the order of the text. A person's word on a segment always wins."""
    quotes, verdicts = defaultdict(list), state.example.corrections
    for position in range(len(prediction.segments)) if prediction else verdicts:
        verdict = verdicts.get(position, UNKNOWN)
        origins: dict[str, Origin] = dict.fromkeys(sorted(verdict.accepted), "checked")
        if prediction:
            segment = prediction.segments[position]
            for id in segment.assigned or ():
                origins.setdefault(id, "derived")
            for label in segment.predicted:
                if label.selected and not rules_out(verdict, label.id):
                    origins.setdefault(label.id, "suggested")
        for id, origin in origins.items():
            quotes[id].append(_quote(state, prediction, position, id, origin))
    return quotes


def _quote(
    state: DocumentState, prediction: Prediction | None, position: int, label: str, origin: Origin
) -> Quote:
    span = state.example.spans[position]
    predicted = prediction.segments[position].predicted if prediction else ()
    score = next((round(x.score, 4) for x in predicted if x.id == label), None)
    return Quote(position, span, state.example.quote(span), origin, score)
