"""Each job's folder, which passes from one attempt to the next."""

import shutil
from contextlib import suppress
from pathlib import Path

from laff_core.store import jobs, model_files
from laff_core.store.jobs import Job
from laff_core.store.project_store import ClaimedStore, ProjectStore


def folder_of(store: ProjectStore, job: Job) -> Path:
    return _root(store) / f"{_stem(job)}.{job.attempt}"


def take_over(store: ClaimedStore, job: Job) -> Path:
    """Give this attempt what the last one left. The last one's paths then lead nowhere."""
    folder = folder_of(store, job)
    # Within the claim's transaction, so that a late waker cannot take the folder back.
    with store.write():
        earlier = sorted(folder.parent.glob(f"{_stem(job)}.*"), key=lambda x: int(x.suffix[1:]))
        # Windows will not rename a folder with open files. The job then starts afresh.
        with suppress(PermissionError):
            if earlier:
                earlier[-1].rename(folder)
        folder.mkdir(parents=True, exist_ok=True)
    shutil.rmtree(folder / model_files.DRAFTS, ignore_errors=True)
    return folder


def sweep(store: ProjectStore) -> None:
    """Delete what the project's killed jobs left behind."""
    # Folders are listed first, since a job is on record before it has one.
    if folders := list(_root(store).glob("*")):
        with store.read() as db:
            wanted = {_stem(job) for job in jobs.unfinished(db)}
        for folder in folders:
            if folder.stem not in wanted:
                shutil.rmtree(folder, ignore_errors=True)
    model_files.remove_unrecorded(store)


def _root(store: ProjectStore) -> Path:
    return store.folder / "scratch"


def _stem(job: Job) -> str:
    """The id with the time, because a restored database gives out the same ids again."""
    return f"{job.id}-{job.created_at:%Y%m%dT%H%M%S}"
