import os
import sqlite3
from contextlib import closing

import pytest

from laff_core import Project
from laff_core.errors import NotFoundError
from laff_core.host import this_host
from laff_core.jobs.worker import Worker
from laff_core.store import bulk_changes, contents
from laff_core.upkeep import backups, doctor
from tests.workspaces import bytes_of, tamper


def found(workspace, level="fault"):
    """By check. Examining must change nothing, and whatever it finds must have a remedy."""
    before = bytes_of(workspace)
    findings = doctor.examine(workspace, machine=False)
    assert bytes_of(workspace) == before
    assert all(x.remedy for x in findings if x.level != "ok")
    return {x.check: x.detail for x in findings if x.level == level}


def test_a_sound_workspace_has_no_fault_in_use_or_not(curated, workspace):
    assert found(workspace) == {}
    curated.close()
    assert found(workspace, "ok").keys() >= {"integrity", "references", "search", "models"}
    with pytest.raises(NotFoundError):
        doctor.examine(workspace / "logs")


@pytest.mark.parametrize(
    ("name", "kept", "complaint"),
    [
        ("weights.safetensors", -1, "weights.safetensors is damaged"),
        ("model.json", 100, "model.json is damaged"),
        ("tokenizer.json", None, "bytes of its files are missing"),
    ],
)
def test_damaged_model_files_are_found(curated, workspace, name, kept, complaint):
    path = curated.store.folder / "models" / "1" / name
    if kept:
        path.write_bytes(path.read_bytes()[:kept])
    else:
        path.unlink()
    assert complaint in found(workspace)["models"]


def test_missing_owners_are_found(curated, workspace):
    curated.close()
    tamper(workspace, "DELETE FROM documents WHERE id = 'train-1'")
    assert found(workspace).keys() == {"references"}


@pytest.mark.parametrize(
    "damage",
    [
        "INSERT INTO content_search (content_search) VALUES ('delete-all')",
        "UPDATE content_search_data SET block = zeroblob(length(block)) WHERE id > 10",
    ],
)
def test_a_wrong_search_index_is_found_and_its_remedy_works(corpus_project, workspace, damage):
    corpus_project.close()
    tamper(workspace, damage)
    assert "search" in found(workspace)
    backups.restore(backups.back_up(workspace)[0], workspace, replace=True)
    assert found(workspace) == {}


def test_a_damaged_file_is_examined_as_far_as_it_goes(curated, workspace):
    curated.close()
    path = workspace / "laff.db"
    with closing(sqlite3.connect(path)) as db:
        [[page]] = db.execute("SELECT rootpage FROM sqlite_master WHERE name = 'corrections'")
        [[size]] = db.execute("PRAGMA page_size")
    with path.open("rb+") as file:
        file.seek((page - 1) * size)
        file.write(b"\xff" * size)
    assert "integrity" in found(workspace)
    assert "models" in found(workspace, "ok")
    path.write_text("My shopping list. " * 50)
    assert "not a database" in found(workspace)["database"]
    path.unlink()
    assert "no database" in found(workspace)["database"]


def test_leftovers_and_waiting_jobs_are_only_notes(curated, workspace):
    curated.jobs.train()
    unrecorded = curated.store.folder / "models" / "2"
    unrecorded.mkdir()
    assert "leftovers" not in found(workspace, "note")
    for path in (unrecorded, unrecorded.with_name("1"), curated.store.folder):
        os.utime(path, (0, 0))
    notes = [x for x in doctor.examine(workspace, machine=False) if x.level == "note"]
    assert [x.check for x in notes] == ["leftovers", "workers", "backups"]
    assert "models/2" in notes[0].detail
    assert "laff worker" in notes[1].remedy


def test_a_change_that_nothing_finishes_is_noted(project, workspace):
    with project.store.write() as db:
        id = bulk_changes.add(db, project.store.id, "gone", this_host())
        bulk_changes.renew(db, id, "gone", stage="committed")
    assert "partly applied" in found(workspace, "note")["changes"]
    Project.open(workspace)
    assert "changes" in found(workspace, "ok")


def test_the_texts_of_an_import_that_was_cut_short_are_noted_until_they_go(project, workspace):
    store = project.store
    with store.write() as db:
        id = bulk_changes.add(db, store.id, "gone", this_host())
        contents.add(db, store.id, id, [("", "Hives.", b""), ("", "Wax.", b"")])
    assert "left 2 texts" in found(workspace, "note")["changes"]
    Worker(workspace).drain()
    assert "changes" in found(workspace, "ok")
