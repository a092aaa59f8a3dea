"""The review pool: the segments that the queue chooses from, as a model has read them."""

import json
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np

from laff_core.corpus.examples import Verdict
from laff_core.corpus.records import Span
from laff_core.progress import Listener, portion, reported
from laff_core.services.curation.review.reasons import DOCUMENT_REASONS, REASONS, Flag
from laff_core.services.curation.review.scan import Pooled, scan
from laff_core.services.documents import Documents
from laff_core.services.models.service import Models
from laff_core.services.state.edition import current_edition
from laff_core.store.project_store import ProjectStore

if TYPE_CHECKING:
    from laff_core.engine.learner.segments import EncodedSegments

_FACTS, _ARRAYS = "pool.json", "pool.safetensors"


class Origin(NamedTuple):
    """What a pool was made from: a model, and the documents up to a high-water mark."""

    model: int
    content: int
    reasons: Sequence[str]  # Those that the model can look for.


class Pool:
    """Its items and their indexes. `segments` has a row for each item, unless there is none."""

    def __init__(
        self, origin: Origin, items: Sequence[Pooled], segments: "EncodedSegments | None"
    ) -> None:
        self.origin, self.items, self.segments = origin, items, segments
        self.rows = {item_key(item.document, item.span): row for row, item in enumerate(items)}
        self.by_wording = {item.wording: row for row, item in enumerate(items)}
        self.by_document: dict[str, list[int]] = {}
        for row, item in enumerate(items):
            self.by_document.setdefault(item.document, []).append(row)
        self.flags = {row: item.flag for row, item in enumerate(items) if item.flag}

    @cached_property
    def sampled(self) -> list[int]:
        """The rows of the random sample, in the order of their drawing."""
        draws = {row: x.draw for row, x in enumerate(self.items) if x.draw is not None}
        return sorted(draws, key=draws.__getitem__)

    @classmethod
    def build(
        cls, store: ProjectStore, model: int, ids: Sequence[str], content: int, listener: Listener
    ) -> Self:
        """From these documents."""
        from laff_core.engine.learner.segments import EncodedSegments

        loaded, documents = Models(store).load(model), Documents(store)
        read = reported(
            documents.examples(ids=ids), len(ids), "Reading documents", portion(listener, 0, 0.75)
        )
        items = {
            (x.document, x.position): x for x in scan(loaded, read, current_edition(store).aliases)
        }
        needed = list(dict.fromkeys(id for id, _ in items))
        read = reported(
            documents.examples(ids=needed),
            len(needed),
            "Reading segments",
            portion(listener, 0.75, 1),
        )
        kept, parts = list[Pooled](), []
        for part in loaded.encode(read):
            found = [items.get(x) for x in zip(part.documents, part.places.tolist(), strict=True)]
            parts.append(part.take(np.flatnonzero([item is not None for item in found])))
            kept += filter(None, found)
        # Doubting a document's labels takes a second opinion, which only some models can give.
        audits = loaded.tuning.leave_one_out_ranker is not None
        possible = dict.fromkeys(DOCUMENT_REASONS, audits)
        possible["disagree"] = any(item.assigned is not None for item in kept)
        origin = Origin(model, content, [x for x in REASONS if possible.get(x, True)])
        return cls(origin, kept, EncodedSegments.joined(parts).uncorrected() if kept else None)

    def save(self, folder: Path) -> None:
        from safetensors.numpy import save_file

        (folder / _FACTS).write_text(json.dumps({"origin": self.origin, "items": self.items}))
        save_file(self.segments.save() if self.segments else {}, folder / _ARRAYS)

    @classmethod
    def load(cls, folder: Path) -> Self:
        from safetensors.numpy import load_file

        from laff_core.engine.learner.segments import EncodedSegments

        stored = json.loads((folder / _FACTS).read_text())
        items = [Pooled(*row) for row in stored["items"]]
        items = [x._replace(flag=Flag(*x.flag)) if x.flag else x for x in items]
        ids, segments = [item.document for item in items], None
        if items:
            segments = EncodedSegments.of_arrays(
                ids, [Verdict()] * len(ids), load_file(folder / _ARRAYS)
            )
        return cls(Origin(*stored["origin"]), items, segments)


def item_key(document: str, span: Span) -> str:
    return f"{span.field}:{span.start}:{span.end}:{document}"
