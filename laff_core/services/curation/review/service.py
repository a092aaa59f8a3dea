"""The review queue. A job builds it, and corrections take items off it as they are stored."""

import json
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from laff_core.corpus.records import Span
from laff_core.errors import InputError
from laff_core.progress import Listener, portion, reported
from laff_core.roles import allow
from laff_core.services.curation.review import regions
from laff_core.services.curation.review.reasons import DOCUMENT_REASONS, REASONS, explain
from laff_core.services.curation.review.scan import Queued, scan
from laff_core.services.curation.similar.memory import (
    CorrectedDocument,
    CorrectionMemory,
    current_memory,
)
from laff_core.services.curation.similar.wording import wording_key, words_of
from laff_core.services.documents import Documents, current_states
from laff_core.services.models import derived
from laff_core.services.models.service import Models
from laff_core.services.state.document import TRAINING_SPLITS
from laff_core.services.state.edition import current_edition
from laff_core.store import freshness
from laff_core.store.paging import batches
from laff_core.store.project_store import ProjectStore

__all__ = ["REASONS", "QueuePage", "QueueStatus", "Review", "ReviewItem", "run_job"]

NAME = "review"
# A large project's first queue comes from this many documents, so that review can start at once.
FIRST_LOOK = 1500


@dataclass(frozen=True, slots=True)
class ReviewItem:
    """A segment to review, and why. `repeats` counts it and those worded nearly alike."""

    document: str
    span: Span
    text: str
    reason: str
    explanation: str
    label: str | None = None
    priority: float = 0.0
    repeats: int = 1

    @property
    def key(self) -> str:
        return _key(self.document, self.span)


@dataclass(frozen=True, slots=True)
class QueuePage:
    """A batch of items, with the queue's counts.

    `left` and `done` count what passes the filters. `by_reason` ignores the one on reasons.
    """

    items: list[ReviewItem]
    left: int
    done: int
    by_reason: dict[str, int]


@dataclass(frozen=True, slots=True)
class QueueStatus:
    """The state of the queue. It is stale once there is another active model, or new documents.

    `reasons` are those that its model could look for. `version` differs once it has been built
    from another model or other documents.
    """

    built: bool
    stale: bool = False
    total: int = 0
    done: int = 0
    reasons: tuple[str, ...] = tuple(REASONS)
    version: str = ""


class _Queue:
    """A stored queue in memory, with its indexes."""

    def __init__(self, folder: Path) -> None:
        stored = json.loads((folder / "queue.json").read_text())
        self.content: int = stored["content"]
        self.counts: dict[str, int] = stored["counts"]
        self.reasons: tuple[str, ...] = tuple(stored["reasons"])
        self.items = [Queued(*row) for row in stored["items"]]
        self.by_wording = {item.wording: row for row, item in enumerate(self.items)}
        self.by_document: dict[str, list[int]] = {}
        self.by_label: dict[str, list[int]] = {}
        self.by_reason: dict[str, set[int]] = {reason: set() for reason in REASONS}
        for row, item in enumerate(self.items):
            self.by_document.setdefault(item.document, []).append(row)
            self.by_reason[item.reason].add(row)
            for label in item.labels:
                self.by_label.setdefault(label, []).append(row)
        self.rows = {_key(item.document, item.span): row for row, item in enumerate(self.items)}


