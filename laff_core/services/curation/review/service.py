"""The review queue. A job builds its pool, and every correction reorders that."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

from laff_core.corpus.examples import Verdict
from laff_core.corpus.records import Span
from laff_core.errors import InputError
from laff_core.progress import Listener, ignore, portion
from laff_core.roles import allow
from laff_core.services.curation.corrections.index import (
    CorrectedDocument,
    CorrectionIndex,
    correction_index,
)
from laff_core.services.curation.review import regions
from laff_core.services.curation.review.pool import Pool, item_key
from laff_core.services.curation.review.reasons import REASONS, explain
from laff_core.services.curation.review.scan import Pooled
from laff_core.services.documents import current_states
from laff_core.services.models import derived
from laff_core.services.models.live import live_form
from laff_core.services.models.service import Models
from laff_core.services.state.display_names import display_name
from laff_core.services.state.document import TRAINING_SPLITS
from laff_core.services.state.edition import current_edition
from laff_core.services.state.rules import rules_of
from laff_core.services.state.verdicts import rules_out
from laff_core.services.wording import wording_key, words_of
from laff_core.store import freshness
from laff_core.store.paging import batches
from laff_core.store.project_store import ProjectStore

if TYPE_CHECKING:
    from laff_core.services.curation.review.ordering import Assessment, Choice

__all__ = ["REASONS", "QueuePage", "QueueStatus", "Review", "ReviewItem", "run_job"]

NAME = "review-pool"
# A large project's first pool comes from this many documents, so that review can start at once.
FIRST_LOOK = 1500

Settles = Callable[[Verdict], bool]


@dataclass(frozen=True, slots=True)
class ReviewItem:
    """A segment to review, and why. `repeats` counts it and those worded nearly alike."""

    document: str
    span: Span
    text: str
    reason: str
    explanation: str
    label: str | None = None
    repeats: int = 1

    @property
    def key(self) -> str:
        return item_key(self.document, self.span)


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


class Review:
    """The service that reads a project's review queue."""

    def __init__(self, store: ProjectStore) -> None:
        self._store = store

    @allow("viewer")
    def status(self) -> QueueStatus:
        if (pool := stored_pool(self._store)) is None:
            return QueueStatus(built=False)
        number, content, reasons = pool.origin
        with self._store.read() as db:
            newer = freshness.newer_than(db, self._store.id, content, TRAINING_SPLITS)
            stale = bool(newer) or number != self._store.settings(db).active_model
        done, moot = self._closed(pool, correction_index(self._store), _anything)
        total = len(pool.items) - len(moot - done)
        return QueueStatus(True, stale, total, len(done), tuple(reasons), f"{number}:{content}")

    @allow("viewer")
    def find(
        self,
        reasons: Collection[str] = (),
        label: str | None = None,
        skip: Collection[str] = (),
        limit: int = 20,
        hurry: bool = False,
    ) -> QueuePage:
        """The best items that are left. `skip` holds keys of items to pass over.

        With a `label`, they are those that would teach most about it. In a `hurry`, and for counts
        alone, the order may lag by a few corrections.
        """
        return self._find(stored_pool(self._store), reasons, label, skip, limit, hurry)

    def upcoming(
        self,
        count: int = 20,
        label: str | None = None,
        listener: Listener = ignore,
    ) -> list[ReviewItem]:
        """The next items, also where no job has built the queue. It stores nothing."""
        status, pool = self.status(), stored_pool(self._store)
        if not status.built or status.stale:
            ids, content = _pool_documents(self._store)
            ids = ids[:: len(ids) // (3 * FIRST_LOOK) + 1]
            pool = Pool.build(self._store, Models(self._store).get().number, ids, content, listener)
        return self._find(pool, (), label, (), count).items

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
        waiting = [
            place for place in picked if place not in judged and item_key(*place) not in skip
        ]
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

    def _find(
        self,
        pool: Pool | None,
        reasons: Collection[str],
        label: str | None,
        skip: Collection[str],
        limit: int,
        hurry: bool = False,
    ) -> QueuePage:
        if unknown := sorted(set(reasons) - REASONS.keys()):
            raise InputError(f"{unknown[0]!r} is not a reason. Choose from: {', '.join(REASONS)}.")
        if pool is None or not pool.items:
            return QueuePage([], 0, 0, dict.fromkeys(REASONS, 0))

        def settles(verdict: Verdict) -> bool:
            return label is None or label in verdict.accepted or rules_out(verdict, label)

        index, assessed = (
            correction_index(self._store),
            self._assessed(pool, label, limit > 0 and not hurry),
        )
        done, moot = self._closed(pool, index, settles)
        closed = done | moot | {pool.rows[key] for key in skip if key in pool.rows}
        why, chosen = assessed.reasons.tolist(), set(reasons or REASONS)
        counts = Counter(reason for row, reason in enumerate(why) if row not in closed)
        rows = {row for row, reason in enumerate(why) if reason in chosen}
        answered, rows = len(rows & done), rows - closed
        order = assessed.order(rows, answered, spot_checks=not reasons and label is None)
        items: list[ReviewItem] = []
        left = len(rows)
        for choices in batches(order, limit) if limit > 0 else ():
            current = list(self._current(pool, choices, index, settles))
            items += current
            left -= len(choices) - len(current)
            if len(items) >= limit:
                break
        return QueuePage(items[:limit], left, answered, {x: counts[x] for x in REASONS})

    def _assessed(self, pool: Pool, label: str | None, fresh: bool) -> "Assessment":
        from laff_core.services.curation.review.ordering import Assessor

        store, edition = self._store, current_edition(self._store)
        # A label that is never suggested is as good as retired, unless a person asks about it.
        excluded = rules_of(store.settings(), edition).excluded - {label}
        assessor = store.cached(
            ("review assessor", label is None),
            (pool, label, edition.revision, excluded),
            lambda: Assessor(pool, {**edition.aliases, **dict.fromkeys(excluded)}, label),
        )
        model = partial(live_form, store, pool.origin.model)
        return assessor.assessment(model, store.settings().revision, fresh)

    def _closed(
        self, pool: Pool, index: CorrectionIndex, settles: Settles
    ) -> tuple[set[int], set[int]]:
        """The items that have been answered, and those whose document or label has gone."""
        done = {
            pool.by_wording[key]
            for key in index.by_wording.keys() & pool.by_wording.keys()
            if any(settles(judged.verdict) for judged in index.by_wording[key])
        }
        for id in index.documents.keys() & pool.by_document.keys():
            rows, document = pool.by_document[id], index.documents[id]
            done.update(row for row in rows if _answered(pool.items[row], document, settles))
        with self._store.read() as db:
            trashed = freshness.trashed(db, self._store.id)
            edition = current_edition(self._store, db)
            aliases, excluded = (
                edition.aliases,
                rules_of(self._store.settings(db), edition).excluded,
            )
        moot = {row for id in trashed for row in pool.by_document.get(id, ())}
        moot.update(row for row, flag in pool.flags.items() if not aliases.get(flag.label, True))
        moot.update(
            row for row, x in pool.flags.items() if x.reason == "missing" and x.label in excluded
        )
        return done, moot

    def _current(
        self, pool: Pool, choices: Sequence["Choice"], index: CorrectionIndex, settles: Settles
    ) -> Iterator[ReviewItem]:
        """The items that still stand: their text is unchanged, and nothing like it is corrected."""
        edition, items = current_edition(self._store), [pool.items[x.row] for x in choices]
        states = current_states(self._store, [item.document for item in items])
        standing = [
            (choice, item, state.example.quote(item.span))
            for choice, item in zip(choices, items, strict=True)
            if (state := states.get(item.document))
            and state.trains
            and not state.header.blind
            and item.span in state.example.spans
        ]
        known = index.knows([text for *_, text in standing], settles)
        for (choice, item, text), is_known in zip(standing, known, strict=True):
            if not is_known and wording_key(words_of(text)) == item.wording:
                label = edition.aliases.get(choice.label) or choice.label
                assigned = choice.label in (item.assigned or ())
                name = display_name(self._store, label)
                why = explain(choice.reason, name, choice.score, assigned, choice.examples)
                yield ReviewItem(
                    item.document, item.span, text, choice.reason, why, label or None, item.repeats
                )


def stored_pool(store: ProjectStore) -> Pool | None:
    """The active model's pool or, until a job has built that, the newest other model's."""
    found = derived.newest(store, NAME)
    return found and derived.loaded(store, NAME, found[1], Pool.load)


def _anything(verdict: Verdict) -> bool:
    return True


def _answered(item: Pooled, document: CorrectedDocument, settles: Settles) -> bool:
    if item.flag and (document.confirmed or item.flag.label in document.settled):
        return True
    spans = (judged.span for judged in document.segments if settles(judged.verdict))
    return any(x.field == item.field and x.start < item.end and item.start < x.end for x in spans)


def _pool_documents(store: ProjectStore) -> tuple[list[str], int]:
    """The documents whose corrections train, and the high-water mark of their content."""
    with store.read() as db:
        content = freshness.newest_content(db, store.id)
        return freshness.newer_than(db, store.id, 0, TRAINING_SPLITS), content


def run_job(store: ProjectStore, params: dict[str, Any], listener: Listener) -> dict[str, Any]:
    """Build the active model's pool."""
    models, (ids, content) = Models(store), _pool_documents(store)
    number, early = models.get().number, 0.0

    def build(ids: Sequence[str], content: int, listener: Listener) -> Pool:
        pool = Pool.build(store, number, ids, content, listener)
        with models.deriving(NAME, number) as folder:
            pool.save(folder)
        return pool

    if len(ids) > 3 * FIRST_LOOK and derived.newest(store, NAME) is None:
        early = FIRST_LOOK / (FIRST_LOOK + len(ids))
        # It claims to have seen no content, so it counts as stale until the full pool is there.
        build(ids[:: len(ids) // FIRST_LOOK], 0, portion(listener, 0, early))
    pool = build(ids, content, portion(listener, early, 0.97))
    return {"model": number, "items": len(pool.items)}
