"""Cutting stored documents again, after the project's segmenter or language has changed.

Corrections keep their own spans, so none is lost. Each batch stands by itself, so a run that was
stopped can simply be repeated.
"""

from typing import Any

from laff_core.corpus import spans
from laff_core.corpus.languages import detect_language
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
    pace, usual = Pace(store.write), store.settings().language
    event = f"Segmented the documents again, with the {store.settings().segmenter} segmenter."

    def save(db: Database, differing: list[tuple[Header, bytes]]) -> None:
        replaced = _replace(store, db, differing)
        # With the first change, so that History also has a run that is stopped halfway.
        if replaced and not any(changed):
            store.record_event(db, "documents", event)
        changed.append(replaced)

    def save_languages(db: Database, detected: list[tuple[Header, str | None]]) -> None:
        now = documents.by_key(db, (header.key for header, _ in detected))
        unchanged = {x.content_key for x in now if x.language is None}
        changes = {x.key: {"language": y} for x, y in detected if x.content_key in unchanged}
        documents.change(db, changes)
        predictions.forget_documents(db, changes)
        store.touch(db)
        message = f"Detected the language of {counted(len(changes), 'document')}."
        store.record_event(db, "documents", message)

    for batch in batches(keys, 200):
        listener(Progress("Segmenting", done / len(keys)))
        with store.read() as db:
            stored = list(documents.load(db, batch))
            current_edition(store, db)
        differing, detected = [], []
        for document in stored:
            header, title, text = document[:3]
            # Earlier releases stored no language.
            language = header.language or detect_language(text, title)
            if language not in (header.language, usual):
                detected.append((header, language))
            try:
                found = segmenter.segment(Document(header.id, title, text, language=language))
            except SegmenterError as error:
                failures.append(str(error))
                segments += spans.count(len(document.spans))
                continue
            segments += len(found)
            if (packed := spans.pack(found)) != document.spans:
                differing.append((document.header, packed))
        pace.run(detected, save_languages)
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
