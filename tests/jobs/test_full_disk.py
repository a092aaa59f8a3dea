"""A real limit on the size of files, which fails writes just as a full disk does."""

import sys
from contextlib import ExitStack, contextmanager
from unittest.mock import patch

import pytest

from laff_core import LaffError
from laff_core.jobs.worker import Worker
from laff_core.services.curation.corrections.service import Edit
from laff_core.store import model_files
from laff_core.upkeep.doctor import examine
from tests import corpora
from tests.jobs.stand_ins import eventually, serving

resource = pytest.importorskip("resource")
# The limit does not reach a database server.
pytestmark = pytest.mark.sqlite_only

FULL = "disk is full"


@contextmanager
def room_for(size):
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, usual[1]))
    try:
        # A module first imported now would leave its bytecode cut short.
        with patch.object(sys, "dont_write_bytecode", True):
            yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)


def files(project):
    return sorted(path for path in project.store.folder.rglob("*") if path.is_file())


def faults(project):
    return [x for x in examine(project.workspace, machine=False) if x.level == "fault"]


def test_corrections_are_refused_but_none_is_lost_and_the_model_serves(trained_project):
    project, acknowledged = trained_project, []
    with room_for(300_000):
        with pytest.raises(LaffError, match=FULL):
            for number in range(1, 161):
                edit = Edit("add", f"train-{number}", labels=[corpora.UNSEEN])
                acknowledged += project.corrections.record([edit])
        assert project.predict(corpora.sentence("honey")).labels[0].id == "honey"
    logged = project.corrections.history(limit=200).rows
    assert acknowledged
    assert {entry.key for entry in logged} == {entry.key for entry in acknowledged}
    assert project.corrections.record([edit])
    assert faults(project) == []


def test_an_import_is_stored_whole_or_not_at_all_whatever_the_room(corpus_project):
    project, documents = corpus_project, corpora.documents("inbox", 206)[6:]
    before, refusals = project.documents.count(), 0
    for size in range(60_000, 20_000_000, 200_000):
        try:
            with room_for(size):
                project.imports.add(documents)
            break
        except LaffError as error:
            assert FULL in str(error)
            assert project.documents.count() == before
            refusals += 1
    assert refusals > 1
    assert project.documents.count() == before + 200
    assert faults(project) == []


def test_an_upload_leaves_nothing(project):
    with room_for(50_000), pytest.raises(LaffError, match="could not be saved"):
        project.imports.keep_upload("long.txt", b"Hives. " * 20_000)
    assert files(project) == []


@pytest.mark.parametrize("stage", ["Reading the project", "Saving the model"])
def test_a_training_fails_with_a_reason_and_leaves_nothing(trained_project, stage):
    project, before = trained_project, files(trained_project)
    with pytest.raises(LaffError, match=FULL), ExitStack() as limits:

        def fill_the_disk(progress):
            if progress.stage == stage:
                limits.enter_context(room_for(20_000))

        project.train({"seed": 1}, update=True, listener=fill_the_disk)
    assert FULL in eventually(lambda: project.jobs.recent()[0].error)
    assert files(project) == before
    assert project.models.active().number == 1


def test_a_model_whose_record_finds_no_room_is_taken_back(trained_project, monkeypatch):
    project, publish = trained_project, model_files.publish
    with pytest.raises(LaffError, match=FULL), ExitStack() as limits:

        def publish_and_fill_the_disk(*folders):
            publish(*folders)
            limits.enter_context(room_for(1))

        monkeypatch.setattr(model_files, "publish", publish_and_fill_the_disk)
        project.train({"seed": 1}, update=True)
    assert not model_files.model_folder(project.store, 2).exists()
    monkeypatch.setattr(model_files, "publish", publish)
    project.jobs.train({"seed": 1}, update=True)
    eventually(lambda: project.jobs.recent("train")[1].finished)
    assert Worker(project.workspace).drain()[0].result["model"] == 2


def test_the_worker_waits_for_room_and_then_goes_on(project):
    job, warnings = project.jobs.submit("plot"), []
    with ExitStack() as limits:
        limits.enter_context(room_for(1))
        with serving(project, warn=warnings.append):
            eventually(lambda: warnings)
            assert project.jobs.get(job.id).state == "queued"
            limits.close()
            eventually(lambda: project.jobs.get(job.id).state == "done")
    assert FULL in warnings[0]
