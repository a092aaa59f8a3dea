"""The real worker. A training is caught in its first seconds, while it still imports."""

import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from laff_core import Project, watchdog
from laff_core.jobs.devices import Device
from tests.conftest import OFFLINE
from tests.jobs.stand_ins import eventually, serving

ENDLESS = {**OFFLINE, "epochs": 1000}


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.fixture
def worker(corpus_project):
    command = [sys.executable, "-m", "laff_core", "worker", "--exit-with-stdin", "--device", "cpu"]
    command += ["--workspace", str(corpus_project.workspace)]
    with psutil.Popen(command, stdin=subprocess.PIPE) as process:
        yield process


def child_of(parent, job, attempt=1):
    def find():
        for child in parent.children():
            with suppress(psutil.Error):
                if child.cmdline()[-2:] == [str(job.id), str(attempt)]:
                    return child
        return None

    return eventually(find)


@pytest.mark.sqlite_only
def test_a_training_can_be_overtaken_cancelled_killed_and_interrupted(corpus_project, worker):
    jobs = corpus_project.jobs
    job = jobs.train(ENDLESS)
    child = child_of(worker, job)
    child.suspend()
    quick = jobs.import_files([corpus_project.imports.keep_upload("new.txt", b"Hives.")])
    eventually(lambda: jobs.get(quick.id).state == "done")
    [status] = jobs.workers()
    assert (status.pid, status.device, status.state) == (worker.pid, "cpu", "busy")
    assert [running.id for _, running in status.jobs] == [job.id]
    if sys.platform == "linux":
        assert "libtorch" not in Path(f"/proc/{worker.pid}/maps").read_text()
    jobs.cancel(job.id)
    eventually(lambda: jobs.get(job.id).state == "cancelled")
    assert is_gone(child)

    job = jobs.train(ENDLESS)
    for attempt in (1, 2, 3):
        child_of(worker, job, attempt).kill()
    assert "memory" in eventually(lambda: jobs.get(job.id).error)

    job = jobs.train(ENDLESS)
    child = child_of(worker, job)
    worker.stdin.close()
    assert worker.wait(30) == 0
    assert is_gone(child)
    assert (jobs.get(job.id).state, jobs.get(job.id).crashes) == ("queued", 0)
    assert (corpus_project.models.all(), jobs.workers()) == ([], [])


def test_a_killed_worker_leaves_no_process_and_no_running_job(corpus_project, worker):
    job = corpus_project.jobs.train(ENDLESS)
    child = child_of(worker, job)
    worker.kill()
    eventually(lambda: is_gone(child) and is_gone(worker))
    assert corpus_project.jobs.get(job.id).state == "queued"
    assert corpus_project.jobs.workers() == []


@pytest.mark.sqlite_only
def test_a_job_gets_its_workers_device_and_a_stopped_one_is_started_again(project, monkeypatch):
    job = project.jobs.train({"recipe": "transformer"})
    with serving(project, device=Device("cuda:1", "A test card, 80 GB")):
        child = child_of(psutil.Process(), job)
        child.suspend()
        assert child.environ()["LAFF_DEVICE"] == "cuda:1"
        monkeypatch.setattr(watchdog, "SILENT_SECONDS", 1)
        eventually(lambda: is_gone(child))
        monkeypatch.setattr(watchdog, "SILENT_SECONDS", 60)
        child_of(psutil.Process(), job, attempt=2)
        assert project.jobs.get(job.id).interruption == "its process stopped responding"


def test_the_worker_and_its_job_outlast_a_restart_of_the_database(
    postgres, empty_workspace, workspace, monkeypatch
):
    monkeypatch.setattr("laff_core.store.backends.postgres.RESTART_SECONDS", 0.5)
    project = Project.open(postgres.copy(empty_workspace, workspace))
    job, warnings = project.jobs.submit("plot", {"forever": True}), []
    with serving(project, warn=warnings.append):
        eventually(lambda: project.jobs.get(job.id).curves)
        postgres.stop()
        try:
            eventually(lambda: warnings)
        finally:
            postgres.start()
        restarted = project.jobs.get(job.id)
        eventually(lambda: project.jobs.get(job.id).heartbeat_at != restarted.heartbeat_at)
        assert (project.jobs.get(job.id).state, project.jobs.get(job.id).attempt) == ("running", 1)
        project.jobs.cancel(job.id)
        later = project.jobs.submit("plot")
        eventually(lambda: project.jobs.get(later.id).state == "done")
    project.close()
    assert warnings[0].endswith("The worker keeps trying.")
