"""Cutting stored documents again, after the project's segmenter or language has changed.

Corrections keep their own spans, so none is lost. Each batch stands by itself, so a run that was
stopped can simply be repeated.
"""

from typing import Any, NamedTuple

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


class _Change(NamedTuple):
    """A document's detected language and its new packed spans, each None if it stays as it is."""

    header: Header
    language: str | None
    spans: bytes | None


def run_job(store: ProjectStore, params: dict[str, Any], listener: Listener) -> dict[str, Any]:
    segmenter = Segmenting(store).segmenter(listener)
    with store.read() as db:
        keys = documents.keys(db, store.id)
    done = segments = 0
    changed: list[int] = []
    failures: list[str] = []
    pace, usual = Pace(store.write), store.settings().language
    event = f"Segmented the documents again, with the {store.settings().segmenter} segmenter."

    def save(db: Database, changes: list[_Change]) -> None:
        # Text that was amended in the meantime has been segmented already.
        now = {x.content_key: x for x in documents.by_key(db, (x.header.key for x in changes))}
        due = [x._replace(header=y) for x in changes if (y := now.get(x.header.content_key))]
        if due:
            # With the first change, so that History also has a run that is stopped halfway.
            if not changed:
                store.record_event(db, "documents", event)
            _apply(store, db, due)
            changed.append(sum(x.spans is not None for x in due))

    for batch in batches(keys, 200):
        listener(Progress("Segmenting", done / len(keys)))
        with store.read() as db:
            stored = list(documents.load(db, batch))
            current_edition(store, db)
        changes = []
        for document in stored:
            header, title, text = document[:3]
            # Earlier releases stored no language.
            language = header.language or detect_language(text, title)
            detected = None if language in (header.language, usual) else language
            try:
                packed = spans.pack(
                    segmenter.segment(Document(header.id, title, text, language=language))
                )
            except SegmenterError as error:
                failures.append(str(error))
                packed = document.spans
            segments += spans.count(len(packed))
            if detected or packed != document.spans:
                changes.append(
                    _Change(header, detected, packed if packed != document.spans else None)
                )
        pace.run(changes, save)
        done += len(batch)
    warning = " ".join(filter(None, [segmenter.warning(), _failure_note(failures)])) or None
    return {"documents": done, "changed": sum(changed), "segments": segments, "warning": warning}


def _failure_note(failures: list[str]) -> str | None:
    if not failures:
        return None
    kept = f"The earlier segments were kept for {counted(len(failures), 'document')}."
    return " ".join([kept, *failures[:_NAMED]])


def _apply(store: ProjectStore, db: Database, changes: list[_Change]) -> None:
    documents.change(db, {x.key: {"language": y} for x, y, _ in changes if y and not x.language})
    recut = [(header, packed) for header, _, packed in changes if packed is not None]
    documents.change(
        db, {x.key: {"content_key": contents.copy(db, x.content_key, y)} for x, y in recut}
    )
    contents.discard(db, (header.content_key for header, _ in recut))
    keys = [x.header.key for x in changes]
    predictions.forget_documents(db, keys)
    refresh(store, db, current_edition(store, db), keys)
