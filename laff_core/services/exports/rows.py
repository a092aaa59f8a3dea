"""The shapes in which documents, sentences and log entries are exported."""

from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from typing import Any

from laff_core.corpus.examples import Example
from laff_core.corpus.writers import Columns, Row
from laff_core.services.exports import activity_rows, finding_rows, prediction_rows, vocabulary_rows
from laff_core.services.state.document import DocumentState
from laff_core.store.log_entries import Correction


def _columns(names: str, **types: type) -> Columns:
    return {name: types.get(name, str) for name in names.split()}


# Each kind of export, and its columns as a table.
COLUMNS = {
    "documents": _columns(
        "id title text labels label_names labels_complete split date assignee confirmed language "
        "machine_labels",
        labels=list, label_names=list, labels_complete=bool, machine_labels=list,
    ),
    "sentences": _columns(
        "document field start end quote assigned origins noise origin",
        start=int, end=int, assigned=list, origins=list, noise=bool,
    ),
    "ground-truth": _columns(
        "document split field start end text labels label_names origins noise origin",
        start=int, end=int, labels=list, label_names=list, origins=list, noise=bool,
    ),
    "predictions": prediction_rows.COLUMNS,
    "findings": finding_rows.DOCUMENT_COLUMNS,
    "quotes": finding_rows.QUOTE_COLUMNS,
    "corrections": _columns(
        "key group document action field start end at quote "
        "labels current_labels withdrawn target user model time blind",
        start=int, end=int, at=int, labels=list, current_labels=list, withdrawn=list, model=int,
        blind=bool,
    ),
    "vocabulary": vocabulary_rows.COLUMNS,
    "activity": activity_rows.COLUMNS,
}  # fmt: skip


def document(state: DocumentState, language: str) -> Row:
    """`language` is the project's."""
    example = state.example
    row: dict[str, Any] = {"id": example.id, "title": example.title, "text": example.text}
    if example.labels.complete or example.labels.accepted or state.split != "inbox":
        row["labels"] = state.label_ids
    row |= {"labels_complete": example.labels.complete, "split": state.split}
    if state.header.date:
        row["date"] = state.header.date
    if state.assignee:
        row["assignee"] = state.assignee
    if state.confirmed_at:
        row["confirmed"] = _time(state.confirmed_at)
    row["language"] = example.language or language
    if state.machine_labels:
        row["machine_labels"] = list(state.machine_labels)
    row["fields"] = example.fields
    return row


def segments(example: Example, derived: Iterable[list[str] | None]) -> list[Row]:
    rows: list[Row] = []
    for position, (span, assigned) in enumerate(zip(example.spans, derived, strict=True)):
        row: dict[str, Any] = span._asdict()
        verdict = example.corrections.get(position)
        accepted = verdict.accepted if verdict else frozenset()
        if verdict and (verdict.complete or (accepted and assigned is None)):
            assigned = sorted(accepted)
        if assigned is not None:
            row["assigned"] = assigned
            row["origins"] = ["corrected" if id in accepted else "derived" for id in assigned]
            # A rejection alone says neither which labels are right, nor that none is.
            stated = verdict and (verdict.complete or accepted)
            row["origin"] = "corrected" if stated else "derived"
        rows.append(row)
    return rows


def flat_segments(whole: Row) -> Iterator[Row]:
    """One row for each segment of an exported document."""
    for segment in whole["segments"]:
        quote = whole[segment["field"]][segment["start"] : segment["end"]]
        # An empty cell cannot tell NOISE from unknown.
        noise = not segment["assigned"] if "assigned" in segment else None
        yield {**segment, "document": whole["id"], "quote": quote, "noise": noise}


def ground_truth(whole: Row, names: Mapping[str, str]) -> Iterator[Row]:
    """The segments whose labels are known.

    Every row has every key and no null, since loaders settle a file's types on its first lines.
    """
    for row in flat_segments(whole):
        if "assigned" in row:
            labels = row["assigned"]
            known = {**row, "split": whole["split"], "text": row["quote"], "labels": labels}
            known["label_names"] = [names[id] for id in labels]
            yield {name: known[name] for name in COLUMNS["ground-truth"]}


def correction(entry: Correction) -> dict[str, Any]:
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
        "blind": entry.blind or None,
    }
    return {name: value for name, value in row.items() if value is not None}


def _time(moment: datetime) -> str:
    return moment.isoformat().replace("+00:00", "Z")
