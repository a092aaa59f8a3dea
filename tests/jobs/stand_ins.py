"""Workers that are only a record in the database, and a way to stop a job as a kill would."""

import threading
import time
from contextlib import contextmanager

import pytest

from laff_core.jobs import claims
from laff_core.jobs.devices import Device
from laff_core.jobs.matching import WorkerIdentity
from laff_core.jobs.running import Run
from laff_core.jobs.worker import Worker
from laff_core.store import jobs, workers
from laff_core.store.workers import WorkerRecord


class Death(BaseException):
    """Nothing catches it, so nothing is recorded."""


def seat(device="cpu", host="elsewhere"):
    return WorkerIdentity({"host": host, "pid": 1}, Device(device, "A test card, 80 GB"))


def announce(project, seat):
    with project.store.write() as db:
        name, hardware, _ = seat.device
        workers.save(db, WorkerRecord(seat.id, seat.process, name, hardware, jobs.clock(db)))
    return seat


def claim(project, by=None, busy_lanes=()):
    return claims.claim(project.store.workspace, by or seat(), busy_lanes)


def release(project, job, cause=claims.WORKER_DIED, **columns):
    with project.store.write() as db:
        if columns:
            jobs.change(db, job, ["running"], **columns)
        return claims.release(db, job, cause)


def die_when(project, job, condition):
    def watcher(progress):
        if condition(progress):
            raise Death

    with pytest.raises(Death):
        Run(project.store, job, watcher).execute()


def eventually(check):
    deadline = time.monotonic() + 120
    while not (found := check()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return found


@contextmanager
def serving(project, **options):
    """A real worker, in a thread."""
    worker = Worker(project.workspace, **options)
    thread = threading.Thread(target=worker.serve)
    thread.start()
    try:
        yield worker
        assert thread.is_alive()
    finally:
        worker.stop()
        thread.join()
