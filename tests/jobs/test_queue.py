import os
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from laff_core import InputError, LaffError
from laff_core.errors import CancelledError
from laff_core.jobs import claims
from laff_core.jobs.failures import known_cause
from laff_core.jobs.worker import Worker
from laff_core.store.workspace import Workspace
from tests import corpora
from tests.jobs.stand_ins import claim, seat


def test_a_job_keeps_its_result_and_curves(project):
    job = project.jobs.submit("plot")
    assert project.jobs.submit("plot") == job
    [ended] = Worker(project.workspace).drain()
    assert ended == project.jobs.get(job.id)
    assert (ended.state, ended.fraction, ended.result) == ("done", 1, {"found": []})
    assert ended.curves == [{"epoch": 1, "loss": 0.25}]


def test_a_failure_has_a_reason_and_stops_the_jobs_that_wait_for_it(project):
    first = project.jobs.submit("plot", {"error": "input"})
    second = project.jobs.submit("plot", after=first.id)
    bug = project.jobs.submit("plot", {"error": "bug"})
    Worker(project.workspace).drain()
    first, second, bug = (project.jobs.get(job.id) for job in (first, second, bug))
    assert (first.state, first.error, second.state) == ("failed", "Not today.", "cancelled")
    assert "KeyError" in bug.error
    assert "Traceback" in (project.workspace / "logs" / f"job-{bug.id}.log").read_text()
    with pytest.raises(LaffError, match="failed unexpectedly"):
        project.jobs.run("plot", {"error": "bug"})


def test_a_mistake_is_refused_before_it_is_queued(project):
    with pytest.raises(InputError, match="epochs"):
        project.jobs.train({"epochs": "many"})
    with pytest.raises(InputError, match="no kind of job"):
        project.jobs.submit("dance")
    assert project.jobs.recent() == []


def test_of_racing_workers_only_one_ever_gets_a_job(project):
    start = threading.Barrier(6)

    def race(number):
        workspace, own, taken = Workspace(project.workspace), seat(host=f"host-{number}"), []
        for _ in range(8):
            start.wait()
            taken.append(claims.claim(workspace, own))
        workspace.close()
        return [(job.id, job.attempt, own.id) for job in taken if job]

    ids = [project.jobs.submit("plot", {"number": number}).id for number in range(40)]
    with ThreadPoolExecutor(start.parties) as pool:
        taken = sorted(entry for found in pool.map(race, range(start.parties)) for entry in found)
    assert [id for id, _, _ in taken] == ids
    assert taken == [(job.id, 1, job.worker["id"]) for job in project.jobs.unfinished()]


def test_a_busy_lane_holds_up_no_other_and_later_jobs_wait_for_an_import(project):
    project.jobs.train()
    importing = project.jobs.import_files([project.workspace / "a.jsonl"])
    project.jobs.submit("plot")
    assert claim(project, busy_lanes=["training"]).id == importing.id
    assert claim(project, busy_lanes=["training"]) is None


def test_progress_shows_while_a_job_runs_and_a_cancel_stops_it(project):
    waiting = project.jobs.submit("plot")
    project.jobs.cancel(waiting.id)
    assert project.jobs.get(waiting.id).state == "cancelled"

    def cancel_once_visible(progress):
        [job] = project.jobs.unfinished()
        if (job.stage, job.fraction) == ("Plotting", 0.5):
            project.jobs.cancel(job.id)

    with pytest.raises(CancelledError):
        project.jobs.run("plot", {"forever": True}, cancel_once_visible)
    assert project.jobs.recent()[0].state == "cancelled"


@pytest.mark.parametrize(
    ("error", "words"),
    [
        (RuntimeError("CUDA out of memory. Tried to allocate 2.00 GiB."), "The GPU ran out"),
        (RuntimeError("CUDA error: CUBLAS_STATUS_ALLOC_FAILED"), "The GPU ran out"),
        (RuntimeError("MPS backend out of memory"), "The GPU ran out"),
        (MemoryError(), "LAFF ran out of memory"),
        (OSError(28, "Auf dem Gerät ist kein Speicherplatz mehr verfügbar"), "The disk is full"),
        (RuntimeError("write error: 0 != 8 (No space left on device)"), "The disk is full"),
    ],
)
def test_a_lack_of_memory_or_room_is_put_into_words(error, words):
    assert known_cause(error).startswith(words)


def test_what_torch_really_raises_for_too_much_memory_is_put_into_words():
    import torch

    with pytest.raises(RuntimeError) as raised:
        torch.empty(2**58, dtype=torch.uint8)
    assert known_cause(raised.value).startswith("LAFF ran out of memory")
    assert known_cause(RuntimeError("shapes differ")) is None


def test_the_worker_tags_new_inbox_documents_unasked(trained_project):
    worker = Worker(trained_project.workspace)
    assert worker.drain() == []
    trained_project.imports.add(corpora.documents("inbox", 10))
    assert [job.result for job in worker.drain()] == [{"tagged": 4}]
    assert trained_project.predictions.missing(["inbox"]) == 0


@pytest.mark.sqlite_only
def test_an_old_upload_is_kept_for_as_long_as_its_job_waits(project):
    queued, forgotten = (project.imports.keep_upload(x, b"Hives.") for x in ("a.txt", "b.txt"))
    project.jobs.import_files([queued])
    for upload in (queued, forgotten):
        os.utime(upload.parent, (0, 0))
    project.imports.keep_upload("c.txt", b"Wax.")
    assert (queued.exists(), forgotten.exists()) == (True, False)


@pytest.mark.sqlite_only
def test_a_job_that_lacks_its_parameters_does_not_stop_the_worker(project):
    for kind in ("tag", "report", "plot"):
        project.jobs.submit(kind)
    assert [job.state for job in Worker(project.workspace).drain()] == ["failed", "failed", "done"]
