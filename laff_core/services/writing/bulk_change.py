"""A change of any size that happens wholly or not at all, and holds up no correction.

It passes through four stages, each of them in short transactions:

reading    Text is stored that no document points to yet.
staging    It has the project's lock, and writes new documents and labels above the high-water
           marks, up to which rows show. What it will do to older rows goes into the backlog.
committed  One transaction has moved the marks. The backlog is being worked off.
over       The lock is free, and text that nothing came to own is being deleted.

Its process holds a lease on it. Whoever takes that over rolls the change back if it was not
committed, and forward if it was.
"""

import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from functools import partial
from typing import Any

from laff_core.errors import LaffError, UnavailableError
from laff_core.host import this_host
from laff_core.progress import Listener, Progress, ignore
from laff_core.services.state.edition import Edition, adopt_edition, current_edition
from laff_core.services.writing import backlog
from laff_core.store import bulk_changes, contents, disk, documents, labels, leases
from laff_core.store.bulk_changes import StoredChange, Task
from laff_core.store.labels import StoredLabel
from laff_core.store.leases import Expiry, Lease
from laff_core.store.pacing import Pace, in_steps
from laff_core.store.project_store import ProjectSettings, ProjectStore
from laff_core.store.reserve import Reserve
from laff_core.store.workspace import Database
from laff_core.watchdog import Watchdog

# A backlog up to this long is worked off by the commit itself.
DONE_AT_ONCE = 200
# Hosts may not see each other's file locks, and a process that is frozen keeps its lock.
EXPIRY = Expiry(seconds=120, witness_seconds=45)
HEARTBEAT_SECONDS = 30
WAIT_SECONDS = 0.05
_LOCKING_STAGES = ("staging", "committed")

Row = Mapping[str, Any]


class BulkChange:
    """A change under way. Call `lock_project` before staging documents, labels or tasks."""

    def __init__(self, store: ProjectStore, id: int, token: str, reserve: Reserve) -> None:
        self._store, self._id, self._reserve = store, id, reserve
        self._renew = partial(_renew, store, id, token)
        self.write = Lease(store.write, self._renew).write
        self._texts, self._rows = Pace(self._grow), Pace(self._grow)
        self._high_water_marks: dict[str, int] = {}
        self._revised: Edition | None = None
        self._moved: list[str] = []

    def add_texts(self, texts: Sequence[tuple[str, str, bytes]]) -> list[int]:
        """Store each title, text and packed spans, and give their keys in order."""
        keys: list[int] = []
        project = self._store.id
        self._texts.run(texts, lambda db, x: keys.extend(contents.add(db, project, self._id, x)))
        return keys

    def lock_project(self, listener: Listener = ignore) -> Edition:
        """Take the project's lock for bulk changes, and give the vocabulary.

        It waits for any other change that has the lock. The vocabulary then stays as it is.
        """
        store = self._store
        while True:
            with self.write() as db:
                if _lock_holder(store, db) is None:
                    self._renew(db, stage="staging")
                    break
            _wait_out(store, _LOCKING_STAGES, listener)
        return current_edition(store).original

    def stage_labels(self, before: Edition, rows: Iterable[StoredLabel]) -> Edition:
        """Store new and changed labels as the next revision, and give that edition."""
        changed = {row.id: row for row in rows if row != before.stored.get(row.id)}
        if not changed:
            return before
        after = self._revised = Edition({**before.stored, **changed}, before.revision + 1)
        self._high_water_marks["vocabulary_revision"] = after.revision
        self._moved = after.moved_since(before)
        with self.write() as db:
            self._renew(db, moved_labels=self._moved)
        project = self._store.id
        in_steps(
            self._grow, changed.values(), lambda db, x: labels.add(db, project, after.revision, x)
        )
        return after

    def stage(self, work: Iterable[Row | Task]) -> None:
        """Store the rows of new documents, and tasks for the backlog."""
        self._rows.run(work, self._stage)

    @contextmanager
    def commit(self) -> Iterator[Database]:
        """The transaction that makes the change happen, along with all that is done in it."""
        store = self._store
        with store.read() as db:
            tasks = bulk_changes.task_ids(db, store.id)
        at_once = len(tasks) <= DONE_AT_ONCE and not self._revised
        with self.write() as db:
            if self._high_water_marks:
                store.change(db, **self._high_water_marks)
                store.touch(db)
            if at_once:
                backlog.perform(store, db, tasks)
            self._renew(db, stage="over" if at_once else "committed")
            yield db
        if self._revised:
            adopt_edition(store, self._revised)

    def _grow(self) -> AbstractContextManager[Database]:
        """A transaction that adds rows, which a rollback would have to delete."""
        self._reserve.top_up()
        return self.write()

    def _stage(self, db: Database, work: list[Row | Task]) -> None:
        project = self._store.id
        bulk_changes.add_tasks(db, project, [x for x in work if isinstance(x, Task)])
        if keys := documents.add(db, project, [x for x in work if not isinstance(x, Task)]):
            self._high_water_marks["last_document"] = keys[-1]


@contextmanager
def bulk_change(store: ProjectStore) -> Iterator[BulkChange]:
    """A new change. Whatever is not committed by the end of the block is rolled back."""
    with leases.locked_token(store.workspace.folder) as token:
        with store.write() as db:
            store.settings(db)
            id = bulk_changes.add(db, store.id, token, this_host())
        try:
            # Each write renews it, but placing millions of documents writes nothing for long.
            heartbeat = _lease(store, id, token).heartbeat(HEARTBEAT_SECONDS)
            with heartbeat, closing(Reserve(store.workspace)) as reserve:
                yield BulkChange(store, id, token, reserve)
        finally:
            # What cannot be done now is left for `tidy`.
            with suppress(LaffError):
                _conclude(store, id, token)


