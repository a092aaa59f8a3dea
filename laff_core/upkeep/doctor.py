"""Examining a workspace, even one that is damaged or in use, without changing it."""

from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from functools import partial
from importlib.metadata import PackageNotFoundError, version
from os import PathLike

from laff_core.errors import LaffError, NotFoundError
from laff_core.jobs import devices, worker_status
from laff_core.jobs.failures import known_cause
from laff_core.services.phrases import counted
from laff_core.services.writing.bulk_change import EXPIRY
from laff_core.store import integrity, jobs, leases, schema
from laff_core.store.backends.base import DamagedError
from laff_core.store.location import workspace_folder
from laff_core.store.workspace import Workspace
from laff_core.upkeep import file_checks
from laff_core.upkeep.diagnosis import Diagnosis

__all__ = ["Diagnosis", "examine"]

_RESTORE = "Restore the last good backup with `laff restore FILE --replace`."
_FINISH = "Any command that opens the project finishes it. If it stays, restore a backup."
_REBUILD = "`laff backup`, and then `laff restore FILE --replace`, builds every index afresh."
# Each extra, with its main library and what it is for.
EXTRAS = {
    "postgres": ("psycopg", "PostgreSQL"),
    "ray": ("ray", "a Ray cluster"),
    "label-tree": ("napkinxc", "the label tree in experiments"),
}


def examine(workspace: str | PathLike[str] | None = None, machine: bool = True) -> list[Diagnosis]:
    """The result of every check. `machine` adds the devices and the optional extras."""
    folder, reusable = workspace_folder(workspace), 0
    try:
        opened = Workspace(folder, read_only=True)
    except NotFoundError:
        if not (folder / "projects").exists():
            raise
        found = [
            Diagnosis("database", "fault", f"{folder} has projects, but no database.", _RESTORE)
        ]
    except (LaffError, OSError) as error:
        found = [_failure("database", error)]
    else:
        with closing(opened):
            found = list(_examine(opened))
            with suppress(LaffError), opened.read() as db:
                reusable = opened.database.reusable_bytes(db)
    found += _trying("disk", lambda: file_checks.disk(folder, reusable))
    found += _trying("backups", lambda: file_checks.backups(folder))
    return [*found, *(_machine() if machine else ())]


def _examine(workspace: Workspace) -> Iterator[Diagnosis]:
    checks = {"integrity": _integrity, "references": _references}
    place = f"{workspace.database.kind}, at {workspace.database.name}."
    if workspace.version == schema.latest():
        yield Diagnosis("database", "ok", place)
        checks |= {
            "search": _search,
            "changes": _changes,
            "models": file_checks.models,
            "leftovers": file_checks.leftovers,
            "workers": _workers,
        }
    else:
        older = f"{place} It is from an older version of LAFF, so some checks were left out."
        yield Diagnosis("database", "note", older, "Opening it takes a backup and upgrades it.")
    for name, check in checks.items():
        yield from _trying(name, partial(check, workspace))


def _trying(name: str, check: Callable[[], Iterator[Diagnosis]]) -> list[Diagnosis]:
    try:
        return list(check())
    except Exception as error:  # Damage can make a check fail in any way.
        return [_failure(name, error)]


def _failure(name: str, error: Exception) -> Diagnosis:
    if isinstance(error, DamagedError):
        remedy = _REBUILD if name == "search" else _RESTORE
        return Diagnosis(name, "fault", error.detail, remedy)
    if cause := known_cause(error):
        # Such a message is a sentence of cause, and then its remedy.
        detail, _, remedy = cause.partition(". ")
        return Diagnosis(name, "fault", f"{detail.rstrip('.')}.", remedy or _RESTORE)
    return Diagnosis(
        name, "fault", f"The check failed ({type(error).__name__}: {error}).", _RESTORE
    )


