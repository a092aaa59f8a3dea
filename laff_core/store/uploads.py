"""Uploaded files, which wait in a project's folder for their import."""

import shutil
from pathlib import Path
from uuid import uuid4

from laff_core.store import disk, jobs
from laff_core.store.model_files import remove_abandoned
from laff_core.store.project_store import ProjectStore


def keep(store: ProjectStore, file_name: str, data: bytes) -> Path:
    """Save a file under its own name, which messages and document ids use."""
    folder = _root(store) / uuid4().hex
    last_part = file_name.replace("\\", "/").rpartition("/")[2].rpartition(":")[2]
    name = "".join(filter(str.isprintable, last_part)).strip(". ") or "upload"
    path = folder / name.encode()[-200:].decode(errors="ignore")
    awaited = _awaited(store)
    try:
        folder.mkdir(parents=True)
        remove_abandoned(_root(store), awaited)
        path.write_bytes(data)
        disk.flush(folder)
    except OSError as error:
        shutil.rmtree(folder, ignore_errors=True)
        raise disk.unwritable(name, error) from error
    return path


def is_upload(store: ProjectStore, path: Path) -> bool:
    return path.resolve().parent.parent == _root(store).resolve()


def discard(store: ProjectStore, path: Path) -> None:
    """Delete an upload. Any other file is left alone."""
    if is_upload(store, path):
        shutil.rmtree(path.resolve().parent, ignore_errors=True)


def _awaited(store: ProjectStore) -> set[Path]:
    """The folders of jobs' files. A job may wait for a worker for days."""
    with store.read() as db:
        names = [name for job in jobs.unfinished(db) for name in jobs.files_in(job.params)]
    return {(store.workspace.folder / name).parent for name in names}


def _root(store: ProjectStore) -> Path:
    return store.folder / "uploads"
