import hashlib
import json
import random
import shutil
import zipfile

import pytest

from laff_core import Document, InputError, LaffError, Project
from laff_core.errors import CancelledError
from laff_core.jobs.worker import Worker
from laff_core.services.curation.corrections.service import Edit
from laff_core.services.documents import DocumentFilter
from laff_core.store import jobs
from laff_core.store.backup_file import MANIFEST, ROWS
from laff_core.upkeep import backups, doctor
from tests.upkeep.refusals import refused_as_in_use
from tests.workspaces import bytes_of, rows_of

TEXT = "The plan for honey covers hives."


def faults(folder):
    return [x for x in doctor.examine(folder, machine=False) if x.level == "fault"]


def test_a_restored_workspace_is_the_same(curated, workspace, tmp_path):
    for name in ("derived/1/map/a", "scratch/7/a", "drafts/a/b", "experiments/a", "models/2/a"):
        (curated.store.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (curated.store.folder / name).write_text("Wax.")
    path, manifest = backups.back_up(workspace)
    assert list((workspace / "backups").iterdir()) == [path]
    others = [name for name in manifest.files if "/models/1/" not in name]
    assert others == ["projects/1/experiments/a", ROWS]

    restored = Project.open(backups.restore(path, tmp_path / "a" / "new").workspace)
    assert rows_of(restored.workspace) == rows_of(workspace)
    assert restored.predict(TEXT) == curated.predict(TEXT)
    honey = DocumentFilter(search="honey")
    assert restored.documents.ids(honey) == curated.documents.ids(honey) != []
    assert faults(restored.workspace) == []


def test_a_backup_is_of_one_moment_and_holds_up_nobody(curated, workspace, tmp_path):
    before, stages = rows_of(workspace), set()

    def work_on(progress):
        if progress.stage not in stages:
            stages.add(progress.stage)
            curated.imports.add([Document(progress.stage, "", "Wax.")])
            curated.corrections.record([Edit("noise", progress.stage)])

    path, _ = backups.back_up(workspace, tmp_path, work_on)
    assert curated.corrections.history().total == 2 + len(stages) > 6
    assert rows_of(backups.restore(path, tmp_path / "new").workspace) == before


def test_a_model_that_is_removed_meanwhile_is_left_out_whole(curated, workspace, tmp_path):
    def remove(progress):
        if progress.stage == "Packing files" and curated.models.all():
            with curated.store.write() as db:
                curated.store.change(db, active_model=None)
            curated.models.remove(1)

    _, manifest = backups.back_up(workspace, tmp_path, remove)
    assert (manifest.rows["models"], list(manifest.files), manifest.missing) == (0, [ROWS], [])


def test_a_project_that_is_deleted_meanwhile_is_left_out(curated, workspace, tmp_path):
    def delete(progress):
        if progress.stage == "Packing files":
            with curated.store.write() as db:
                curated.store.change(db, name=None)
            shutil.rmtree(curated.store.folder, ignore_errors=True)

    _, manifest = backups.back_up(workspace, tmp_path, delete)
    assert (list(manifest.files), manifest.missing) == ([ROWS], [])


@pytest.mark.parametrize("stage", ["Packing files", "Copying projects"])
def test_an_import_that_ends_meanwhile_is_not_lost(project, workspace, tmp_path, stage):
    def finish(progress):
        if progress.stage == stage:
            Worker(workspace).drain()

    project.jobs.import_files([project.imports.keep_upload("new.txt", b"A survey of hives.")])
    backups.restore(backups.back_up(workspace, tmp_path, finish)[0], tmp_path / "new")
    Worker(tmp_path / "new").drain()
    assert Project.open(tmp_path / "new").documents.count() == project.documents.count() == 1


def test_a_model_without_files_does_not_stop_a_backup(curated, workspace, tmp_path):
    shutil.rmtree(curated.store.folder / "models")
    assert backups.back_up(workspace, tmp_path)[1].missing == ["projects/1/models/1"]


def test_a_backup_replaces_only_a_backup_and_only_when_whole(backup, workspace):
    def stop(progress):
        if progress.stage == "Packing the rows":
            raise CancelledError("Stopped.")

    before = bytes_of(backup.parent)
    with pytest.raises(CancelledError):
        backups.back_up(workspace, backup, stop)
    with pytest.raises(InputError, match="not a backup"):
        backups.back_up(workspace, workspace / "projects/1/models/1/model.json")
    assert bytes_of(backup.parent) == before


def test_a_workspace_is_replaced_only_when_told_and_idle(backup, curated, workspace):
    curated.corrections.record([Edit("noise", "train-2")])
    with pytest.raises(InputError, match="--replace"):
        backups.restore(backup, workspace)
    with refused_as_in_use():
        backups.restore(backup, workspace, replace=True)
    curated.close()
    previous = backups.restore(backup, workspace, replace=True).previous
    assert Project.open(workspace).corrections.history().total == 2
    assert Project.open(previous).corrections.history().total == 3
    assert faults(previous) == faults(workspace) == []
    with pytest.raises(LaffError, match="Start LAFF again"):
        curated.corrections.record([Edit("noise", "train-3")])


@pytest.mark.parametrize("remains", [b"", b"My shopping list. " * 50])
def test_a_ruined_workspace_can_be_restored(backup, curated, workspace, remains):
    curated.close()
    (workspace / "laff.db").write_bytes(remains)
    with pytest.raises(LaffError, match="laff doctor"):
        Project.open(workspace, create=True)
    previous = backups.restore(backup, workspace, replace=True).previous
    assert (previous / "laff.db").read_bytes() == remains
    assert faults(workspace) == []


def test_interrupted_jobs_come_back(corpus_project, workspace, tmp_path):
    queued = [corpus_project.jobs.train({"seed": seed}) for seed in range(2)]
    outside = corpus_project.jobs.import_files([tmp_path / "a.jsonl"])
    with corpus_project.store.write() as db:
        jobs.change(db, outside, ["queued"], host="another-host")
        for job, foreground in zip(queued, (False, True), strict=True):
            jobs.change(db, job, ["queued"], state="running", attempt=1, foreground=foreground)
    backups.restore(backups.back_up(workspace)[0], tmp_path / "new")
    found = [(job.state, job.crashes) for job in rows_of(tmp_path / "new")["jobs"]]
    assert found == [("queued", 0), ("failed", 0), ("failed", 0)]


def rewritten(backup, members=(), **changes):
    """The backup with more members, whose checksums are right, or with another manifest."""
    with zipfile.ZipFile(backup) as archive:
        found = {name: archive.read(name) for name in archive.namelist()} | dict(members)
    manifest = json.loads(found.pop(MANIFEST))
    manifest["files"] = {name: hashlib.sha256(data).hexdigest() for name, data in found.items()}
    path = backup.with_name("changed.zip")
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in {**found, MANIFEST: json.dumps(manifest | changes)}.items():
            archive.writestr(name, data)
    return path


def test_a_bad_backup_is_refused_and_leaves_nothing(corpus_project, workspace, tmp_path):
    backup, manifest = backups.back_up(workspace, tmp_path / "backup.zip")
    target = tmp_path / "deep" / "target"
    target.parent.mkdir()
    outside = ("../out", str(tmp_path / "deep" / "out"), "projects/1/../../../../out", "laff.db")
    for changes, complaint in (
        *(({"members": {name: b"x"}}, "damaged") for name in (*outside, "projects/1/..\\out")),
        ({"members": {"projects/1/a": b"x", "projects/1/a/b": b"x"}}, "damaged"),
        ({"members": {ROWS: b"My shopping list. " * 50}}, "damaged"),
        ({"files": {ROWS: "0" * 64}}, "damaged"),
        ({"files": None}, "damaged"),
        ({"rows": manifest.rows | {"documents": 1}}, "damaged"),
        ({"schema": "9999"}, "newer version"),
        ({"format": 2, "files": None}, "newer version"),
    ):
        with pytest.raises(InputError, match=complaint):
            backups.restore(rewritten(backup, **changes), target)
        assert list(target.parent.iterdir()) == []

    whole, draw = backup.read_bytes(), random.Random(0)
    for at in draw.sample(range(100, len(whole) - 1000), 5):
        for data in (whole[:at], whole[:at] + bytes([whole[at] ^ 0xFF]) + whole[at + 1 :]):
            backup.write_bytes(data)
            with pytest.raises(InputError, match="damaged"):
                backups.restore(backup, target)
    assert list(target.parent.iterdir()) == []
