"""Cutting stored documents again, after the project's segmenter or language has changed.

Corrections keep their own spans, so none is lost. Each batch stands by itself, so a run that was
stopped can simply be repeated.
"""

from typing import Any

from laff_core.corpus import spans
from laff_core.corpus.records import Document
from laff_core.progress import Listener, Progress
from laff_core.segmentation.document_segmenter import SegmenterError
from laff_core.services.phrases import counted
from laff_core.services.segmenting.service import Segmenting
from laff_core.services.state.edition import current_edition
from laff_core.services.state.refresh import refresh
from laff_core.store import contents, documents, predictions
from laff_core.store.documents import Header
from laff_core.store.pacing import Pace
from laff_core.store.paging import batches
from laff_core.store.project_store import ProjectStore
from laff_core.store.workspace import Database

# How many of the documents that could not be segmented a warning names.
_NAMED = 10


def run_job(store: ProjectStore, params: dict[str, Any], listener: Listener) -> dict[str, Any]:
    segmenter = Segmenting(store).segmenter(listener)
    with store.read() as db:
        keys = documents.keys(db, store.id)
    done = segments = 0
    changed: list[int] = []
    failures: list[str] = []
    pace = Pace(store.write)
    event = f"Segmented the documents again, with the {store.settings().segmenter} segmenter."

    def save(db: Database, differing: list[tuple[Header, bytes]]) -> None:
        replaced = _replace(store, db, differing)
        # With the first change, so that History also has a run that is stopped halfway.
        if replaced and not any(changed):
            store.record_event(db, "documents", event)
        changed.append(replaced)

    for batch in batches(keys, 200):
        listener(Progress("Segmenting", done / len(keys)))
        with store.read() as db:
            stored = list(documents.load(db, batch))
            current_edition(store, db)
        differing = []
        for document in stored:
            try:
                found = segmenter.segment(
                    Document(document.header.id, document.title, document.text)
                )
            except SegmenterError as error:
                failures.append(str(error))
                segments += spans.count(len(document.spans))
                continue
            segments += len(found)
            if (packed := spans.pack(found)) != document.spans:
                differing.append((document.header, packed))
        pace.run(differing, save)
        done += len(batch)
    warning = " ".join(filter(None, [segmenter.warning(), _failure_note(failures)])) or None
    return {"documents": done, "changed": sum(changed), "segments": segments, "warning": warning}


def _failure_note(failures: list[str]) -> str | None:
    if not failures:
        return None
    kept = f"The earlier segments were kept for {counted(len(failures), 'document')}."
    return " ".join([kept, *failures[:_NAMED]])


def _replace(store: ProjectStore, db: Database, differing: list[tuple[Header, bytes]]) -> int:
    # Text that was amended in the meantime has been segmented already.
    current = {x.content_key for x in documents.by_key(db, (x.key for x, _ in differing))}
    due = [(header, packed) for header, packed in differing if header.content_key in current]
    copies = {x.key: {"content_key": contents.copy(db, x.content_key, y)} for x, y in due}
    documents.change(db, copies)
    contents.discard(db, (header.content_key for header, _ in due))
    predictions.forget_documents(db, copies)
    refresh(store, db, current_edition(store, db), copies)
    return len(due)
