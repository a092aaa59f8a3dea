"""Cutting stored documents again, after the project's segmenter or language has changed.

Corrections keep their own spans, so none is lost. Each batch stands by itself, so a run that was
stopped can simply be repeated.
"""

from typing import Any

from laff_core.curation.edition import current_edition
from laff_core.curation.refresh import refresh
from laff_core.curation.segmenting import Segmenting
from laff_core.progress import Listener, Progress
from laff_core.store import contents, documents, predictions, spans
from laff_core.store.documents import Header
from laff_core.store.paging import batches
from laff_core.store.project_store import ProjectStore


def run_job(store: ProjectStore, params: dict[str, Any], listener: Listener) -> dict[str, Any]:
    segmenter = Segmenting(store).segmenter(listener)
    with store.read() as db:
        keys = [header.key for header in documents.headers(db, store.id)]
    done = changed = segments = 0
    for batch in batches(keys, 200):
        listener(Progress("Segmenting", done / len(keys)))
        with store.read() as db:
            stored = list(documents.load(db, batch))
        differing = []
        for document in stored:
            found = segmenter.segment(document.title, document.text)
            segments += len(found)
            if (packed := spans.pack(found)) != document.spans:
                differing.append((document.header, packed))
        changed += _replace(store, differing) if differing else 0
        done += len(batch)
    warning = segmenter.warning()
    return {"documents": done, "changed": changed, "segments": segments, "warning": warning}


def _replace(store: ProjectStore, differing: list[tuple[Header, bytes]]) -> int:
    with store.write() as db:
        now = documents.by_id(db, store.id, (header.id for header, _ in differing))
        # Text that was amended in the meantime has been segmented already.
        current = {header.content_key for header in now.values()}
        due = [(header, packed) for header, packed in differing if header.content_key in current]
        copies = {x.key: {"content_key": contents.copy(db, x.content_key, y)} for x, y in due}
        documents.change(db, copies)
        contents.discard(db, (header.content_key for header, _ in due))
        predictions.forget_documents(db, copies)
        refresh(store, db, current_edition(store, db), copies)
    return len(due)
