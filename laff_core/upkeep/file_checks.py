"""The doctor's checks of the files in a workspace."""

import json
import shutil
import time
from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from pathlib import Path

from safetensors import SafetensorError, safe_open

from laff_core.services.phrases import counted
from laff_core.store import backup_file, integrity, opening
from laff_core.store.disk import is_full, is_low
from laff_core.store.integrity import RecordedModel
from laff_core.store.workspace import Workspace
from laff_core.upkeep import replacing
from laff_core.upkeep.backups import DRAFT_PREFIX as RESTORING
from laff_core.upkeep.diagnosis import Diagnosis, size

_WORTH_SAYING_BYTES = 100_000
# What has been touched since may belong to work that is under way.
LEFT_AFTER_SECONDS = 3600
_DRAFTS = (
    f"{opening.DRAFT_PREFIX}*",
    f"{RESTORING}*",
    f"{backup_file.FOLDER}/{backup_file.DRAFT_PREFIX}*",
    "projects/*/drafts/*",
)


def models(workspace: Workspace) -> Iterator[Diagnosis]:
    with workspace.read() as db:
        recorded = integrity.recorded_models(db)
    faulty = [(x, fault) for x in recorded if (fault := _fault(workspace.folder / x.path, x))]
    # One may have been removed meanwhile.
    with workspace.read() as db:
        kept = {model.path for model in integrity.recorded_models(db)}
    faulty = [(model, fault) for model, fault in faulty if model.path in kept]
    for model, fault in faulty:
        first = "make another model active or train one, and " if model.active else ""
        yield Diagnosis(
            "models",
            "fault",
            f"Model {model.number} of the project {model.project!r}: {fault}.",
            f"Put {model.path} back from a backup, or {first}remove it on the Train page.",
        )
    if not faulty:
        yield Diagnosis("models", "ok", f"{counted(len(kept), 'model')}, with no file missing.")


def _fault(folder: Path, model: RecordedModel) -> str | None:
    """What is wrong with a model's files, found without loading it."""
    files = [x for x in folder.rglob("*") if x.is_file() and not x.name.startswith(".")]
    if not files:
        return "its files are missing"
    for path in files:
        try:
            if path.suffix == ".json":
                json.loads(path.read_bytes())
            elif path.suffix == ".safetensors":
                with safe_open(path, "numpy"):
                    pass
        except (OSError, ValueError, SafetensorError):
            return f"{path.name} is damaged"
    if (found := _bytes_in(folder)) < model.size:
        return f"{model.size - found:,} bytes of its files are missing"
    return None


def leftovers(workspace: Workspace) -> Iterator[Diagnosis]:
    folder = workspace.folder
    # Files are listed first, since whatever is committed later is then still known.
    owned = [*folder.glob("projects/*"), *folder.glob("projects/*/models/*")]
    with workspace.read() as db:
        known = {folder / model.path for model in integrity.recorded_models(db)}
        known |= {folder / "projects" / str(id) for id in integrity.project_ids(db)}
    drafts = [path for pattern in _DRAFTS for path in folder.glob(pattern)]
    left = [x for x in (*drafts, *owned) if x not in known and _is_left(x)]
    for path in left:
        detail = f"{path.relative_to(folder)} ({size(_bytes_in(path))}) belongs to nothing."
        yield Diagnosis("leftovers", "note", detail, "Work that was cut short left it. Delete it.")
    replaced = sorted(folder.glob(f"{replacing.ASIDE_PREFIX}*"))
    for path in replaced:
        detail = f"{path.name} ({size(_bytes_in(path))}) is from before a restore or a move."
        yield Diagnosis("leftovers", "note", detail, "Delete it once you are sure of the new one.")
    if not left and not replaced:
        yield Diagnosis("leftovers", "ok", "There are none.")


def disk(folder: Path, reusable: int = 0) -> Iterator[Diagnosis]:
    """The free space, and the `reusable` bytes within the database."""
    detail = f"{size(shutil.disk_usage(folder).free)} is free."
    if reusable >= _WORTH_SAYING_BYTES:
        detail += f" The database holds {size(reusable)} more, which it will reuse."
    if is_full(folder):
        yield Diagnosis("disk", "fault", "It is full, so nothing can be saved.", "Free some space.")
    elif is_low(folder):
        yield Diagnosis("disk", "note", detail, "Free some space before you import or train.")
    else:
        yield Diagnosis("disk", "ok", detail)


def backups(folder: Path) -> Iterator[Diagnosis]:
    if times := [x.stat().st_mtime for x in (folder / backup_file.FOLDER).glob("*.zip")]:
        yield Diagnosis(
            "backups", "ok", f"The last one here is of {date.fromtimestamp(max(times))}."
        )
    else:
        remedy = "Unless you keep them elsewhere, run `laff backup`."
        yield Diagnosis("backups", "note", "The workspace's folder has none.", remedy)


def _is_left(path: Path) -> bool:
    with suppress(FileNotFoundError):
        return time.time() - path.stat().st_mtime > LEFT_AFTER_SECONDS
    return False


def _bytes_in(path: Path) -> int:
    total = 0
    for file in (path, *path.rglob("*")):
        with suppress(FileNotFoundError):
            total += file.stat().st_size if file.is_file() else 0
    return total
