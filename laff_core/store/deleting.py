"""Deleting a project: it is gone at once, and its rows then go a few at a time."""

import shutil
from functools import partial
from typing import Any

from sqlalchemy import Column, delete, select, update

from laff_core.store.pacing import Pace
from laff_core.store.tables import (
    backlog,
    bulk_changes,
    contents,
    corrections,
    documents,
    jobs,
    labels,
    projects,
)
from laff_core.store.workspace import Database, Workspace

# Each table that may be large, by its key. Whatever refers to a row goes before it.
_LARGE = (backlog.c.id, corrections.c.id, documents.c.key, contents.c.key, labels.c.id)
_LISTED_AT_ONCE = 20_000


def delete_project(workspace: Workspace, project: int) -> None:
    with workspace.write() as db:
        db.execute(update(projects).where(projects.c.id == project).values(name=None))
        # Without these rows, the project's jobs and imports can write no more.
        for table in (jobs, bulk_changes):
            db.execute(delete(table).where(table.c.project_id == project))
    _empty(workspace, project)


def unfinished(workspace: Workspace) -> list[int]:
    """The projects that are deleted, and still have rows."""
    with workspace.read() as db:
        return list(db.scalars(select(projects.c.id).where(projects.c.name.is_(None))))


def finish(workspace: Workspace) -> None:
    for project in unfinished(workspace):
        _empty(workspace, project)


def _empty(workspace: Workspace, project: int) -> None:
    # Files go first, since that also makes room on a full disk.
    shutil.rmtree(workspace.folder / "projects" / str(project), ignore_errors=True)
    for key in _LARGE:
        pace = Pace(workspace.write)
        some = select(key).where(key.table.c.project_id == project).limit(_LISTED_AT_ONCE)
        while True:
            with workspace.read() as db:
                keys = list(db.scalars(some))
            if not keys:
                break
            pace.run(keys, partial(_delete, key, project))
    with workspace.write() as db:
        db.execute(delete(projects).where(projects.c.id == project))


def _delete(key: Column[Any], project: int, db: Database, keys: list[Any]) -> None:
    # Only labels need their project named. Elsewhere that would lead SQLite to the wrong index.
    own = [labels.c.project_id == project] if key.table is labels else []
    db.execute(delete(key.table).where(key.in_(keys), *own))
