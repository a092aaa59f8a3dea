"""Queueing, watching and cancelling a project's jobs."""

from collections.abc import Callable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import orjson

from laff_core.corpus.records import Split
from laff_core.errors import NotFoundError
from laff_core.host import this_host
from laff_core.jobs import claims, liveness, worker_status
from laff_core.jobs.kinds import kind_named, needs_of
from laff_core.jobs.running import Run
from laff_core.jobs.worker_status import WorkerStatus
from laff_core.progress import Listener, ignore
from laff_core.roles import allow
from laff_core.services.imports.options import ImportOptions
from laff_core.services.models.service import Models
from laff_core.store import jobs
from laff_core.store.jobs import Job
from laff_core.store.project_store import ProjectStore
from laff_core.store.workspace import Database

__all__ = ["Job", "Jobs", "WorkerStatus"]

Params = Mapping[str, Any]


class Jobs:
    """A project's job queue."""

    def __init__(self, store: ProjectStore) -> None:
        self._store = store

    @allow("curator")
    def train(
        self,
        settings: Params | None = None,
        update: bool = False,
        after: int | None = None,
        preliminary: bool = False,
    ) -> Job:
        """Queue a training. Its result is {"model": number, "activated": bool}.

        With `preliminary`, a large project that has no model first gets one from a sample.
        """
        params = self.training_params(settings, update)
        if preliminary and not Models(self._store).active():
            params["preliminary"] = True
        return self.submit("train", params, after)

    def training_params(self, settings: Params | None, update: bool) -> dict[str, Any]:
        """The parameters of a "train" job.

        Checked now, so that a mistake is reported to the person who made it.
        """
        from laff_core.services.models.retraining import settings_for

        settings_for(settings or {}, Models(self._store).get() if update else None)
        return {"settings": dict(settings or {}), "update": update}

    @allow("viewer")
    def is_long(self, training_params: Params) -> bool:
        """Whether to show an estimate first. An "estimate" job takes the same parameters."""
        from laff_core.services.models.retraining import settings_for

        base = Models(self._store).get() if training_params["update"] else None
        return not settings_for(training_params["settings"], base).quick

    @allow("curator")
    def import_files(
        self,
        paths: Sequence[str | PathLike[str]] = (),
        vocabulary: str | PathLike[str] | None = None,
        **choices: Any,
    ) -> Job:
        """Queue an import, with the choices of `Imports.run`. Its result is a report, as a dict."""
        ImportOptions.of(choices)
        files = {
            "paths": [self.portable(path) for path in paths],
            "vocabulary": vocabulary and self.portable(vocabulary),
        }
        return self.submit("import", {**files, **choices})

    @allow("curator")
    def tag(self, splits: Sequence[Split] = ("inbox",)) -> Job:
        """Queue storing the active model's suggestions. No splits means all of them."""
        Models(self._store).get()
        return self.submit("tag", {"splits": list(splits)})

    @allow("viewer")
    def submit(self, kind: str, params: Params | None = None, after: int | None = None) -> Job:
        """Queue a job, unless the same one is waiting. It starts once job `after` is done."""
        as_stored = orjson.loads(orjson.dumps(dict(params or {})))
        needs = {"needs": needs_of(self._store, kind, as_stored), "host": _only_host(as_stored)}
        with self._store.write() as db:
            waiting = [job for job in self._unfinished(db) if job.state == "queued"]
            for job in waiting:
                if (job.kind, job.params, job.after) == (kind, as_stored, after):
                    return job
            return self._add(db, kind=kind, params=as_stored, after=after, **needs)

    def run(self, kind: str, params: Params | None = None, listener: Listener = ignore) -> Job:
        """Run a job here and now, where others can still watch and cancel it. Failure raises."""
        kind_named(kind)
        # This ends the jobs of killed commands, so that what they left can be swept up.
        self.unfinished()
        with self._store.write() as db:
            mine = claims.claimed(db, liveness.this_process(self._store.workspace), attempt=1)
            job = self._add(db, kind=kind, params=dict(params or {}), foreground=True, **mine)
        return Run(self._store, job, listener).execute()

    @allow("viewer")
    def get(self, id: int) -> Job:
        return self._current(lambda db: [self._get(db, id)])[0]

    @allow("viewer")
    def recent(self, kind: str | None = None, limit: int = 20) -> list[Job]:
        """The latest jobs, newest first."""
        return self._current(lambda db: jobs.recent(db, self._store.id, kind, limit))

    @allow("viewer")
    def unfinished(self, kind: str | None = None) -> list[Job]:
        """The queued and running jobs, oldest first."""
        found = self._current(self._unfinished)
        return [job for job in found if kind in (None, job.kind)]

    @allow("curator")
    def cancel(self, id: int) -> None:
        """Cancel a job. A waiting one ends at once, and a running one within seconds."""
        with self._store.write() as db:
            job = self._get(db, id)
            if job.state == "queued":
                claims.end(db, job, "cancelled")
            else:
                jobs.change(db, job, ["running"], cancelling=True)

    @allow("viewer")
    def workers(self) -> list[WorkerStatus]:
        """The workspace's workers, with what each is doing."""
        return worker_status.statuses(self._store.workspace)

    @allow("viewer")
    def holdup(self, job: Job) -> str | None:
        """Why a job will get nowhere until someone acts, if that is so."""
        return worker_status.holdup(self._store.workspace, job)

    def _current(self, query: Callable[[Database], list[Job]]) -> list[Job]:
        """Whoever first sees that a job's worker has died puts its record right."""
        with self._store.read() as db:
            found = query(db)
        if liveness.recover(self._store.workspace, found):
            with self._store.read() as db:
                return query(db)
        return found

    def _add(self, db: Database, **values: Any) -> Job:
        return jobs.add(db, self._store.id, user=self._store.user, **values)

    def _get(self, db: Database, id: int) -> Job:
        job = jobs.get(db, id)
        if job is None or job.project_id != self._store.id:
            raise NotFoundError(f"There is no job {id} in this project.")
        return job

    def _unfinished(self, db: Database) -> list[Job]:
        return [job for job in jobs.unfinished(db) if job.project_id == self._store.id]

    def portable(self, path: str | PathLike[str]) -> str:
        """A path as a job should hold it: relative, if it is within the workspace."""
        full, workspace = Path(path).resolve(), self._store.workspace.folder
        return (full.relative_to(workspace) if full.is_relative_to(workspace) else full).as_posix()


def _only_host(params: Params) -> str | None:
    """Files outside the workspace are this host's alone."""
    is_outside = any(Path(file).is_absolute() for file in jobs.files_in(params))
    return this_host() if is_outside else None
