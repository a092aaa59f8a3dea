"""The real worker process. A training is caught in its first seconds, while it still imports."""

import subprocess
import sys
import time

import psutil
import pytest

from tests.conftest import OFFLINE

ENDLESS = {**OFFLINE, "epochs": 1000}


def eventually(check):
    deadline = time.monotonic() + 60
    while not (found := check()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return found


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.fixture
def worker(corpus_project):
    command = [sys.executable, "-m", "laff_core", "worker", "--exit-with-stdin"]
    with psutil.Popen(
        [*command, "--workspace", str(corpus_project.workspace)], stdin=subprocess.PIPE
    ) as process:
        yield process


def start_training(project, worker):
    job = project.jobs.train(ENDLESS)
    [child] = eventually(worker.children)
    return job.id, child


def test_a_training_can_be_overtaken_cancelled_killed_and_interrupted(corpus_project, worker):
    jobs = corpus_project.jobs
    id, child = start_training(corpus_project, worker)
    child.suspend()
    quick = jobs.import_files([corpus_project.imports.keep_upload("new.txt", b"Hives.")])
    eventually(lambda: jobs.get(quick.id).state == "done")
    assert jobs.get(id).state == "running"
    jobs.cancel(id)
    eventually(lambda: jobs.get(id).state == "cancelled")
    assert is_gone(child)

    id, child = start_training(corpus_project, worker)
    child.kill()
    assert "memory" in eventually(lambda: jobs.get(id).error)

    id, child = start_training(corpus_project, worker)
    worker.stdin.close()
    assert worker.wait(30) == 0
    assert is_gone(child)
    assert (jobs.get(id).state, jobs.get(id).crashes) == ("queued", 0)
    assert corpus_project.models.all() == []


def test_a_killed_worker_leaves_no_process_and_no_running_job(corpus_project, worker):
    id, child = start_training(corpus_project, worker)
    worker.kill()
    eventually(lambda: is_gone(child))
    assert corpus_project.jobs.get(id).state == "queued"