def _integrity(workspace: Workspace) -> Iterator[Diagnosis]:
    with workspace.read() as db:
        damage = integrity.damage(db)
    if damage:
        remedy = f"{_REBUILD} If that fails: {_RESTORE[0].lower()}{_RESTORE[1:]}"
        yield Diagnosis("integrity", "fault", f"It is damaged: {'; '.join(damage)}.", remedy)
    else:
        yield Diagnosis("integrity", "ok", "Every table can be read.")


def _references(workspace: Workspace) -> Iterator[Diagnosis]:
    with workspace.read() as db:
        broken = integrity.broken_references(db)
    for table, rows in broken.items():
        detail = f"The table {table} has {counted(rows, 'row')} whose owner is missing."
        yield Diagnosis("references", "fault", detail, _RESTORE)
    if not broken:
        yield Diagnosis("references", "ok", "Every row has its owner.")


def _search(workspace: Workspace) -> Iterator[Diagnosis]:
    with workspace.read() as db:
        wrong = integrity.unsearchable(db)
    if wrong:
        detail = f"The search index is wrong about {counted(wrong, 'text')}."
        yield Diagnosis("search", "fault", detail, _REBUILD)
    else:
        yield Diagnosis("search", "ok", "The index matches the texts.")


def _changes(workspace: Workspace) -> Iterator[Diagnosis]:
    with workspace.read() as db:
        now, changes = jobs.clock(db), integrity.open_changes(db)
    locks = {path.stem for path in (workspace.folder / leases.LOCKS).glob("*")}
    stuck = [
        change
        for change in changes
        if (change.token not in locks or EXPIRY.is_overdue(now - change.heartbeat_at))
        and (change.stage == "committed" or change.hidden_texts)
    ]
    for change in stuck:
        what = f"An import or another large change to the project {change.project!r}"
        if change.stage == "committed":
            detail = f"{what} is only partly applied."
            remedy = _FINISH
        else:
            texts = counted(change.hidden_texts, "text")
            detail = f"{what} was cut short, and left {texts} in the database."
            remedy = "`laff worker --once` frees their space. On a full disk, free 100 MB first."
        yield Diagnosis("changes", "note", detail, remedy)
    if not stuck:
        yield Diagnosis("changes", "ok", "No import or other large change is stuck, or left rows.")


def _workers(workspace: Workspace) -> Iterator[Diagnosis]:
    statuses = worker_status.statuses(workspace)
    for worker in statuses:
        detail = f"Process {worker.pid} on {worker.host}, with {worker.device}, is {worker.state}."
        if worker.responding:
            yield Diagnosis("workers", "ok", detail)
        else:
            yield Diagnosis("workers", "note", detail, "Stop it, and start `laff worker` again.")
    with workspace.read() as db:
        unfinished = jobs.unfinished(db)
    held = [(job, reason) for job in unfinished if (reason := worker_status.holdup(workspace, job))]
    for job, reason in held:
        yield Diagnosis("workers", "note", f"Job {job.id} ({job.kind}) is waiting.", reason)
    if not statuses and not held:
        yield Diagnosis("workers", "ok", "None is running, and no job is waiting for one.")


def _machine() -> Iterator[Diagnosis]:
    gpus = devices.gpus()
    for device in (devices.cpu(), *(gpus or ())):
        yield Diagnosis("devices", "ok", f"{device.name}: {device.hardware}.")
    if gpus == []:
        remedy = "Install a build of PyTorch that suits the driver, and run `laff check-gpu`."
        yield Diagnosis(
            "devices", "note", "There is a GPU driver, but PyTorch finds no GPU.", remedy
        )
    for extra, (library, purpose) in EXTRAS.items():
        try:
            yield Diagnosis("extras", "ok", f"{extra} is installed ({library} {version(library)}).")
        except PackageNotFoundError:
            remedy = f"For {purpose}, run in LAFF's clone: pip install '.[{extra}]'"
            yield Diagnosis("extras", "note", f"{extra} is not installed.", remedy)
