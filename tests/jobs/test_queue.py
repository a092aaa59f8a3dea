import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import timedelta

import pytest

from laff_core import InputError, LaffError
from laff_core.errors import CancelledError
from laff_core.jobs import claims, running
from laff_core.jobs.kinds import KINDS, JobKind
from laff_core.jobs.running import Run
from laff_core.jobs.worker import Worker
from laff_core.progress import Progress
from laff_core.store import jobs
from laff_core.store.tables import now
from tests import corpora


def plot(store, params, listener):
    listener(Progress("Plotting", 0.5, {"epoch": 1, "loss": 0.25}))
    if "error" in params:
        raise {"input": InputError, "bug": KeyError}[params["error"]]("Not today.")
    while params.get("forever"):
        threading.Event().wait(0.01)
        listener(Progress("Plotting", 0.5))
    return {"plotted": True}


@pytest.fixture(autouse=True)
def plotting(monkeypatch):
    monkeypatch.setitem(KINDS, "plot", JobKind(f"{__name__}:plot", lane="art"))
    monkeypatch.setattr(running, "HEARTBEAT_SECONDS", 0.02)


def test_a_job_keeps_its_result_and_curves(project):
    job = project.jobs.submit("plot")
    assert project.jobs.submit("plot") == job
    [ended] = Worker(project.workspace).drain()
    assert ended == project.jobs.get(job.id)
    assert (ended.state, ended.fraction, ended.result) == ("done", 1, {"plotted": True})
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


def test_only_one_worker_ever_gets_a_job(project):
    ids = [project.jobs.submit("plot", {"number": number}).id for number in range(20)]
    with ThreadPoolExecutor(6) as pool:
        taken = list(pool.map(lambda _: claims.claim(project.store.workspace), range(30)))
    assert sorted(job.id for job in taken if job) == ids


def test_a_busy_lane_holds_up_no_other_and_later_jobs_wait_for_an_import(project):
    workspace = project.store.workspace
    project.jobs.train()
    importing = project.jobs.import_files(["a.jsonl"])
    project.jobs.submit("plot")
    assert claims.claim(workspace, ["training"]).id == importing.id
    assert claims.claim(workspace, ["training"]) is None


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
    job = project.jobs.recent()[0]
    assert job.state == "cancelled"
    started = now() - timedelta(seconds=30)
    under_way = replace(job, state="running", fraction=0.25, started_at=started, finished_at=None)
    assert under_way.seconds_left == pytest.approx(90, abs=5)


def test_a_silent_workers_job_is_tried_once_more_and_it_can_write_nothing(project):
    def claim_and_fall_silent():
        job = claims.claim(project.store.workspace)
        silence = {"worker": {"host": "far away"}, "heartbeat_at": now() - timedelta(minutes=2)}
        with project.store.write() as db:
            return jobs.change(db, job, ["running"], **silence)

    id = project.jobs.submit("plot").id
    first = claim_and_fall_silent()
    assert project.jobs.get(id).state == "queued"
    Run(project.store, first).execute()
    assert project.jobs.get(id).state == "queued"
    claim_and_fall_silent()
    assert "died twice" in project.jobs.get(id).error


def test_the_worker_tags_new_inbox_documents_unasked(trained_project):
    worker = Worker(trained_project.workspace)
    assert worker.drain() == []
    trained_project.imports.add(corpora.documents("inbox", 10))
    assert [job.result for job in worker.drain()] == [{"tagged": 4}]
    assert len(trained_project.predictions.stored(["inbox"])) == 10
