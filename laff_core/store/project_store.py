"""The projects of a workspace, and the handle through which all else reaches one of them."""

import copy
import getpass
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, Self, TypeVar

from sqlalchemy import bindparam, insert, select, update

from laff_core.context import NO_JOB, RunContext
from laff_core.errors import CancelledError, InputError, NotFoundError
from laff_core.store import deleting, events, jobs
from laff_core.store.leases import Lease
from laff_core.store.tables import projects
from laff_core.store.workspace import Database, Workspace

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class ProjectSettings:
    """A project's choices. The revisions rise with every change, so they serve as cache keys."""

    language: str
    segmenter: str
    strategy: str | None
    rare: float
    uri_prefix: str
    active_model: int | None
    pinned: bool
    last_model: int
    revision: int
    vocabulary_revision: int
    language_settled: bool = True
    learn_fields: list[str] = field(default_factory=list, hash=False)
    more: float = 0.0
    subject_scheme: str = ""
    figures_by_person: bool = True
    exclude: list[str] = field(default_factory=list, hash=False)
    exclude_branches: list[str] = field(default_factory=list, hash=False)
    exclude_collections: list[str] = field(default_factory=list, hash=False)
    max_labels: int | None = None
    most_specific: bool = False


_THIS = projects.c.id == bindparam("project")
_NOT_DELETED = projects.c.name.is_not(None)
_SETTINGS = select(*(projects.c[x.name] for x in fields(ProjectSettings))).where(
    _THIS, _NOT_DELETED
)
_TOUCH = update(projects).where(_THIS).values(revision=projects.c.revision + 1)


def system_user() -> str:
    """The name of whoever runs this process, which acts when no other is given."""
    try:
        return getpass.getuser()
    except (ImportError, KeyError, OSError):
        return "curator"


@contextmanager
def _refusing_overflow(transaction: AbstractContextManager[Database]) -> Iterator[Database]:
    """Python's integers have no limit, and SQLite's driver fails on them with no database error."""
    try:
        with transaction as db:
            yield db
    except OverflowError as error:
        if "SQLite" not in str(error):
            raise
        raise InputError("A number is too large. Use one of up to 18 digits.") from error


class ProjectStore:
    """One project's share of a workspace, as one `user` works on it. Services are built on one."""

    def __init__(self, workspace: Workspace, id: int, name: str) -> None:
        self.workspace = workspace
        self.id = id
        self.name = name
        self.folder: Path = workspace.folder / "projects" / str(id)
        self.user = system_user()
        # The language in which this user reads labels, where they have a name in it.
        self.display_language: str | None = None
        self.context = NO_JOB
        self._cache: dict[Hashable, tuple[Hashable, Any]] = {}

    def acting_as(self, user: str, display_language: str | None = None) -> Self:
        """The same project with the same caches, whose changes carry another name."""
        other = copy.copy(self)
        other.user, other.display_language = user, display_language
        return other

    def running_in(self, context: RunContext) -> Self:
        """The same project with the same caches, whose long work runs in another context."""
        other = copy.copy(self)
        other.context = context
        return other

    def read(self) -> AbstractContextManager[Database]:
        return _refusing_overflow(self.workspace.read())

    def write(self) -> AbstractContextManager[Database]:
        return _refusing_overflow(self.workspace.write())

    def conclude(self, db: Database, result: dict[str, Any]) -> None:
        """Say that this transaction stores the last of a job's work, which must not be done twice.

        Outside a job it does nothing.
        """

    def cached(self, name: Hashable, version: Hashable, build: Callable[[], T]) -> T:
        """What `build` gave for this name, built again whenever `version` differs."""
        entry = self._cache.get(name)
        if entry is None or entry[0] != version:
            entry = self._cache[name] = (version, build())
        return entry[1]

    def settings(self, db: Database | None = None) -> ProjectSettings:
        if db is None:
            with self.read() as db:
                return self.settings(db)
        row = db.execute(_SETTINGS, {"project": self.id}).first()
        if row is None:
            raise NotFoundError(f"The project {self.name!r} has been deleted.")
        return ProjectSettings(*row)

    def change(self, db: Database, **values: Any) -> None:
        db.execute(update(projects).where(projects.c.id == self.id).values(values))

    def touch(self, db: Database) -> None:
        """Note that documents, labels or corrections have changed."""
        db.execute(_TOUCH, {"project": self.id})

    def record_event(
        self,
        db: Database,
        kind: events.Kind,
        message: str,
        *,
        documents: Iterable[str] = (),
        labels: Iterable[str] = (),
        model: int | None = None,
    ) -> None:
        """Put this transaction's change in History, in the user's name. See events.py."""
        events.append(db, self.id, self.user, kind, message, documents, labels, model)

    def delete(self) -> None:
        deleting.delete_project(self.workspace, self.id)


class ClaimedStore(ProjectStore):
    """A project as one attempt at a job sees it. Once the attempt is over, it can write nothing."""

    def __init__(self, store: ProjectStore, job: jobs.Job) -> None:
        super().__init__(store.workspace, store.id, store.name)
        self._cache, self._job = store._cache, job
        self.user, self.context = job.user or "", store.context

    def write(self) -> AbstractContextManager[Database]:
        return Lease(super().write, self._fence).write()

    def _fence(self, db: Database) -> None:
        if not jobs.is_held(db, self._job):
            raise CancelledError(f"Job {self._job.id} has ended, or gone to another worker.")

    def conclude(self, db: Database, result: dict[str, Any]) -> None:
        jobs.change(db, self._job, ["running"], result=result)


def all_projects(workspace: Workspace) -> list[ProjectStore]:
    with workspace.read() as db:
        rows = db.execute(
            select(projects.c.id, projects.c.name).where(_NOT_DELETED).order_by(projects.c.name)
        )
        return [ProjectStore(workspace, *row) for row in rows]


def open_project(
    workspace: Workspace, name: str, create: bool = False, user: str | None = None
) -> ProjectStore:
    user = user or system_user()
    existing = {store.name: store for store in all_projects(workspace)}
    if name in existing:
        return existing[name].acting_as(user)
    if not create:
        others = f"Its projects are: {', '.join(existing)}." if existing else ""
        raise NotFoundError(
            f"There is no project {name!r} in {workspace.folder}. "
            + (others or "`laff import` creates one.")
        )
    if not 0 < len(name) <= 100 or name != name.strip() or not name.isprintable():
        raise InputError(
            f"{name!r} cannot name a project. Use 1 to 100 characters, with no space at either end."
        )
    with workspace.write() as db:
        if db.scalar(select(projects.c.id).where(projects.c.name == name)) is None:
            added = db.execute(insert(projects).values(name=name).returning(projects.c.id))
            store = ProjectStore(workspace, added.scalar_one(), name).acting_as(user)
            store.record_event(db, "project", "Created the project.")
    return open_project(workspace, name, user=user)
