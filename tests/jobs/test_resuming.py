"""What becomes of a job whose attempt is cut short, and of an attempt that wakes late."""

from dataclasses import replace
from itertools import count

import pytest

from laff_core.errors import CancelledError
from laff_core.jobs import claims, folders, running
from laff_core.jobs.running import Run, Tracker
from laff_core.jobs.worker import Worker
from laff_core.progress import Progress
from laff_core.services.models import stopwatch
from laff_core.store import model_files
from tests import corpora
from tests.conftest import OFFLINE
from tests.jobs.stand_ins import Death, claim, die_when, release


def leftovers(project):
    return list(project.store.folder.glob("scratch/*"))


def test_an_attempt_takes_over_the_folder_and_curves_of_the_last(project):
    id = project.jobs.submit("plot").id
    first = claim(project)
    die_when(project, first, lambda progress: True)
    curves = [{"epoch": 1, "loss": 0.9}, {"epoch": 2, "loss": 0.8}]
    waiting = release(project, first, claims.KILLED, fraction=0.4, curves=curves)
    assert (waiting.state, waiting.reached, waiting.curves) == ("queued", 0.4, curves)
    folders.sweep(project.store)

    def write_late(progress):
        with pytest.raises(FileNotFoundError):
            (folders.folder_of(project.store, first) / "late").touch()
        with pytest.raises(CancelledError):
            Run(project.store, first).execute()
        assert [path.suffix for path in leftovers(project)] == [".2"]

    Run(project.store, claim(project), write_late).execute()
    job = project.jobs.get(id)
    assert (job.state, job.result) == ("done", {"found": ["epoch-1", "kills"]})
    assert job.curves == [{"epoch": 1, "loss": 0.9}, {"epoch": 2, "loss": 0.25}]
    assert leftovers(project) == []


@pytest.mark.sqlite_only
def test_the_time_left_is_not_judged_by_the_leap_to_a_checkpoint(project, monkeypatch):
    job, clock = replace(project.jobs.submit("plot"), reached=0.5), [0]
    monkeypatch.setattr(running, "monotonic", lambda: clock[0])
    tracker, estimates = Tracker(job), []
    for clock[0], fraction in ((5, 0.45), (10, 0.5), (110, 0.6)):
        tracker.note(Progress("Training", fraction))
        estimates.append(tracker.columns()["seconds_left"])
    assert estimates == [None, None, pytest.approx(400)]


def test_only_crashes_that_get_no_further_fail_a_job(project):
    project.jobs.submit("plot")
    for step in range(1, 10):
        assert release(project, claim(project), fraction=step / 1000).state == "queued"
        assert release(project, claim(project), claims.STOPPED).state == "queued"
    assert release(project, claim(project), claims.KILLED).state == "queued"
    failed = release(project, claim(project), claims.KILLED)
    assert failed.state == "failed"
    assert "3 times without getting further" in failed.error
    assert "lack of memory" in failed.error


def test_a_database_outage_puts_a_job_back_a_few_times(project):
    project.jobs.submit("plot", {"error": "outage"})
    *earlier, last = Worker(project.workspace).drain()
    assert {job.state for job in earlier} == {"queued"}
    assert last.state == "failed"
    assert last.error.endswith("the database could not be used. Not today.")
    assert leftovers(project) == []


@pytest.mark.sqlite_only
def test_a_training_goes_on_from_its_checkpoint(project, monkeypatch):
    from laff_core.engine.training import checkpoints

    monkeypatch.setattr(checkpoints, "FEWEST_SECONDS", 0)
    monkeypatch.setattr(checkpoints, "WORK_A_WRITE", 0)
    project.imports.add(corpora.documents("train", 12), corpora.LABELS)
    project.jobs.train({**OFFLINE, "epochs": 3})
    first = claim(project)
    with monkeypatch.context() as patch:
        # By this clock, the first attempt takes hours.
        patch.setattr(stopwatch, "monotonic", count(step=3600).__next__)
        die_when(project, first, lambda progress: progress.stage.endswith("epoch 3 of 3"))
    release(project, first)
    heard = []
    job = Run(project.store, claim(project), heard.append).execute()
    steps = {x.stage for x in heard if "epoch" in x.stage and not x.curves}
    assert "Training, epoch 3 of 3" in steps
    assert "Training, epoch 1 of 3" not in steps
    assert [point["epoch"] for point in job.curves] == [1, 2, 3]
    assert (job.result["model"], leftovers(project)) == (1, [])
    assert project.models.get().seconds > 3600


def test_a_late_waker_publishes_no_model(trained_project):
    project = trained_project
    project.jobs.train({"seed": 1}, update=True)
    job = claim(project)

    def lose_the_claim(progress):
        if (progress.stage, progress.fraction) == ("Saving the model", 0.99):
            release(project, job, claims.WORKER_SILENT)

    with pytest.raises(CancelledError, match="another worker"):
        Run(project.store, job, lose_the_claim).execute()
    assert project.jobs.get(job.id).state == "queued"
    assert [model.number for model in project.models.all()] == [1]
    assert not model_files.model_folder(project.store, 2).exists()


def test_a_late_waker_imports_nothing_and_leaves_the_upload(project, tmp_path):
    lines = corpora.write_documents(tmp_path / "new.jsonl", corpora.documents("inbox"))
    upload = project.imports.keep_upload(lines.name, lines.read_bytes())
    project.jobs.import_files([upload])
    job = claim(project)

    def lose_the_claim(progress):
        if progress.stage == "Storing":
            release(project, job, claims.WORKER_SILENT)

    with pytest.raises(CancelledError):
        Run(project.store, job, lose_the_claim).execute()
    assert project.documents.count() == 0
    [ended] = Worker(project.workspace).drain()
    assert ended.result["added"] == project.documents.count() == 6


@pytest.mark.parametrize("kind", ["import", "train"])
def test_work_that_was_stored_is_not_done_again(trained_project, monkeypatch, kind):
    def die(*args, **values):
        raise Death

    project = trained_project
    if kind == "train":
        project.jobs.train({"seed": 1}, update=True)
    else:
        project.jobs.import_files([project.imports.keep_upload("new.txt", b"Hives.")])
    job = claim(project)
    with monkeypatch.context() as patch, pytest.raises(Death):
        patch.setattr(Run, "_end", die)
        Run(project.store, job).execute()
    project.jobs.cancel(job.id)
    ended = release(project, job)
    assert ended.state == "done"
    assert ended.result.items() >= ({"model": 2} if kind == "train" else {"added": 1}).items()
    folders.sweep(project.store)
    assert leftovers(project) == []


@pytest.mark.sqlite_only
def test_a_model_that_was_never_recorded_is_swept_up(trained_project):
    store = trained_project.store
    model_files.model_folder(store, 2).mkdir()
    folders.sweep(store)
    assert [path.name for path in (store.folder / "models").iterdir()] == ["1"]