class Review:
    """The service that reads a project's review queue."""

    def __init__(self, store: ProjectStore) -> None:
        self._store = store

    @allow("viewer")
    def status(self) -> QueueStatus:
        if (found := self._queue()) is None:
            return QueueStatus(built=False)
        number, queue = found
        with self._store.read() as db:
            newer = freshness.newer_than(db, self._store.id, queue.content, TRAINING_SPLITS)
            stale = bool(newer) or number != self._store.settings(db).active_model
        page = self.find(limit=0)
        version = f"{number}:{queue.content}"
        return QueueStatus(True, stale, page.left + page.done, page.done, queue.reasons, version)

    @allow("viewer")
    def find(
        self,
        reasons: Collection[str] = (),
        label: str | None = None,
        skip: Collection[str] = (),
        limit: int = 20,
    ) -> QueuePage:
        """The best items that are left. `skip` holds keys of items to pass over."""
        if unknown := sorted(set(reasons) - REASONS.keys()):
            raise InputError(f"{unknown[0]!r} is not a reason. Choose from: {', '.join(REASONS)}.")
        if (found := self._queue()) is None:
            return QueuePage([], 0, 0, dict.fromkeys(REASONS, 0))
        queue, memory = found[1], current_memory(self._store)
        done, moot = self._closed(queue, memory)
        wanted = None if label is None else self._with_label(queue, label)
        closed = done | moot | {queue.rows[key] for key in skip if key in queue.rows}
        pools = {
            reason: rows if wanted is None else rows & wanted
            for reason, rows in queue.by_reason.items()
        }
        by_reason = {reason: len(rows) - len(rows & closed) for reason, rows in pools.items()}
        chosen = set(reasons or REASONS)
        open_rows = (
            row
            for row, item in enumerate(queue.items)
            if item.reason in chosen and row in pools[item.reason] and row not in closed
        )
        items: list[ReviewItem] = []
        left = sum(by_reason[reason] for reason in chosen)
        for rows in batches(open_rows, limit) if limit > 0 else ():
            current = list(self._current(queue, rows, memory))
            items += current
            left -= len(rows) - len(current)
            if len(items) >= limit:
                break
        return QueuePage(items[:limit], left, sum(len(pools[x] & done) for x in chosen), by_reason)

    @allow("viewer")
    def chosen(
        self, places: Iterable[tuple[str, Span]], skip: Collection[str] = (), limit: int = 20
    ) -> QueuePage:
        """Segments that a person picked, in their order, less those that have been corrected."""
        picked = list(dict.fromkeys((document, Span(*span)) for document, span in places))
        with self._store.read() as db:
            edited = freshness.corrected_ids(db, self._store.id)
        states = current_states(self._store, [id for id, _ in picked if id in edited])
        judged = {
            (id, state.example.spans[position])
            for id, state in states.items()
            for position in state.example.corrections
        }
        waiting = [place for place in picked if place not in judged and _key(*place) not in skip]
        items: list[ReviewItem] = []
        left = len(waiting)
        for batch in batches(waiting, max(limit, 1)):
            states = current_states(self._store, [id for id, _ in batch])
            for id, span in batch:
                if id in states and span in states[id].example.spans:
                    text = states[id].example.quote(span)
                    items.append(ReviewItem(id, span, text, "chosen", "You chose it on the map."))
                else:
                    left -= 1
            if len(items) >= limit:
                break
        return QueuePage(items[:limit], left, len(judged.intersection(picked)), {"chosen": left})

    @allow("viewer")
    def save_region(self, places: Iterable[tuple[str, Span]]) -> str:
        """Keep segments that a person picked, and return a key for `region`."""
        return regions.save(self._store, places)

    @allow("viewer")
    def region(self, key: str) -> list[tuple[str, Span]]:
        return regions.load(self._store, key)

    def _queue(self) -> tuple[int, _Queue] | None:
        found = derived.newest(self._store, NAME)
        return found and (found[0], derived.loaded(self._store, NAME, found[1], _Queue))

    def _with_label(self, queue: _Queue, label: str) -> set[int]:
        aliases = current_edition(self._store).aliases
        ids = [label, *(id for id, successor in aliases.items() if successor == label)]
        return {row for id in ids for row in queue.by_label.get(id, ())}

    def _closed(self, queue: _Queue, memory: CorrectionMemory) -> tuple[set[int], set[int]]:
        """The items that have been answered, and those whose document or label has gone."""
        done = {queue.by_wording[key] for key in memory.by_wording.keys() & queue.by_wording.keys()}
        for id in memory.documents.keys() & queue.by_document.keys():
            rows = queue.by_document[id]
            done.update(row for row in rows if _answered(queue.items[row], memory.documents[id]))
        with self._store.read() as db:
            trashed = freshness.trashed(db, self._store.id)
            retired = [id for id, to in current_edition(self._store, db).aliases.items() if not to]
        moot = {row for id in trashed for row in queue.by_document.get(id, ())}
        for id in retired:
            moot.update(row for row in queue.by_label.get(id, ()) if queue.items[row].label == id)
        return done, moot

    def _current(
        self, queue: _Queue, rows: Sequence[int], memory: CorrectionMemory
    ) -> Iterator[ReviewItem]:
        """The items that still stand: their text is unchanged, and nothing like it is corrected."""
        edition, items = current_edition(self._store), [queue.items[row] for row in rows]
        states = current_states(self._store, [item.document for item in items])
        standing = [
            (item, state.example.quote(item.span))
            for item in items
            if (state := states.get(item.document))
            and state.trains
            and item.span in state.example.spans
        ]
        known = memory.knows([text for _, text in standing])
        for (item, text), is_known in zip(standing, known, strict=True):
            if not is_known and wording_key(words_of(text)) == item.wording:
                label = edition.aliases.get(item.label) or item.label
                count = queue.counts.get(item.label, 0)
                why = explain(item.reason, edition.name(label), item.score, item.assigned, count)
                yield ReviewItem(
                    item.document, item.span, text, item.reason, why, label, item.priority,
                    item.repeats,
                )  # fmt: skip


