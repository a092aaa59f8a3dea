import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from laff_core import Document, InputError, LaffError, Project
from laff_core.errors import CancelledError
from laff_core.services.curation.corrections.service import Edit
from laff_core.services.documents import DocumentFilter
from laff_core.upkeep import backups, doctor
from laff_core.upkeep.moving import move
from tests import corpora
from tests.conftest import OFFLINE
from tests.upkeep.refusals import refused_as_in_use
from tests.workspaces import bytes_of, rows_of

pytestmark = pytest.mark.sqlite_only
HONEY = DocumentFilter(search="honey")


def test_the_whole_loop_on_postgres_and_there_and_back(
    project, workspace, postgres, tmp_path, dummy_recipe
):
    project.close()
    move(workspace, postgres.new_url())
    project = Project.open(workspace)
    last = Document("last", "A\0B", "Honey, and \x01 more honey.", ("honey",))
    project.imports.add([*corpora.documents("train", 40), last], corpora.LABELS)
    assert project.documents.ids(HONEY)[0] == "last"
    project.corrections.record([Edit("noise", "train-1"), Edit("noise", "train-2")], "one")
    assert project.corrections.undo("one")
    project.train(OFFLINE)
    assert project.predictions.tag([])
    project.imports.add([Document("purged", "", "Honey.")])
    project.corrections.record([Edit("noise", "purged")])
    purged_key, purged_entry = (
        project.documents.get("purged").header.key,
        project.corrections.last(),
    )
    project.documents.trash(["purged"])
    assert project.documents.purge() == 1

    def everything():
        opened = Project.open(workspace)
        exported = [list(opened.exports.rows(kind)) for kind in ("documents", "corrections")]
        found = rows_of(workspace), opened.documents.ids(HONEY), exported, opened.predict("Honey.")
        opened.close()
        assert all(x.level != "fault" for x in doctor.examine(workspace, machine=False))
        return found

    project.close()
    before = everything()
    backup, _ = backups.back_up(workspace, tmp_path)
    with zipfile.ZipFile(backup) as archive:
        assert not any(b"s3cret" in archive.read(name) for name in archive.namelist())
    for target in ("sqlite", postgres.new_url(), postgres.new_url()):
        assert move(workspace, target).rows["documents"] == 41
        assert everything() == before
    with pytest.raises(InputError, match="--database"):
        backups.restore(backup, workspace, replace=True)
    backups.restore(backup, workspace, replace=True, database=postgres.new_url())
    assert everything() == before

    # Keys are never given out twice, since models remember them.
    project = Project.open(workspace)
    project.imports.add([Document("new", "", "Wax.")])
    assert project.corrections.record([Edit("noise", "new")])[0].id > purged_entry
    assert project.documents.get("new").header.key > purged_key
    with refused_as_in_use():
        move(workspace, "sqlite")
    with refused_as_in_use():
        backups.restore(backup, workspace, replace=True, database="sqlite")


def test_a_move_is_all_or_nothing(corpus_project, workspace, postgres):
    def stop(progress):
        if progress.stage == "Indexing the text":
            raise CancelledError("Stopped.")

    url = postgres.new_url()
    with refused_as_in_use():
        move(workspace, url)
    corpus_project.close()
    before = bytes_of(workspace)
    with pytest.raises(CancelledError):
        move(workspace, url, stop)
    assert bytes_of(workspace) == before

    move(workspace, url)
    assert (workspace / "database.json").stat().st_mode & 0o077 == 0
    with pytest.raises(InputError, match="already has tables"):
        move(workspace, url)


@pytest.mark.parametrize("to_postgres", [True, False])
def test_no_write_slips_into_the_old_database(corpus_project, workspace, postgres, to_postgres):
    late = []

    def write_meanwhile(_):
        if not late:
            corrections = Project.open(workspace).corrections
            late.append(pool.submit(corrections.record, [Edit("noise", "train-1")]))

    corpus_project.close()
    if not to_postgres:
        move(workspace, postgres.new_url())
    with ThreadPoolExecutor(1) as pool:
        move(workspace, postgres.new_url() if to_postgres else "sqlite", write_meanwhile)
    with pytest.raises(LaffError, match=r"[Ss]tart LAFF again"):
        late[0].result()
    assert rows_of(workspace)["corrections"] == []


def test_restoring_over_postgres_by_the_environment(project, workspace, postgres, monkeypatch):
    project.close()
    monkeypatch.setenv("LAFF_DATABASE_URL", postgres.new_url())
    move(workspace, None)
    backup, _ = backups.back_up(workspace)
    with refused_as_in_use(), closing(Project.open(workspace)):
        monkeypatch.setenv("LAFF_DATABASE_URL", postgres.new_url())
        backups.restore(backup, workspace, replace=True)
    backups.restore(backup, workspace, replace=True)
    assert Project.names(workspace) == ["default"]
