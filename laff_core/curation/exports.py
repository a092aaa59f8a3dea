"""Stored data as rows, in shapes that import again."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import tee
from typing import Any, get_args

from laff_core.corpus.examples import Example
from laff_core.corpus.records import Split
from laff_core.corpus.writers import Row, csv_lines, json_line
from laff_core.curation.anchors import anchor
from laff_core.curation.documents import DocumentFilter, Documents
from laff_core.curation.edition import Edition, current_edition
from laff_core.curation.models import Models
from laff_core.curation.predictions import Predictions
from laff_core.curation.state import DocumentState
from laff_core.errors import InputError
from laff_core.store import log
from laff_core.store.log_entries import Correction
from laff_core.store.project_store import ProjectStore

# Each kind of export, and its columns as a table.
COLUMNS = {
    "documents": (
        *("id", "title", "text", "labels", "label_names", "labels_complete"),
        *("split", "assignee", "confirmed"),
    ),
    "sentences": ("document", "field", "start", "end", "quote", "assigned", "noise", "origin"),
    "corrections": (
        *("key", "group", "document", "action", "field", "start", "end", "at", "quote"),
        *("labels", "current_labels", "withdrawn", "target", "user", "model", "time"),
    ),
    "vocabulary": ("id", "name", "parents", "synonyms"),
}


class Exports:
    """The trash is never exported.

    `confirmed` keeps only documents whose labels a person confirmed. `since` keeps those
    confirmed from then on, or the corrections made from then on.
    """

    def __init__(self, store: ProjectStore) -> None:
        self._store = store

    def rows(
        self,
        kind: str,
        split: Split | None = None,
        since: datetime | None = None,
        confirmed: bool = False,
    ) -> Iterator[Row]:
        if kind not in COLUMNS:
            raise InputError(f"There is no export called {kind!r}. Use: {', '.join(COLUMNS)}.")
        if split is not None and split not in get_args(Split):
            raise InputError(f"There is no split called {split!r}. Use train, dev, test or inbox.")
        if kind == "vocabulary" and (split or since or confirmed):
            raise InputError("The vocabulary is exported whole. Leave out the filters.")
        if kind == "corrections" and confirmed:
            raise InputError("Corrections are filtered by split and date, not by being confirmed.")
        since = since and since.astimezone()
        if kind == "vocabulary":
            labels = current_edition(self._store).labels
            return ({name: getattr(x, name) for name in COLUMNS[kind]} for x in labels)
        if kind == "corrections":
            return self._corrections(split, since)
        chosen = DocumentFilter(
            splits=(split,) if split else (),
            review="confirmed" if confirmed else None,
            confirmed_since=since,
        )
        states = Documents(self._store).states(chosen)
        return map(_document, states) if kind == "documents" else self._sentences(states)

    def table(self, kind: str, **choices: Any) -> Iterator[Row]:
        """The same as flat rows with the kind's COLUMNS. Sentences are one a row."""
        rows = self.rows(kind, **choices)
        if kind == "sentences":
            return (flat for row in rows for flat in _flat_segments(row))
        if kind == "documents":
            names = current_edition(self._store).names
            return ({**x, "label_names": [names[id] for id in x.get("labels", ())]} for x in rows)
        if kind == "corrections":
            return ({"current_labels": row["labels"], **row} for row in rows)
        return rows

    def lines(self, kind: str, format: str = "jsonl", **choices: Any) -> Iterator[bytes]:
        if format == "csv":
            rows = self.table(kind, **choices)
            return csv_lines(COLUMNS[kind], rows)
        if format != "jsonl":
            raise InputError(f"There is no format called {format!r}. Use jsonl or csv.")
        return map(json_line, self.rows(kind, **choices))

    def text(self, kind: str, format: str = "jsonl", **choices: Any) -> str:
        """A whole file to download. Excel reads CSV as UTF-8 only if it starts with the mark."""
        mark = "\ufeff" if format == "csv" else ""
        return mark + b"".join(self.lines(kind, format, **choices)).decode()

    def _corrections(self, split: Split | None, since: datetime | None) -> Iterator[Row]:
        with self._store.read() as db:
            edition = current_edition(self._store, db)
            for entry in log.everything(db, self._store.id, split):
                if since is None or entry.created_at >= since:
                    yield _correction(entry) | self._in_todays_labels(entry, edition)

    def _in_todays_labels(self, entry: Correction, edition: Edition) -> dict[str, Any]:
        """What an entry says to a project that never had the labels since merged or retired."""
        if not edition.aliases:
            return {}
        current = edition.current(entry.labels)
        withdrawn = edition.aliases.keys() & entry.labels
        if entry.action == "reject" and not entry.undone:
            # Rejecting one of two labels that were merged later does not reject the other.
            parts = edition.covered(frozenset(current), edition.revision).difference(current)
            if parts:
                right = _accepted_at(Documents(self._store).get(entry.document).example, entry)
                current = [id for id in current if id not in right]
                withdrawn |= {id for id in parts if edition.aliases[id] in right}
        return {"current_labels": current, "withdrawn": sorted(withdrawn)} if withdrawn else {}

    def _sentences(self, states: Iterable[DocumentState]) -> Iterator[Row]:
        """Derived labels need a model. Without one, only corrected segments have theirs."""
        if Models(self._store).active() is None:
            for state in states:
                unknown = [None] * len(state.example.spans)
                yield {**_document(state), "segments": _segments(state.example, unknown)}
            return
        states, ahead = tee(states)
        found = Predictions(self._store).examples((x.example for x in ahead), assign=True)
        for state, prediction in zip(states, found, strict=True):
            derived = [segment.assigned for segment in prediction.segments]
            yield {**_document(state), "segments": _segments(state.example, derived)}


