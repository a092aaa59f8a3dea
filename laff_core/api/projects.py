"""Looking up the project that an address names."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Annotated
from urllib.parse import unquote

from fastapi import APIRouter, Depends, Request
from fastapi import Path as InPath
from pydantic import AfterValidator
from starlette.exceptions import HTTPException

from laff_core.api.access import PREFIX, Caller
from laff_core.api.auth_middleware import visitor_of
from laff_core.api.request_bodies import BoundedRoute
from laff_core.auth.guard import guarded
from laff_core.auth.visitor import Visitor
from laff_core.errors import NotFoundError
from laff_core.project import Project

# Routes match the address as it was sent, so that a name may hold an encoded slash.
PathName = Annotated[str, InPath(description="Percent-encoded."), AfterValidator(unquote)]


class Projects:
    """A workspace's projects, kept open for their caches.

    Loaded models belong to the process, so the app's pages use the same copies.
    """

    def __init__(self, workspace: Path) -> None:
        self._workspace = workspace
        self._open: dict[str, Project] = {}

    def all(self, visitor: Visitor) -> Iterator[Project]:
        for name in Project.names(self._workspace):
            with suppress(NotFoundError):
                yield self.get(name, visitor)

    def get(self, name: str, visitor: Visitor) -> Project:
        """A handle that checks each call against the visitor's role."""
        return guarded(self._shared(name), visitor)

    def _shared(self, name: str) -> Project:
        if (project := self._open.get(name)) is not None:
            try:
                project.settings()
            except NotFoundError:
                # It was deleted, and another may have its name by now.
                self._open.pop(name, project).close()
            else:
                return project
        if name not in Project.names(self._workspace):
            raise NotFoundError(f"There is no project {name!r}. GET /v1/projects lists them.")
        return self._open.setdefault(name, Project.open(self._workspace, name))


def _projects(request: Request) -> list[Project]:
    return list(request.app.state.projects.all(visitor_of(request)))


def _project(request: Request, project_id: PathName, caller: Caller) -> Project:
    visitor = visitor_of(request)
    visitor.given_name = caller
    return request.app.state.projects.get(project_id, visitor)


AllProjects = Annotated[list[Project], Depends(_projects)]
OneProject = Annotated[Project, Depends(_project)]


def project_router(tag: str) -> APIRouter:
    """A router for addresses within one project."""
    prefix = f"{PREFIX}/projects/{{project_id}}"
    return APIRouter(prefix=prefix, tags=[tag], route_class=BoundedRoute)


def require_model(project: Project) -> None:
    """Refuse a project that has no active model.

    As in Annif, a project that cannot suggest yet is unavailable, and not missing.
    """
    if project.settings().active_model is None:
        raise HTTPException(
            503,
            f"The project {project.name!r} has no model yet. "
            "Train one on the Train page, or with `laff train`.",
        )