def _key(document: str, span: Span) -> str:
    return f"{span.field}:{span.start}:{span.end}:{document}"


def _answered(item: Queued, document: CorrectedDocument) -> bool:
    if item.reason in DOCUMENT_REASONS and (document.confirmed or item.label in document.settled):
        return True
    spans = (judged.span for judged in document.segments)
    return any(x.field == item.field and x.start < item.end and item.start < x.end for x in spans)


def run_job(store: ProjectStore, params: dict[str, Any], listener: Listener) -> dict[str, Any]:
    """Build the queue with the active model, from the documents whose corrections train."""
    number = Models(store).get().number
    with store.read() as db:
        content = freshness.newest_content(db, store.id)
        ids = freshness.newer_than(db, store.id, 0, TRAINING_SPLITS)
    early = 0.0
    if len(ids) > 3 * FIRST_LOOK and derived.newest(store, NAME) is None:
        early = FIRST_LOOK / (FIRST_LOOK + len(ids))
        # It claims to have seen no content, so it counts as stale until the full queue is there.
        _build(store, number, ids[:: len(ids) // FIRST_LOOK], 0, portion(listener, 0, early))
    items = _build(store, number, ids, content, portion(listener, early, 0.97))
    return {"model": number, "items": len(items), **Counter(item.reason for item in items)}


def _build(
    store: ProjectStore, number: int, ids: list[str], content: int, listener: Listener
) -> list[Queued]:
    models, memory = Models(store), current_memory(store)
    model, corrected = models.load(number), memory.documents
    examples = Documents(store).examples(ids=ids)
    examples = reported(examples, len(ids), "Reading documents", listener)
    items = [
        item
        for item in scan(model, examples, current_edition(store).aliases)
        if item.wording not in memory.by_wording
        and not (item.document in corrected and _answered(item, corrected[item.document]))
    ]
    counts = {item.label: model.label_counts.get(item.label, 0) for item in items}
    # Doubting a document's labels takes a second opinion, which only some models can give.
    reasons = [x for x in REASONS if model.tuning.leave_one_out_ranker or x not in DOCUMENT_REASONS]
    with models.deriving(NAME, number) as folder:
        stored = {"content": content, "reasons": reasons, "counts": counts, "items": items}
        (folder / "queue.json").write_text(json.dumps(stored))
    return items
