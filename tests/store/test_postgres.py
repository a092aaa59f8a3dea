"""What only a workspace on PostgreSQL can meet."""

import os
import shutil
import threading

import pytest

from laff_core import Document, InputError, LaffError, Project
from laff_core.errors import UnavailableError
from laff_core.services.curation.corrections.service import Edit
from laff_core.store import opening
from laff_core.store.backends import pairing
from laff_core.store.backends import postgres as backend
from laff_core.upkeep import doctor, moving
from tests.workspaces import bytes_of


@pytest.fixture
def linked(postgres, corpus_workspace, workspace):
    project = Project.open(postgres.copy(corpus_workspace, workspace))
    yield project
    project.close()


def test_the_environment_keeps_the_password_out_of_files(postgres, workspace, monkeypatch):
    monkeypatch.setenv("LAFF_DATABASE_URL", postgres.new_url())
    Project.open(workspace, create=True).imports.add([Document("a", "", "Wax.")])
    assert not any(b"s3cret" in data for data in bytes_of(workspace).values())
    assert not (workspace / "laff.db").exists()

    with pytest.raises(InputError, match="already has tables"):
        Project.open(workspace.with_name("other"), create=True)
    monkeypatch.delenv("LAFF_DATABASE_URL")
    with pytest.raises(UnavailableError, match="password"):
        Project.open(workspace)


def test_a_folder_refuses_any_database_but_its_own(linked, postgres, empty_workspace, monkeypatch):
    another = postgres.copy(empty_workspace, linked.workspace.with_name("another"))
    for url in (postgres.new_url(), pairing.read_link(another).url):
        monkeypatch.setenv("LAFF_DATABASE_URL", url)
        with pytest.raises(InputError, match="does not belong") as refusal:
            Project.open(linked.workspace, create=True)
        assert "s3cret" not in str(refusal.value)
    with pytest.raises(InputError, match="is in SQLite"):
        Project.open(empty_workspace)


def test_a_copy_of_the_folder_is_refused_until_it_takes_the_originals_place(linked, tmp_path):
    copied = shutil.copytree(linked.workspace, tmp_path / "copied")
    with pytest.raises(InputError, match="looks like a copy"):
        Project.open(copied)
    moving.adopt(copied)
    assert Project.open(copied).corrections.record([Edit("noise", "train-1")])
    with pytest.raises(InputError, match="does not belong"):
        Project.open(linked.workspace)
    with pytest.raises(LaffError, match="Start LAFF again"):
        linked.corrections.record([Edit("noise", "train-2")])


def test_a_restarted_server_is_survived(linked, postgres, monkeypatch):
    linked.corrections.record([Edit("noise", "train-1")])
    postgres.stop()
    restart = threading.Timer(0.1, postgres.start)
    try:
        with monkeypatch.context() as patch:
            patch.setattr(backend, "RESTART_SECONDS", 0.3)
            with pytest.raises(UnavailableError, match="cannot be reached"):
                linked.corrections.record([Edit("noise", "train-2")])
        assert doctor.examine(linked.workspace, machine=False)[0].level == "fault"
    finally:
        restart.start()
    linked.corrections.record([Edit("noise", "train-3")])
    restart.join()

    with pytest.raises(UnavailableError), linked.store.write() as db:
        linked.store.change(db, language="de")
        db.exec_driver_sql("SELECT pg_terminate_backend(pg_backend_pid())")
    assert (linked.settings().language, linked.corrections.history().total) == ("en", 2)


def test_a_change_is_never_acknowledged_after_a_part_has_failed(linked):
    with pytest.raises(LaffError, match="saved none"), linked.store.write() as db:
        linked.store.touch(db)
        with pytest.raises(Exception, match="division"):
            db.exec_driver_sql("SELECT 1 / 0")


def test_a_name_that_cannot_be_indexed_is_refused(linked):
    with pytest.raises(InputError, match="too long"), linked.store.write() as db:
        linked.store.change(db, name=os.urandom(3000).hex())


def test_a_database_must_be_in_utf8(postgres, workspace, monkeypatch):
    monkeypatch.setenv("LAFF_DATABASE_URL", postgres.new_url("ENCODING LATIN1 TEMPLATE template0"))
    with pytest.raises(InputError, match="encoded as LATIN1"):
        Project.open(workspace, create=True)


@pytest.mark.parametrize(
    "url", ["s3cret", "mysql://a:s3cret@/b", "postgresql://a:b@s3cret@/c", "postgres://a:s3cret/b"]
)
def test_a_bad_url_is_not_repeated(url, workspace, monkeypatch):
    monkeypatch.setenv("LAFF_DATABASE_URL", url)
    with pytest.raises(InputError, match="not a PostgreSQL URL") as refusal:
        Project.open(workspace, create=True)
    assert "s3cret" not in str(refusal.value)


def test_a_missing_driver_is_named(workspace, monkeypatch):
    monkeypatch.setattr(opening, "find_spec", lambda _: None)
    monkeypatch.setenv("LAFF_DATABASE_URL", f"postgresql:///laff?host={workspace}")
    with pytest.raises(InputError, match=r"pip install '\.\[postgres\]'"):
        Project.open(workspace, create=True)


def test_the_doctor_notices_a_wrong_search_index(linked):
    with linked.store.write() as db:
        db.exec_driver_sql("UPDATE content_search SET terms = ''")
    findings = doctor.examine(linked.workspace, machine=False)
    assert [x.check for x in findings if x.level == "fault"] == ["search"]
