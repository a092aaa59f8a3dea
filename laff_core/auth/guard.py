"""The proxy for a project that pages and routes get. It checks the role on each call.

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
from laff_core.jobs.queue import Jobs
from laff_core.research.experiments.service import Experiments
from laff_core.roles import Role, required_role
from laff_core.samples.service import Samples
from laff_core.services.exports.service import Exports
from laff_core.services.imports.service import Imports

if TYPE_CHECKING:
    from laff_core.project import Project

# A call's arguments by name, which a check may change.
Given = dict[str, Any]
Check = Callable[["Project", Visitor, Given], None]
# What a method needs checked besides its role, by the method itself and not by its name.
_CHECKS: dict[object, Check] = {}
# The project's plain attributes, which cannot carry a mark as methods do.
_ATTRIBUTES: dict[str, Role] = {"name": "viewer", "workspace": "viewer"}


def guarded(project: "Project", visitor: Visitor) -> "Project":
    return cast("Project", _Guard(project, visitor, ""))


class _Guard:
    """A proxy for a project or one of its services, which denies by default."""

    __slots__ = ("_project", "_service", "_visitor")

    def __init__(self, project: "Project", visitor: Visitor, service: str) -> None:
        self._project, self._visitor, self._service = project, visitor, service

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        project, visitor, service = self._project, self._visitor, self._service
        if not service and isinstance(getattr(type(project), name, None), cached_property):
            return _Guard(project, visitor, name)
        project = project.acting_as(visitor.name() or project.store.user, visitor.display_language)
        member = getattr(getattr(project, service) if service else project, name)
        role = required_role(member) or (None if service else _ATTRIBUTES.get(name))
        check = _CHECKS.get(getattr(member, "__func__", None))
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
            # This refuses a deleted project, which a callback may still hold.
            project.settings()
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


def _checks(method: Callable[..., object], *reads: str) -> Callable[[Check], Check]:
    """Attach a check to a method, naming the parameters that it reads.

    If the method or one of those is renamed, importing this module fails.
    """
    if missing := set(reads) - inspect.signature(method).parameters.keys():
        raise TypeError(f"{method.__qualname__} has no parameter {', '.join(sorted(missing))}.")

    def attach(check: Check) -> Check:
        _CHECKS[method] = check
        return check

    return attach


@_checks(Jobs.submit, "kind", "params")
def _submit(project: "Project", visitor: Visitor, given: Given) -> None:
    _job(project, visitor, given["kind"], given["params"] or {})


@_checks(Jobs.train, "settings", "update")
def _train(project: "Project", visitor: Visitor, given: Given) -> None:
    _job(project, visitor, "train", given)


def _job(project: "Project", visitor: Visitor, kind: str, params: Mapping[str, Any]) -> None:
    if kind not in permissions.JOBS:
        raise ForbiddenError(f"No role may submit a job of the kind {kind!r} from here.")
    visitor.require(permissions.to_start(kind, params))
    inputs.check_settings(project.store, params.get("settings") or {})


@_checks(Jobs.is_long, "training_params")
def _estimate(project: "Project", visitor: Visitor, given: Given) -> None:
    inputs.check_settings(project.store, given["training_params"]["settings"])


@_checks(Jobs.cancel, "id")
def _cancel(project: "Project", visitor: Visitor, given: Given) -> None:
    job = project.jobs.get(given["id"])
    visitor.require(permissions.to_cancel(job.kind, job.params))


@_checks(Jobs.import_files, "paths", "vocabulary", "choices")
@_checks(Imports.run, "paths", "vocabulary", "choices")
@_checks(Imports.preview, "paths", "vocabulary", "choices")
@_checks(Imports.add, "choices")
@_checks(Imports.corrections, "path")
@_checks(Imports.model, "path")
def _import(project: "Project", visitor: Visitor, given: Given) -> None:
    for name in ("path", "paths", "vocabulary"):
        inputs.check_uploaded(project.store, given.get(name))
    if visitor.require("curator").role != "admin":
        given["choices"] = {**given["choices"], "inbox_only": True}


@_checks(Samples.set_up, "files")
def _set_up(project: "Project", visitor: Visitor, given: Given) -> None:
    inputs.check_uploaded(project.store, given["files"])


@_checks(Experiments.remaining, "setup")
def _experiment(project: "Project", visitor: Visitor, given: Given) -> None:
    inputs.check_settings(project.store, given["setup"].settings)


@_checks(Exports.write, "choices")
def _export(project: "Project", visitor: Visitor, given: Given) -> None:
    if given["choices"].get("unexported"):
        visitor.require("curator")


@_checks(Exports.model, "target")
def _export_model(project: "Project", visitor: Visitor, given: Given) -> None:
    inputs.check_stream(given["target"])