def _document(state: DocumentState) -> Row:
    example = state.example
    row: dict[str, Any] = {"id": example.id, "title": example.title, "text": example.text}
    if example.labels.complete or example.labels.accepted or state.split != "inbox":
        row["labels"] = state.label_ids
    row |= {"labels_complete": example.labels.complete, "split": state.split}
    if state.assignee:
        row["assignee"] = state.assignee
    if state.confirmed_at:
        row["confirmed"] = _time(state.confirmed_at)
    return row


def _segments(example: Example, derived: Iterable[list[str] | None]) -> list[Row]:
    rows: list[Row] = []
    for position, (span, assigned) in enumerate(zip(example.spans, derived, strict=True)):
        row: dict[str, Any] = span._asdict()
        verdict = example.corrections.get(position)
        if verdict and (verdict.complete or (verdict.accepted and assigned is None)):
            assigned = sorted(verdict.accepted)
        if assigned is not None:
            # A rejection alone says neither which labels are right, nor that none is.
            stated = verdict and (verdict.complete or verdict.accepted)
            row |= {"assigned": assigned, "origin": "corrected" if stated else "derived"}
        rows.append(row)
    return rows


def _flat_segments(document: Row) -> Iterator[Row]:
    for segment in document["segments"]:
        quote = document[segment["field"]][segment["start"] : segment["end"]]
        # An empty cell cannot tell NOISE from unknown.
        noise = not segment["assigned"] if "assigned" in segment else None
        yield {**segment, "document": document["id"], "quote": quote, "noise": noise}


def _accepted_at(example: Example, entry: Correction) -> frozenset[str]:
    """The labels that are now right for the text, or the document, that an entry is about."""
    if entry.span is None:
        return example.labels.accepted
    span = anchor(entry, example.title, example.text)
    return frozenset(
        label
        for position, verdict in example.corrections.items()
        if span and (part := example.spans[position]).field == span.field
        if part.start < span.end and span.start < part.end
        for label in verdict.accepted
    )


def _correction(entry: Correction) -> dict[str, Any]:
    row = {
        "key": entry.key,
        "group": entry.group,
        "document": entry.document,
        "action": entry.action,
        **({**entry.span._asdict(), "quote": entry.quote} if entry.span else {}),
        "at": entry.at,
        "labels": list(entry.labels),
        "target": entry.target,
        "user": entry.user,
        "model": entry.model,
        "time": _time(entry.created_at),
    }
    return {name: value for name, value in row.items() if value is not None}


def _time(moment: datetime) -> str:
    return moment.isoformat().replace("+00:00", "Z")
