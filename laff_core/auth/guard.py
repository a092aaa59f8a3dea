"""The handle on a project that pages and routes get. It checks each call as it is made.

So a callback, a fragment or a dialog that outlives its page is checked like the page itself.
"""

import inspect
from collections.abc import Callable, Mapping
from functools import cached_property, wraps
from typing import TYPE_CHECKING, Any, cast

from laff_core.auth import inputs, permissions
from laff_core.auth.service import Account
from laff_core.auth.visitor import Visitor
from laff_core.errors import ForbiddenError
from laff_core.roles import Role, required_role

if TYPE_CHECKING:
    from laff_core.project import Project

# A call's arguments by name, which a check may change.
Given = dict[str, Any]
Check = Callable[["Project", Visitor, Given], None]
# The project's plain attributes, which cannot carry a mark as methods do.
_ATTRIBUTES: dict[str, Role] = {"name": "viewer", "workspace": "viewer", "store": "admin"}


def guarded(project: "Project", visitor: Visitor) -> "Project":
    return cast("Project", _Guard(project, visitor, ""))


class _Guard:
    __slots__ = ("_project", "_service", "_visitor")

    def __init__(self, project: "Project", visitor: Visitor, service: str) -> None:
        self._project, self._visitor, self._service = project, visitor, service

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        project, visitor, service = self._project, self._visitor, self._service
        if not service and isinstance(getattr(type(project), name, None), cached_property):
            return _Guard(project, visitor, name)
        project = project.acting_as(visitor.name() or project.store.user)
        member = getattr(getattr(project, service) if service else project, name)
        role = required_role(member) or (None if service else _ATTRIBUTES.get(name))
        check = _CHECKS.get((service, name))
        if role is None:
            raise ForbiddenError(f"No role may use {service or 'project'}.{name} from here.")
        if not callable(member):
            visitor.require(role)
            return member

        @wraps(member)
        def checked(*args: Any, **kwargs: Any) -> Any:
            account = visitor.require(role)
            if role == "viewer" and check is None:
                return member(*args, **kwargs)
            call = inspect.signature(member).bind(*args, **kwargs)
            call.apply_defaults()
            _sign(account, call.arguments)
            if check:
                check(project, visitor, call.arguments)
            return member(*call.args, **call.kwargs)

        return checked


def _sign(account: Account, given: Given) -> None:
    """What an account writes carries its name, whatever name was sent."""
    if account.name and "user" in given:
        given["user"] = account.name


def _job(project: "Project", visitor: Visitor, kind: str, params: Mapping[str, Any]) -> None:
    if kind not in permissions.JOBS:
        raise ForbiddenError(f"No role may submit a job of the kind {kind!r} from here.")
    visitor.require(permissions.to_start(kind, params))
    inputs.check_settings(project.store, params.get("settings") or {})


def _cancel(project: "Project", visitor: Visitor, given: Given) -> None:
    job = project.jobs.get(given["id"])
    visitor.require(permissions.to_cancel(job.kind, job.params))


def _import(project: "Project", visitor: Visitor, given: Given) -> None:
    for name in ("path", "paths", "vocabulary"):
        inputs.check_uploaded(project.store, given.get(name))
    if visitor.require("curator").role != "admin":
        given["choices"] = {**given["choices"], "inbox_only": True}


_CHECKS: dict[tuple[str, str], Check] = {
    ("jobs", "submit"): lambda p, v, given: _job(p, v, given["kind"], given["params"] or {}),
    ("jobs", "train"): lambda p, v, given: _job(p, v, "train", given),
    ("jobs", "is_long"): lambda p, v, given: inputs.check_settings(
        p.store, given["training_params"]["settings"]
    ),
    ("jobs", "cancel"): _cancel,
    ("jobs", "import_files"): _import,
    **{("imports", name): _import for name in ("run", "preview", "add", "corrections", "model")},
    ("experiments", "remaining"): lambda p, v, given: inputs.check_settings(
        p.store, given["setup"].settings
    ),
    ("exports", "model"): lambda p, v, given: inputs.check_stream(given["target"]),
}