def tidy(store: ProjectStore) -> None:
    """Finish or take back what dead processes have left."""
    # Others may be waiting for the one that has the lock.
    for change in sorted(_abandoned(store), key=lambda x: x.stage not in _LOCKING_STAGES):
        _take_over(store, change)


def finish_committed(store: ProjectStore) -> None:
    """The part of `tidy` that a reader could notice. If it fails, the next caller tries again."""
    with suppress(Exception):
        for change in _abandoned(store):
            if change.stage == "committed":
                _take_over(store, change, sweep=False)


@contextmanager
def whole_view(store: ProjectStore) -> Iterator[Database]:
    """A view to read from in which no backlog is half done. It waits for one that is."""
    while True:
        with store.read() as db:
            holder = _lock_holder(store, db)
            if holder is None or holder.stage != "committed":
                yield db
                return
        _wait_out(store, ["committed"], ignore)


def _lock_holder(store: ProjectStore, db: Database) -> StoredChange | None:
    return next(
        (x for x in bulk_changes.of_project(db, store.id) if x.stage in _LOCKING_STAGES), None
    )


def _wait_out(store: ProjectStore, stages: Sequence[str], listener: Listener) -> None:
    while True:
        with store.read() as db:
            holder = _lock_holder(store, db)
        if holder is None or holder.stage not in stages:
            return
        if _is_abandoned(store, holder):
            _take_over(store, holder, sweep=False)
        else:
            listener(Progress("Waiting for another import", 0))
            time.sleep(WAIT_SECONDS)


def _abandoned(store: ProjectStore) -> list[StoredChange]:
    with store.read() as db:
        changes = bulk_changes.of_project(db, store.id)
    return [change for change in changes if _is_abandoned(store, change)]


def _is_abandoned(store: ProjectStore, change: StoredChange) -> bool:
    """Whether its holder has gone, or has let its lease expire while it has the lock."""
    with store.read() as db:
        age = bulk_changes.heartbeat_age(db, change)
    if not leases.is_locked(store.workspace.folder, change.owner):
        # Hosts may not see each other's file locks.
        return EXPIRY.is_overdue(age) or change.host == this_host()
    if not (EXPIRY.is_overdue(age) and change.stage in _LOCKING_STAGES):
        return False
    timer = store.cached("silent change", change.id, Watchdog)
    return EXPIRY.has_expired(age, timer.look(change.seen_at))


def _take_over(store: ProjectStore, change: StoredChange, sweep: bool = True) -> None:
    with leases.locked_token(store.workspace.folder) as token:
        with store.workspace.write() as db:
            taken = bulk_changes.take_over(db, change, token, this_host())
        if taken:
            _conclude(store, change.id, token, sweep)


def _conclude(store: ProjectStore, id: int, token: str, sweep: bool = True) -> None:
    lease, database = _lease(store, id, token), store.workspace.database
    is_disk_low = disk.is_low(store.workspace.folder)

    def write() -> AbstractContextManager[Database]:
        if is_disk_low:
            database.checkpoint()
        return lease.write()

    with store.read() as db:
        found = {x.id: x for x in bulk_changes.of_project(db, store.id) if x.owner == token}
        if (change := found.get(id)) is None:
            return
        revision = store.settings(db).vocabulary_revision
        has_lock, revises = change.stage in _LOCKING_STAGES, change.moved_labels is not None
        tasks = bulk_changes.task_ids(db, store.id) if has_lock else ()
        hidden = documents.unpublished(db, store.id) if has_lock else ()
        needless = labels.needless(db, store.id, revision) if has_lock and revises else ()
    if has_lock:
        if change.stage == "committed":
            # Loaded here, so that no step has to while it holds the lock.
            current_edition(store)
            backlog.work_off(store, write, tasks)
            if change.moved_labels:
                backlog.follow_labels(store, write, change.moved_labels)
            elif revises and _has_rules_on_hierarchy(store.settings()):
                backlog.forget_predictions(store, write)
        else:
            in_steps(write, tasks, lambda db, ids: bulk_changes.take_tasks(db, store.id, ids))
            in_steps(write, hidden, documents.remove)
        in_steps(write, needless, lambda db, rows: labels.remove(db, store.id, rows))
        with write() as db:
            _renew(store, id, token, db, stage="over")
    if sweep:
        with store.read() as db:
            unowned = contents.unowned(db, store.id, id)
        in_steps(write, unowned, contents.discard)
        if is_disk_low and (unowned or needless):
            database.compact(write)
        with write() as db:
            bulk_changes.remove(db, id)


def _has_rules_on_hierarchy(settings: ProjectSettings) -> bool:
    return bool(settings.exclude_branches or settings.exclude_collections or settings.most_specific)


def _lease(store: ProjectStore, id: int, token: str) -> Lease:
    # Not the store's own writes, which a job may no longer use once it is done or cancelled.
    return Lease(store.workspace.write, partial(_renew, store, id, token))


def _renew(store: ProjectStore, id: int, token: str, db: Database, **values: Any) -> None:
    if not bulk_changes.renew(db, id, token, **values):
        store.settings(db)
        raise UnavailableError(
            "This change stood still for so long that another process took it over. "
            "Check whether it was stored, and try again if not."
        )
