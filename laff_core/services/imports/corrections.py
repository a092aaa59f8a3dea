"""Import an exported correction log, or a file of sentence labels."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any

from laff_core.corpus.list_cells import split_list
from laff_core.corpus.readers import json_lines, raw_rows
from laff_core.corpus.readers.source import Source
from laff_core.corpus.records import Span
from laff_core.errors import InputError
from laff_core.services.imports.report import CorrectionsReport, event_ids
from laff_core.services.phrases import counted
from laff_core.services.state.document import TRAINING_SPLITS
from laff_core.services.writing.checks import LONGEST_KEY
from laff_core.services.writing.log_draft import drafting
from laff_core.services.writing.log_writer import LogWriter, new_key
from laff_core.store.log_entries import ACTIONS, REVERSALS, Correction, Edit
from laff_core.store.project_store import ProjectStore
from laff_core.store.tables import now
from laff_core.store.workspace import Database

Row = Mapping[str, Any]

_LISTS = frozenset(["labels", "current_labels", "withdrawn", "assigned", "origins"])


def import_corrections(store: ProjectStore, path: Path, user: str) -> CorrectionsReport:
    source = Source(path, path.name)
    rows = list(_rows(source))
    if not rows:
        raise source.error("it holds no corrections. Check that it is the right file.")
    # The sentence labels of one file are one group, so that one revert takes them all back.
    group = new_key()
    documents: list[str] = []
    derived = 0
    with drafting(store, user, partial(_record_event, store)) as writer:
        for where, row in rows:
            if isinstance(row, dict) and "action" not in row and {"document", "start"} <= {*row}:
                row = _as_sentence_labels(row)
            try:
                if isinstance(row, dict) and "action" in row:
                    documents.append(_restore(writer, row, user))
                elif isinstance(row, dict) and "segments" in row:
                    for edit in _confirmations(writer, row, group):
                        writer.write(edit)
                        documents.append(edit.document)
                    derived += sum(map(_is_derived, row["segments"]))
                else:
                    raise InputError(
                        "it is neither an entry of an exported log nor a document's segments."
                    )
            except InputError as error:
                cause = str(error)[0].lower() + str(error)[1:]
                raise source.error(f"{cause} Nothing was imported.", where) from None
        stored = writer.finish()
        splits = [writer.document(id).header.split for id in documents]
    held_out = sum(split not in TRAINING_SPLITS for split in splits)
    read, new = len(documents), len(stored)
    return CorrectionsReport(read, new, read - new, len(set(documents)), held_out, derived)


def _record_event(store: ProjectStore, db: Database, entries: list[Correction]) -> None:
    if entries:
        message = f"Imported {counted(len(entries), 'correction')}."
        ids = event_ids(entry.document for entry in entries)
        store.record_event(db, "import", message, documents=ids)


def _rows(source: Source) -> Iterator[tuple[str, object]]:
    if source.opening and not json_lines.recognises(source):
        yield from _table_rows(source)
        return
    for number, line in source.lines():
        if line.strip():
            yield f"line {number}", json_lines.parse(source, line.strip(), number)


def _table_rows(source: Source) -> Iterator[tuple[str, Row]]:
    """A log or sentences, exported as a table and perhaps saved again by a spreadsheet."""
    for where, cells in raw_rows(source):
        row: dict[str, Any] = {
            "_".join(name.lower().split()): (cell.strip() or None)
            if isinstance(cell, str)
            else cell
            for name, cell in cells.items()
        }
        if "action" not in row and not ("start" in row and row.keys() & {"assigned", "labels"}):
            message = "it has no column called action or assigned. Keep an export's header."
            raise source.error(message, where)
        for name in row.keys() & _LISTS:
            if not isinstance(row[name], list):
                row[name] = [] if row[name] is None else split_list(str(row[name]))
        yield where, row if "action" in row else _as_sentence_labels(row)


def _as_sentence_labels(row: Row) -> Row:
    """On a row of its own, an empty list of labels is NOISE only if `noise` says so."""
    noise = _is_true(row, "noise")
    labels = row.get("assigned") or row.get("labels") or ([] if noise else None)
    segment = {**row, "labels": labels, "quote": row.get("quote") or row.get("text")}
    return {"id": row.get("document"), "segments": [segment]}


def _is_true(row: Row, name: str) -> bool:
    return str(row.get(name)).lower() in ("true", "yes", "1")


def _is_derived(segment: Row) -> bool:
    origins = segment.get("origins")
    return "derived" in [segment.get("origin"), *(origins if isinstance(origins, list) else ())]


def _confirmations(writer: LogWriter, row: Row, group: str) -> Iterator[Edit]:
    """Each listed segment counts as confirmed, with its boundaries."""
    document = _text(row, "id")
    if not isinstance(row["segments"], list):
        raise InputError("its segments are not a list.")
    stored, standing = writer.document(document), None
    for segment in row["segments"]:
        if not isinstance(segment, dict):
            raise InputError("a segment is not an object with a start, an end and labels.")
        name = "labels" if "labels" in segment else "assigned"
        span = _span(segment)
        source = stored.title if span.field == "title" else stored.text
        given = row.get(span.field)
        quote = given[span.start : span.end] if isinstance(given, str) else segment.get("quote")
        if quote is not None and str(quote).split() != source[span.start : span.end].split():
            raise InputError(
                f"the project's {document!r} has other text from {span.start} to {span.end}. "
                "Export its sentences again, or import the text that these belong to."
            )
        # Without a list its labels are unknown, and only its boundaries count.
        labels = None if segment.get(name) is None else _labels(segment, name)
        key = _key(writer, json.dumps([document, span, labels and sorted(labels)]))
        if labels is not None:
            yield Edit("confirm" if labels else "noise", document, span, labels, None, key, group)
            continue
        standing = standing or set(writer.state(document).example.spans)
        if span not in standing:
            yield Edit("merge", document, span, key=key, group=group)


def _key(writer: LogWriter, answer: str) -> str:
    """The same answer has the same key, so it is stored once, unless it has been reverted."""
    key = hashlib.blake2b(answer.encode(), digest_size=16).hexdigest()
    while writer.was_undone(key):
        key = hashlib.blake2b(key.encode(), digest_size=16).hexdigest()
    return key


def _restore(writer: LogWriter, row: Row, user: str) -> str:
    """Append an exported entry with its own author and time, and give its document's id."""
    document, action = _text(row, "document"), row["action"]
    writer.document(document)
    if action not in ACTIONS:
        raise InputError(f"{action!r} is not a correction. Use: {', '.join(ACTIONS)}.")
    key = _text(row, "key")
    if writer.has(key):
        return document
    span = _span(row) if any(row.get(name) is not None for name in Span._fields) else None
    quote = _text(row, "quote") if span else ""
    at = _number(row, "at") if action == "split" or row.get("at") is not None else None
    if span and (len(quote) != span.end - span.start or quote != quote.strip()):
        raise InputError("its quote does not fit its start and end.")
    needs_span = action == "merge" or at is not None
    if needs_span and not (span and (at is None or span.start < at < span.end)):
        raise InputError(f"its {action} does not lie within a span.")
    target = _text(row, "target") if action in REVERSALS else None
    if target and not writer.has(target):
        raise InputError(f"it takes back the entry {target!r}, which does not come before it.")
    given = _labels(row, "labels")
    may_be_empty = "labels" in row and not row.get("current_labels")
    if action in ("accept", "add", "reject", "confirm") and not given and not may_be_empty:
        raise InputError(f"it does not say which labels to {action}.")
    needed = {*given, *_labels(row, "withdrawn")}
    if "current_labels" in row and not needed <= writer.edition.stored.keys():
        given = _labels(row, "current_labels")
    labels = tuple(writer.edition.row(id).id for id in given)
    group, author = str(row.get("group") or key), str(row.get("user", user) or "")
    if max(map(len, (key, group, author))) > LONGEST_KEY:
        raise InputError(f"its key, group or user has over {LONGEST_KEY} characters.")
    writer.append(
        Correction(
            key, group, document, action, span, quote, labels, at, target, author,
            None if row.get("model") is None else _number(row, "model"),
            _time(row), writer.edition.revision, blind=_is_true(row, "blind"),
        )
    )  # fmt: skip
    return document


def _span(row: Row) -> Span:
    field: Any = row.get("field") or "text"
    if field not in ("title", "text"):
        raise InputError(f"a segment is in the title or the text, not in {field!r}.")
    return Span(field, _number(row, "start"), _number(row, "end"))


def _labels(row: Row, name: str) -> list[str]:
    labels = row.get(name) or []
    if not isinstance(labels, list):
        raise InputError(f"its {name} are not a list of label ids.")
    return [_text(label if isinstance(label, dict) else {"id": label}, "id") for label in labels]


def _text(row: Row, name: str) -> str:
    value = row.get(name)
    if isinstance(value, bool) or not isinstance(value, str | int) or value == "":
        raise InputError(f"its {name} is missing, or is not text.")
    return str(value).strip()


def _number(row: Row, name: str) -> int:
    digits = str(row.get(name)).removesuffix(".0")
    if not digits.isdecimal() or len(digits) > 9:
        raise InputError(f"its {name} is missing, or is not a whole number.")
    return int(digits)


def _time(row: Row) -> datetime:
    if not row.get("time"):
        return now()
    try:
        time = datetime.fromisoformat(str(row["time"]))
        return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        raise InputError(f"its time {row['time']!r} is not like 2025-03-01T09:30:00Z.") from None
