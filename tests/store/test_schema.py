import shutil
import sqlite3
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import inspect

from laff_core import InputError, LaffError, Project
from laff_core.services.curation.corrections.service import Edit
from laff_core.store import backup_file, schema
from laff_core.store.tables import metadata
from laff_core.store.workspace import Workspace
from laff_core.upkeep import backups, doctor, moving
from tests.workspaces import add_migration, bytes_of, rows_of, tamper

ADD_COLUMN = "op.add_column('projects', sa.Column('colour', sa.Text()))"
TOO_NEW = "UPDATE alembic_version SET version_num = '9999'"


def test_the_migrations_make_the_schema_that_the_code_expects(project, database):
    own = ("content_search", "pairing")
    options = {"include_name": lambda name, *_: not (name or "").startswith(own)}
    with project.store.read() as db:
        assert compare_metadata(MigrationContext.configure(db, opts=options), metadata) == []
        if database.kind == "sqlite":
            assert db.exec_driver_sql("PRAGMA journal_mode").scalar() == "wal"
            return
        kinds = {str(x["type"]) for name in metadata.tables for x in inspect(db).get_columns(name)}
    assert not kinds & {"INTEGER", "TEXT", "VARCHAR", "REAL"}, "Use those of column_types.py."


def test_a_backup_is_taken_before_a_migration(corpus_project, workspace, tmp_path, monkeypatch):
    corpus_project.corrections.record([Edit("noise", "train-1")])
    before = rows_of(workspace)
    # On SQLite this replaces the table, to which every other one refers.
    batch = ["with op.batch_alter_table('projects') as table:", "    table.alter_column("]
    was = add_migration(monkeypatch, tmp_path, ADD_COLUMN, *batch, "'language', nullable=True)")
    assert doctor.examine(workspace, machine=False)[0].level == "note"
    assert Workspace(workspace).version == "0900"
    assert rows_of(workspace) == before
    with pytest.raises(LaffError, match="Start LAFF again"):
        corpus_project.corrections.record([Edit("noise", "train-2")])

    [backup] = (workspace / "backups").iterdir()
    assert backup_file.describe(backup).schema == was
    backups.restore(backup, tmp_path / "upgraded")
    assert Workspace(tmp_path / "upgraded", read_only=True).version == "0900"
    assert rows_of(tmp_path / "upgraded") == before


def test_a_failed_migration_changes_nothing(corpus_project, workspace, tmp_path, monkeypatch):
    before = rows_of(workspace)
    was = add_migration(
        monkeypatch, tmp_path, ADD_COLUMN, "op.execute('DELETE FROM labels')", "1/0"
    )
    for _ in range(2):
        with pytest.raises(LaffError, match=r"left as it was.*division by zero"):
            Project.open(workspace)
    assert rows_of(workspace) == before
    assert len(list((workspace / "backups").iterdir())) == 1
    with corpus_project.store.read() as db:
        assert schema.version(db) == was
        assert "colour" not in [column["name"] for column in inspect(db).get_columns("projects")]


def refused_by_everything(workspace, backup):
    before = bytes_of(workspace)
    for use in (
        lambda: Project.open(workspace, "another", create=True),
        lambda: Project.names(workspace),
        lambda: backups.back_up(workspace),
        lambda: backups.restore(backup, workspace, replace=True, database="sqlite"),
        lambda: moving.move(workspace, "sqlite"),
        lambda: moving.adopt(workspace),
    ):
        with pytest.raises(InputError, match="newer version"):
            use()
    assert "newer version" in doctor.examine(workspace, machine=False)[0].detail
    assert bytes_of(workspace) == before


def test_a_newer_workspace_is_refused_untouched(project, workspace, tmp_path):
    backup, _ = backups.back_up(workspace, tmp_path)
    project.close()
    tamper(workspace, TOO_NEW)
    refused_by_everything(workspace, backup)


@pytest.mark.sqlite_only
def test_so_is_one_that_a_crash_left_with_a_log(project, workspace, tmp_path):
    backup, _ = backups.back_up(workspace, tmp_path)
    with closing(sqlite3.connect(workspace / "laff.db", isolation_level=None)) as db:
        db.execute(TOO_NEW)
        crashed = shutil.copytree(workspace, tmp_path / "crashed")
    assert (crashed / "laff.db-wal").stat().st_size
    refused_by_everything(crashed, backup)
