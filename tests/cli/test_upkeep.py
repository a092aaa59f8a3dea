import json

import pytest

from tests.cli.running import run


@pytest.fixture
def laff(workspace, monkeypatch):
    monkeypatch.setenv("LAFF_WORKSPACE", str(workspace))

    def checked(*arguments, status=0):
        ended, out, err = run(*arguments)
        assert ended == status, err
        assert "s3cret" not in out + err
        return [json.loads(line) for line in out.splitlines() if line.startswith("{")] or out + err

    return checked


@pytest.mark.sqlite_only
def test_a_loss_is_noticed_and_made_good(laff, trained_project, workspace):
    trained_project.close()
    [saved] = laff("backup")
    assert (saved["projects"], saved["models"]) == (1, 1)
    assert {"devices", "extras", "disk"} <= {row["check"] for row in laff("doctor")}
    (workspace / "projects/1/models/1/model.json").unlink()
    assert "fault models      Model 1" in laff("doctor", "--format", "table", status=1)
    assert "--replace" in laff("restore", saved["file"], status=2)
    assert laff("restore", saved["file"], "--replace")[0]["documents"] == saved["documents"]
    laff("doctor")


@pytest.mark.sqlite_only
def test_moving_there_and_back(laff, project, postgres, monkeypatch):
    project.close()
    assert "LAFF_DATABASE_URL" in laff("move-database", status=2)
    assert "already" in laff("move-database", "sqlite", status=2)
    monkeypatch.setenv("LAFF_DATABASE_URL", postgres.new_url())
    assert laff("move-database")[0]["database"].startswith("postgresql://laff@/")
    assert "PostgreSQL" in laff("doctor")[0]["detail"]
    assert "belongs to this folder" in laff("move-database", "--adopt")
    assert laff("move-database", "sqlite")[0]["projects"] == 1
    assert "Unset it" in laff("status", status=2)
