"""The backlog: the idempotent tasks that are left once a bulk change is committed."""

import logging
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from laff_core.corpus.records import SourceRecord
from laff_core.errors import LaffError
from laff_core.services.state.edition import current_edition
from laff_core.services.state.refresh import refresh
from laff_core.services.writing.log_writer import LogWriter
from laff_core.store import (
    bulk_changes,
    contents,
    document_fields,
    documents,
    log,
    predictions,
    source_records,
)
from laff_core.store.bulk_changes import Task
from laff_core.store.connection import Write
from laff_core.store.log_entries import Correction
from laff_core.store.pacing import in_steps
from laff_core.store.project_store import ProjectStore
from laff_core.store.tables import now
from laff_core.store.workspace import Database

logger = logging.getLogger(__name__)

_BINARY = ("digest", "near_duplicate_key")
_READ_BY_MODELS = frozenset(("content_key", "language", "fields"))


def document_task(
    id: str, columns: Mapping[str, Any], withdrawn: bool = False, source: SourceRecord | None = None
) -> Task:
    """Set a document's columns and its source record, and trash it if it is withdrawn."""
    plain = {name: value.hex() if name in _BINARY else value for name, value in columns.items()}
    record = {"source_record": source.packed().hex()} if source else {}
    return Task("document", id, {"columns": plain, "withdrawn": withdrawn, **record})


def perform(store: ProjectStore, db: Database, task_ids: Sequence[int]) -> None:
    """Do a run of tasks, and strike them off. Those of a purged document lapse."""
    tasks = bulk_changes.take_tasks(db, store.id, task_ids)
    if changes := [task for task in tasks if task.kind == "document"]:
        _change_documents(store, db, changes)
    if entries := [task.entry() for task in tasks if task.kind == "correction"]:
        _append_entries(store, db, entries)


def work_off(store: ProjectStore, write: Write, task_ids: Sequence[int]) -> None:
    """Do tasks in steps. One that can never be done is found by halving, logged and dropped.

    All are checked before the commit, so that takes a bug. It must not block the project for good.
    """
    try:
        in_steps(write, task_ids, partial(perform, store))
    except (LaffError, MemoryError, OSError):
        raise
    except Exception:
        if half := len(task_ids) // 2:
            work_off(store, write, task_ids[:half])
            work_off(store, write, task_ids[half:])
        else:
            with write() as db:
                dropped = bulk_changes.take_tasks(db, store.id, task_ids)
            logger.exception("This part of an import could not be stored: %s", dropped)


def follow_labels(store: ProjectStore, write: Write, moved: Sequence[str]) -> None:
    """Bring lists and stored suggestions in step with labels that were withdrawn or restored."""
    with store.read() as db:
        edition = current_edition(store, db)
        affected = documents.corrected_or_imported_with(db, store.id, set(moved))
    in_steps(write, affected, lambda db, keys: refresh(store, db, edition, keys))
    forget_predictions(store, write)


def forget_predictions(store: ProjectStore, write: Write) -> None:
    def forget(db: Database, keys: list[int]) -> None:
        predictions.forget_documents(db, keys)
        # That tells a worker to tag the inbox again.
        store.touch(db)

    with store.read() as db:
        tagged = predictions.tagged(db, store.id)
    in_steps(write, tagged, forget)


def _change_documents(store: ProjectStore, db: Database, tasks: list[Task]) -> None:
    headers = documents.by_id(db, store.id, (task.document for task in tasks))
    alike: dict[tuple[str, ...], dict[int, dict[str, Any]]] = defaultdict(dict)
    amended, new_texts, reread, sources = [], [], [], {}
    for _, id, task in tasks:
        if (old := headers.get(id)) is None:
            continue
        columns = {x: bytes.fromhex(y) if x in _BINARY else y for x, y in task["columns"].items()}
        if task["withdrawn"]:
            columns["trashed_at"] = old.trashed_at or now()
        if "digest" in columns and old.split == "inbox" and old.machine_labels is not None:
            # What was released for another text goes back to a person.
            columns |= {"machine_labels": None, "audited_labels": None}
        if "content_key" in columns:
            amended.append(old)
            new_texts.append(task["columns"]["content_key"])
        if not _READ_BY_MODELS.isdisjoint(columns):
            reread.append(old.key)
        if columns:
            alike[tuple(columns)][old.key] = columns
        if "source_record" in task:
            sources[old.key] = SourceRecord.unpacked(bytes.fromhex(task["source_record"]))
    source_records.put(db, store.id, sources)
    for changes in alike.values():
        documents.change(db, changes)
        fields = {key: columns["fields"] for key, columns in changes.items() if "fields" in columns}
        document_fields.replace(db, store.id, fields)
    contents.date_now(db, new_texts)
    contents.discard(db, (old.content_key for old in amended))
    predictions.forget_documents(db, reread)
    refresh(store, db, current_edition(store, db), (old.key for old in headers.values()))


def _append_entries(store: ProjectStore, db: Database, entries: list[Correction]) -> None:
    present = documents.by_id(db, store.id, {entry.document for entry in entries})
    stored = log.by_key(db, store.id, (entry.key for entry in entries))
    writer = LogWriter(store, db, "", None)
    for entry in entries:
        if entry.document in present and entry.key not in stored:
            writer.append(entry)
    writer.finish()
